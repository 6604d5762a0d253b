import { groupKind } from '#kube';
import { hasWholeBody, versionOf, type RecordHead } from '../record.js';
import { countSkipped, type Skipped, type Tally } from '../tally.js';
import { CollectionDeletions } from './collection-deletions.js';
import { deletionsImpliedBy, isDefinition } from './definition-deletions.js';
import { groupBy, type Entry, type Placed } from './entry.js';
import { ObjectStory } from './object-story.js';
import { firstAtLeast, putInOrder } from './order.js';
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
export async function buildTimeline(heads: RecordHead[], tally: Tally, load: ObjectLoader): Promise<Timeline> {
  const timeline: Timeline = {
    entries: [],
    skipped: {},
    refs: new RefResolver(heads),
    watchedKinds: new Set(),
  };
  const keys = new Set<string>();
  const records: Placed[] = [];
  heads.forEach((head, position) => {
    if (keys.size === keys.add(head.key).size) return;
    const { ref, id } = timeline.refs.resolve(head);
    const record: Placed = { head, position, order: NaN, ref, id };
    if (head.subresource === 'scale') record.replicasPath = timeline.refs.replicasPaths.get(groupKind(ref));
    if (head.source === 'watch') timeline.watchedKinds.add(groupKind(ref));
    records.push(record);
  });
  countSkipped(timeline.skipped, 'duplicate', heads.length - records.length);
  const objects = groupBy(records, ({ id }) => id);
  for (const group of objects.values()) treatLaterSnapshotsAsChanges(group);
  const line = putInOrder(records.filter(({ head }) => head.operation !== 'seen'));
  placeSightings(records, line);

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
  let highest = 0;
  const versions = line.map(({ head }) => (highest = Math.max(highest, versionOf(head) || 0)));
  for (const record of records) {
    if (record.head.operation === 'seen')
      record.order = firstAtLeast(versions, versionOf(record.head) || Infinity) - 0.5;
  }
}

function clockOf(line: Placed[], tally: Tally): Clock {
  let latest = '';
  const times = line.map(({ head: { time = '' } }) => (latest = time > latest ? time : latest));
  // Objects made between the same two changes still come in the order in which they were made.
  return { start: tally.from, orderAt: (time) => firstAtLeast(times, time) - 0.75 + Date.parse(time) / 1e15 };
}
