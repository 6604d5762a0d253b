// A reconciler that waits for a child is not stale: let the children become ready on both sides, and compare again.
import type { HistoryEvent } from '#events';
import { equal, groupKind, refId, type KubeObject } from '#kube';
import { STAND_IN_KINDS, waitingWorkloads } from '#stand-ins';
import { edit } from '#trial';
import { finalStateOf, type FinalState } from '../final-state/final-state.js';
import { seesInside, type Trial } from '../oracle.js';
import { finishedWork } from './conventions.js';
import { certainly, perhaps, type Blamed, type Excuse } from './excuse.js';
import { Probe } from '../probe.js';
import { FieldSet } from '../state/noise.js';

const AWAITED_CHILD = 'it waits for a child to become ready';
const MOST_WAKINGS = 16;
const NEVER_WAITED_FOR = new Set(['ConfigMap', 'ServiceAccount', 'Endpoints', 'EndpointSlice.discovery.k8s.io']);

export const awaitedChild: Excuse = async (difference, comparing) => {
  const expected = await comparing.expected.trial.once(readied);
  const actual = await comparing.actual.trial.once(readied);
  if ((expected === comparing.expected && actual === comparing.actual) || !expected.unsettled || !actual.unsettled)
    return undefined;
  if (actual.differencesFrom(expected).overlaps(difference))
    return finishedWork(difference, { ...comparing, expected, actual });
  return (await yieldsToWakings(difference, comparing.actual)) ? undefined : certainly(AWAITED_CHILD);
};

/** Children that become ready also wake the key many times in a row. If that alone does it, it waited for no child. */
async function yieldsToWakings(difference: Blamed, { repaired, seen }: FinalState): Promise<boolean> {
  if (!seesInside(repaired)) return false;
  const { key } = difference;
  let probe = await Probe.run(repaired, seen.end, { key });
  for (let wakings = 1; probe.writes.length === 0 && wakings < MOST_WAKINGS; wakings++) {
    const { end } = probe.resynced.seen;
    // With nothing written and nothing remembered, the next run is this one again.
    if (!end.remembers) return false;
    probe = await Probe.run(probe.resynced, end, { key });
  }
  return putsRight(probe, difference);
}

function putsRight({ differences }: Probe, { stableId, path, before }: Blamed): boolean {
  return differences.some((field) => field.stableId === stableId && field.path === path && equal(field.before, before));
}

/** The key has asked to be run again after the replay ends, and then it does the work. */
export const awaitedTime: Excuse = async (difference, { actual }) => {
  const { key } = difference;
  const atMs = actual.seen.latest.get(key)?.requeueAtMs;
  if (atMs === undefined) return undefined;
  const probe = await Probe.run(actual.repaired, actual.seen.end, { key, atMs: Math.max(atMs, actual.seen.end.atMs) });
  if (!new FieldSet(probe.differences).overlaps(difference)) return undefined;
  return (putsRight(probe, difference) ? certainly : perhaps)('it waits for a timer');
};

async function readied(trial: Trial): Promise<FinalState> {
  const final = await finalStateOf(trial);
  const { refs, cluster } = final.state;
  const kinds = [...refs.values()].map(groupKind);
  const hasWorkloads = kinds.some((kind) => STAND_IN_KINDS.includes(kind) && !NEVER_WAITED_FOR.has(kind));
  // Stand-ins leave a recorded status alone, even one that was taken in the middle of a rollout.
  const waiting = waitingWorkloads(cluster).flatMap((ref) => (refs.has(refId(ref)) && cluster.get(ref, ref)) || []);
  const events = [...waiting.map((object) => withStatus(object, undefined)), ...lostStatuses(final)];
  if (!hasWorkloads && events.length === 0) return final;
  return finalStateOf(await final.repaired.carryOn({ events, standIns: true }));
}

/** No stand-in plays a custom kind. A child that was made again gets the status that its predecessor had been given. */
function lostStatuses(final: FinalState): HistoryEvent[] {
  return [...final.state.refs].flatMap(([id, ref]) => {
    const child = final.seen.final.get(ref, ref);
    if (!child || child['status'] || STAND_IN_KINDS.includes(groupKind(ref))) return [];
    const report = final.writesTo(id).findLast(({ by, after }) => !by && after?.['status']);
    return report ? withStatus(child, report.after?.['status']) : [];
  });
}

function withStatus(object: KubeObject, status: unknown): HistoryEvent {
  return { ...edit(object, { ...object, status }), subresource: 'status' };
}
