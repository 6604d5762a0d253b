import { groupKind } from '#kube';
import { hasWholeBody, versionOf, type HeadList } from '../record.js';
import { countSkipped, type Skipped, type Tally } from '../tally.js';
import { CollectionDeletions } from './collection-deletions.js';
import { deletionsImpliedBy, isDefinition } from './definition-deletions.js';
import { groupBy, PlacedRecord, type Entry, type Placed } from './entry.js';
import { ObjectStory } from './object-story.js';
import { countWhile, firstAtLeast, putInOrder } from './order.js';
import { originsOf, type Clock } from './origins.js';
import { Recordings } from './recordings.js';
import { RefResolver } from './refs.js';
import { applyToStory, type ObjectLoader } from './steps.js';

export interface Timeline {
  entries: Entry[];
  /** Beyond what reading skipped. */
  skipped: Skipped;
  refs: RefResolver;
  /** The kinds that a watch stream shows. */
  watchedKinds: Set<string>;
}

/** Derives the events, in replay order, from the heads. It seldom needs a body. */
export async function buildTimeline(heads: HeadList, tally: Tally, load: ObjectLoader): Promise<Timeline> {
  const timeline: Timeline = {
    entries: [],
    skipped: {},
    refs: new RefResolver(heads),
    watchedKinds: new Set(),
  };
  const { objects, line } = placeRecords(heads, timeline);
  const clock = clockOf(line, tally);
  const recordings = new Recordings(objects, tally);
  const sweeps = new CollectionDeletions(line, recordings, load);
  const follow = async (group: Placed[]): Promise<void> => {
    const sightings = group.filter(({ head }) => head.operation === 'seen');
    const own = group.filter(({ head }) => head.operation !== 'seen' && head.operation !== 'delete-collection');
    const changes = own.filter((record) => !recordings.covered.has(record)).sort((a, b) => a.order - b.order);
    const origins = originsOf(changes, sightings, clock);
    countSkipped(timeline.skipped, 'covered-by-watch', own.length - changes.length);
    const used = origins.filter(({ record }) => record.head.operation === 'seen').length;
    countSkipped(timeline.skipped, 'already-known', sightings.length - used);

    const story = new ObjectStory(timeline.entries, group);
    const swept = new Set(sweeps.reaching(group));
    for (const step of [...origins, ...changes, ...swept].sort((a, b) => a.order - b.order)) {
      if ('record' in step) story.begin(step);
      else if (swept.has(step)) await sweeps.apply(step, group[0]!, story);
      else {
        const reason = await applyToStory(step, story, load);
        if (reason) countSkipped(timeline.skipped, reason);
      }
    }
  };
  const groups = [...objects.values()];
  for (const group of groups) if (isDefinition(group[0]!)) await follow(group);
  sweeps.implied = deletionsImpliedBy(timeline.entries, timeline.refs);
  for (const group of groups) if (!isDefinition(group[0]!)) await follow(group);
  countSkipped(timeline.skipped, 'no-change', sweeps.unused.size);
  timeline.entries.sort((a, b) => a.order - b.order).forEach((entry, index) => (entry.sequence = index + 1));
  return timeline;
}

/** Gives the records by object, and the changes among them in order. */
function placeRecords(heads: HeadList, timeline: Timeline): { objects: Map<string, Placed[]>; line: Placed[] } {
  const repeats = repeatsIn(heads);
  countSkipped(timeline.skipped, 'duplicate', repeats.size);
  const records: Placed[] = [];
  for (let position = 0; position < heads.length; position++) {
    if (repeats.has(position)) continue;
    const head = heads.at(position)!;
    const object = timeline.refs.resolve(head);
    const { ref, id } = object;
    // A snapshot's head may be replaced below.
    const record: Placed =
      head.source === 'snapshot' ? { head, position, order: NaN, ref, id } : new PlacedRecord(position, object);
    if (head.subresource === 'scale') record.replicasPath = timeline.refs.replicasPaths.get(groupKind(ref));
    if (head.source === 'watch') timeline.watchedKinds.add(groupKind(ref));
    records.push(record);
  }
  const objects = groupBy(records, ({ id }) => id);
  for (const group of objects.values()) treatLaterSnapshotsAsChanges(group);
  const line = putInOrder(records.filter(({ head }) => head.operation !== 'seen'));
  placeSightings(records, line);
  return { objects, line };
}

/** The positions of the heads whose key an earlier one has. The keys are let go before anything else is built. */
function repeatsIn(heads: HeadList): Set<number> {
  const keys = new Set<string>();
  const repeats = new Set<number>();
  for (let position = 0; position < heads.length; position++) {
    const { key } = heads.at(position)!;
    if (keys.has(key)) repeats.add(position);
    else keys.add(key);
  }
  return repeats;
}

/** Several states of one object, as from snapshots taken in turn or `kubectl get --watch`, are its history. */
function treatLaterSnapshotsAsChanges(records: Placed[]): void {
  if (
    records.length < 2 ||
    records.some(({ head }) => hasWholeBody(head) && head.operation !== 'seen' && head.source !== 'manifests')
  )
    return;
  const snapshots = records.filter(({ head }) => head.source === 'snapshot');
  for (const states of groupBy(snapshots, ({ head }) => head.uid ?? '').values()) {
    states.sort((a, b) => versionOf(a.head) - versionOf(b.head) || 0);
    for (const state of states.slice(1)) state.head = { ...state.head, operation: 'update' };
  }
}

/** Gives each sighting the place that its resourceVersion suggests. */
function placeSightings(records: Placed[], line: Placed[]): void {
  const sightings = records.filter(({ head }) => head.operation === 'seen');
  if (sightings.length === 0) return;
  let highest = 0;
  const versions = line.map(({ head }) => (highest = Math.max(highest, versionOf(head) || 0)));
  for (const record of sightings) record.order = firstAtLeast(versions, versionOf(record.head) || Infinity) - 0.5;
}

function clockOf(line: Placed[], tally: Tally): Clock {
  // For each place in the line, the place of the latest time so far. The times themselves would take far more memory.
  const latestPlaces = new Uint32Array(line.length);
  let latest = '';
  let latestPlace = 0;
  line.forEach(({ head: { time = '' } }, place) => {
    if (time > latest) {
      latest = time;
      latestPlace = place;
    }
    latestPlaces[place] = latestPlace;
  });
  const latestAt = (place: number): string => line[latestPlaces[place]!]!.head.time ?? '';
  const placeOf = (time: string): number => countWhile(line.length, (place) => latestAt(place) < time);
  // Objects made between the same two changes still come in the order in which they were made.
  return { start: tally.from, orderAt: (time) => placeOf(time) - 0.75 + Date.parse(time) / 1e15 };
}
