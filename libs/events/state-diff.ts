import type { FieldDiff, ObjectRef } from '#kube';
import { changesBetween, type EventView } from './history/changes.js';
import { groupBy } from './history/entry.js';
import type { EventFilter, History, OutlineEntry } from './history/history.js';
import { compareText } from './history/order.js';
import { requireInOrder } from './window.js';

export interface DiffQuery extends EventFilter {
  from: string;
  to?: string;
  /** Also what was changed and changed back, or made and deleted. */
  all?: boolean;
  /** The `next` of the page before. */
  after?: string;
  limit?: number;
}

/** A field's two values, and the last write that changed it. */
export interface FieldChange extends FieldDiff {
  sequence?: number;
  time?: string;
  actor?: string;
}

export interface ObjectChange {
  ref: ObjectRef;
  change: 'created' | 'changed' | 'recreated' | 'deleted' | 'reverted' | 'transient';
  actors: string[];
  writes: number;
  /** Of the last write. */
  sequence: number;
  time?: string;
  changes: FieldChange[];
  /** The log lacks the object at one of the two moments, so `changes` may miss fields. */
  incomplete?: true;
}

export interface Moment {
  /** The last event that counts. */
  sequence: number;
  time?: string;
}

export interface StateDiff {
  from: Moment;
  to: Moment;
  items: ObjectChange[];
  next?: string;
}

const EVENTS_PER_LOAD = 200;

/** How the state at one moment differs from that at an earlier one, by object and in the order of `objectId`. */
export async function diffOf(history: History, query: DiffQuery): Promise<StateDiff> {
  const { outline } = history;
  requireInOrder(outline, query);
  const lastAtStart = outline.findIndex(({ action, time }) => action !== 'exists' || time !== undefined);
  const momentAt = (point?: string): Moment => {
    // What existed before the log began was not created in it.
    const reached = Math.max(history.sequenceAt(point), lastAtStart < 0 ? outline.length : lastAtStart);
    const sequence = Math.min(reached, outline.length);
    return { sequence, time: history.windowOf({ from: point ?? `${sequence}` }).fromTime };
  };
  const diff: StateDiff = { from: momentAt(query.from), to: momentAt(query.to || undefined), items: [] };
  const isObject = history.matcher({ ...query, actor: undefined });
  const isActor = history.matcher({ actor: query.actor });
  const isChosen = (entry: OutlineEntry): boolean =>
    !entry.refusal && entry.id > (query.after ?? '') && isObject(entry);
  const objects = groupBy(outline.slice(0, diff.to.sequence).filter(isChosen), ({ id }) => id);
  let lastId: string | undefined;
  for (const [id, entries] of [...objects].sort(([a], [b]) => compareText(a, b))) {
    const writes = entries.filter(({ sequence }) => sequence > diff.from.sequence);
    if (!writes.some(isActor)) continue;
    const item = await changeOf(history, entries.at(-writes.length - 1), writes);
    if (!query.all && (item.change === 'reverted' || item.change === 'transient')) continue;
    if (diff.items.length === query.limit) return { ...diff, next: lastId };
    diff.items.push(item);
    lastId = id;
  }
  return diff;
}

/** `earlier` is the object's last event before these writes. */
async function changeOf(
  history: History,
  earlier: OutlineEntry | undefined,
  writes: OutlineEntry[],
): Promise<ObjectChange> {
  const first = writes[0]!;
  const last = writes.at(-1)!;
  const actors = [...new Set(writes.flatMap(({ actor }) => actor ?? []))];
  const known = { ref: last.ref, actors, writes: writes.length, sequence: last.sequence, time: last.time, changes: [] };
  const isMade = first.action === 'create' || first.action === 'exists';
  const existed = earlier ? !earlier.gone : !isMade;
  if (last.gone) return { change: existed ? 'deleted' : 'transient', ...known };
  if (!existed) return { change: 'created', ...known };

  const [opening, closing] = (await history.view([first.sequence, last.sequence])) as [EventView, EventView];
  const before = opening.before;
  const after = closing.after ?? closing.before;
  const changes = before && after ? await withAuthors(history, changesBetween(before, after), writes) : [];
  // An object that is first seen in an update has no earlier body than that update's.
  const isFirstSeen = earlier?.action === 'exists' && opening.action === 'update' && opening.changes.length === 0;
  const incomplete = !before || isFirstSeen || earlier?.bodiless || last.bodiless ? true : undefined;
  const isSame = changes.length === 0 && !incomplete;
  const change = writes.some(({ gone }) => gone) ? 'recreated' : isSame ? 'reverted' : 'changed';
  return { change, ...known, changes, incomplete };
}

/** Goes back through the writes only until every field has its author. */
async function withAuthors(history: History, fields: FieldDiff[], writes: OutlineEntry[]): Promise<FieldChange[]> {
  const changes: FieldChange[] = fields.map((field) => ({ ...field }));
  // Such a write also shows what the one before it changed, so it is nobody's for certain.
  const afterBodiless = new Set(
    writes.filter((_, index) => writes[index - 1]?.bodiless).map(({ sequence }) => sequence),
  );
  let open = changes;
  for (let end = writes.length; end > 0 && open.length > 0; end -= EVENTS_PER_LOAD) {
    const page = writes.slice(Math.max(0, end - EVENTS_PER_LOAD), end);
    for (const event of (await history.view(page.map(({ sequence }) => sequence))).reverse()) {
      const { sequence, time, actor, action } = event;
      const isWritten = ({ path }: FieldDiff): boolean =>
        action === 'create' || action === 'exists' || event.changes.some((own) => overlap(own.path, path));
      if (!afterBodiless.has(sequence))
        for (const change of open.filter(isWritten)) Object.assign(change, { sequence, time, actor });
      open = open.filter((change) => !isWritten(change));
    }
  }
  return changes;
}

function overlap(a: string, b: string): boolean {
  const [shorter, longer] = a.length < b.length ? [a, b] : [b, a];
  return longer.startsWith(shorter) && /^($|[.[])/.test(longer.slice(shorter.length));
}
