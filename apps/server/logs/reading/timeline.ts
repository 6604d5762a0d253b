import type { History, OutlineEntry } from '#events';
import { formatRef } from '#kube';
import { encodeCursor } from '../../http/cursor.js';
import type { TimelineQuery } from '../schemas.js';
import type { Mark, TimelineView } from '../views.js';

/** One object's sequence numbers, ascending. */
type Lane = number[];

const lanesOfHistory = new WeakMap<History, Lane[]>();

/** In order of first appearance. Filters on the object then cost one test for each lane, not for each event. */
function lanesOf(history: History): Lane[] {
  let lanes = lanesOfHistory.get(history);
  if (lanes) return lanes;
  const byId = new Map<string, Lane>();
  for (const { id, sequence } of history.outline) if (!byId.get(id)?.push(sequence)) byId.set(id, [sequence]);
  lanesOfHistory.set(history, (lanes = [...byId.values()]));
  return lanes;
}

function marksOf(entries: OutlineEntry[], bucketOf: (sequence: number) => number): Mark[] {
  const marks: Mark[] = [];
  for (const { sequence, action, gone, refusal } of entries) {
    const bucket = bucketOf(sequence);
    if (marks.at(-1)?.bucket !== bucket) marks.push({ bucket, sequence, events: 0 });
    const mark = marks.at(-1)!;
    mark.events++;
    if (refusal) mark.refused = true;
    else if (action === 'create') {
      mark.created = true;
      mark.recreated = mark.deleted;
    } else if (action === 'delete' || gone) {
      mark.deleted = true;
      mark.recreated = undefined;
    }
  }
  return marks;
}

/** Reads no bodies, and its size depends on `buckets` and `limit` alone. */
export function timelineOf(history: History, query: TimelineQuery, after = -1): TimelineView {
  const entryAt = (sequence: number): OutlineEntry => history.outline[sequence - 1]!;
  const { first, last } = history.windowOf(query);
  const length = Math.max(0, last - first + 1);
  const bucketSize = Math.max(1, Math.ceil(length / query.buckets));
  const bucketOf = (sequence: number): number => Math.floor((sequence - first) / bucketSize);
  const buckets = Array.from({ length: Math.ceil(length / bucketSize) }, (_, bucket) => {
    const sequence = first + bucket * bucketSize;
    return { sequence, time: entryAt(sequence).time, events: 0 };
  });

  const search = query.search?.toLowerCase();
  const isObject = history.matcher({ ...query, actor: undefined });
  const isActor = history.matcher({ actor: query.actor });
  const isShown = (sequence: number): boolean =>
    sequence >= first && sequence <= last && (!query.actor || isActor(entryAt(sequence)));
  const timeline: TimelineView = {
    firstSequence: first,
    lastSequence: last,
    bucketSize,
    buckets,
    lanes: 0,
    items: [],
    next: null,
  };
  let lastListed = after;
  lanesOf(history).forEach((lane, number) => {
    const origin = entryAt(lane[0]!);
    if (!isObject(origin) || (search && !formatRef(origin.ref).toLowerCase().includes(search))) return;
    const shown = lane.filter(isShown);
    if (shown.length === 0) return;
    timeline.lanes++;
    for (const sequence of shown) buckets[bucketOf(sequence)]!.events++;
    if (number <= after) return;
    if (timeline.items.length === query.limit) return void (timeline.next ??= encodeCursor(lastListed));
    timeline.items.push({ ref: origin.ref, events: shown.length, marks: marksOf(shown.map(entryAt), bucketOf) });
    lastListed = number;
  });
  return timeline;
}
