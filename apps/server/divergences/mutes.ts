import type { Divergence } from '#replay';
import type { Mute, MutedSubject } from '../views.js';
import type { StoredDivergence } from './store/divergence.entity.js';

const FOREVER = '9999-12-31T23:59:59.999Z';

/** What a mute is of. Without a subject it is of every subject, and without a part, of every part. */
export type Target = Pick<Mute, 'subject' | 'part'>;

type Extent = Pick<Divergence, 'subjects' | 'parts'>;

function coversSubject(muted: MutedSubject | null, subject: MutedSubject | null): boolean {
  if (muted === null) return true;
  if (subject === null || (muted.kind !== undefined && muted.kind !== subject.kind)) return false;
  return muted.name === subject.name && (muted.namespace ?? '') === (subject.namespace ?? '');
}

export function covers(wide: Target, narrow: Target): boolean {
  return (wide.part === undefined || wide.part === narrow.part) && coversSubject(wide.subject, narrow.subject);
}

export function isWhole({ subject, part }: Target): boolean {
  return subject === null && part === undefined;
}

export function inForce(mutes: Mute[], now: string): Mute[] {
  return mutes.filter(({ until }) => until === null || until > now);
}

/** A mute's note goes with it, and the latest of the mutes that are left gives its own. */
export function noteAfter(note: string | null, earlier: Mute[], left: Mute[]): string | null {
  const isIn = (mutes: Mute[]): boolean => note !== null && mutes.some((mute) => mute.note === note);
  if (!isIn(earlier) || isIn(left)) return note;
  return left.findLast((mute) => mute.note !== null)?.note ?? null;
}

export function describeMute({ subject, part }: Target): string {
  if (subject === null) return part === undefined ? 'the whole divergence' : `the part ${part}`;
  const { kind, namespace, name } = subject;
  const object = `${kind ? `${kind} ` : ''}${namespace ? `${namespace}/` : ''}${name}`;
  return part === undefined ? object : `the part ${part} for ${object}`;
}

export function muteColumns(
  mutes: Mute[],
  extent: Extent,
): Pick<StoredDivergence, 'mutes' | 'mutedUntil' | 'lastMuteEnd'> {
  const ends = targetsOf(extent).map((target) => lastEnd(mutes.filter((mute) => covers(mute, target))) ?? '');
  return { mutes, mutedUntil: ends.sort()[0] || null, lastMuteEnd: lastEnd(mutes) ?? null };
}

function lastEnd(mutes: Mute[]): string | undefined {
  const ends = mutes.map(({ until }) => until ?? FOREVER);
  return ends.sort().at(-1);
}

/** All that mutes must cover for the divergence to be muted. */
function targetsOf({ subjects, parts = [] }: Extent): Target[] {
  const nameOf = ({ kind, namespace, name }: MutedSubject): string => JSON.stringify([kind, namespace, name]);
  const inParts = new Set(parts.flatMap((part) => part.subjects.map(nameOf)));
  const targets: Target[] = subjects.filter((subject) => !inParts.has(nameOf(subject))).map((subject) => ({ subject }));
  for (const { key: part, subjects: own } of parts)
    for (const subject of own.length > 0 ? own : [null]) targets.push({ subject, part });
  return targets.length > 0 ? targets : [{ subject: null }];
}
