import type { ObjectRef } from '#kube';
import type { Mute, MutedSubject } from '../views.js';

const FOREVER = '9999-12-31T23:59:59.999Z';

export function covers(muted: MutedSubject | null, subject: MutedSubject | null): boolean {
  if (muted === null) return true;
  if (subject === null || (muted.kind !== undefined && muted.kind !== subject.kind)) return false;
  return muted.name === subject.name && (muted.namespace ?? '') === (subject.namespace ?? '');
}

export function inForce(mutes: Mute[], now: string): Mute[] {
  return mutes.filter(({ until }) => until === null || until > now);
}

/** The time when the first subject loses its last mute, or null if one has none. */
export function mutedUntil(mutes: Mute[], subjects: ObjectRef[]): string | null {
  const ends = (subjects.length > 0 ? subjects : [null]).map((subject) => {
    const own = mutes.filter((mute) => covers(mute.subject, subject)).map(({ until }) => until ?? FOREVER);
    return own.sort().at(-1) ?? '';
  });
  return ends.sort()[0] || null;
}
