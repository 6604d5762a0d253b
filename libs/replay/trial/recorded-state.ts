import { Cluster } from '#cluster';
import { isSecretPlaceholder, type HistoryEvent } from '#events';
import { groupKind, refId, type ObjectRef } from '#kube';
import { compareStates, recordedDrift, State, type Difference, type Finding } from '#oracles';
import { Controller, withCompanions, World } from '#runtime';
import type { Reconciler } from '#sdk';
import type { Report } from '../report.js';
import { landEvent, skipVersions } from '../scenario/land-event.js';
import type { Scenario } from '../scenario/scenario.js';
import { scheduleOf } from '../scenario/schedule.js';
import type { Case, Judge, Session } from './judge.js';

const YEAR_MS = 365 * 86_400_000;

function clusterOf(events: readonly HistoryEvent[], nowMs: number, versionsSkipped = 0): Cluster {
  const cluster = new Cluster({ nowMs: () => nowMs, seed: 0 });
  skipVersions(cluster, versionsSkipped);
  for (const event of events) landEvent(cluster, event);
  return cluster;
}

/** A hashed value cannot be compared with what a reconciler computes. */
function hidesSecret(recorded: Cluster): (difference: Difference) => boolean {
  return ({ ref, path }) => {
    const data: Record<string, string> =
      (ref.kind === 'Secret' && path.startsWith('data') && recorded.get(ref, ref)?.['data']) || {};
    return Object.values(data).some(isSecretPlaceholder);
  };
}

/** `subject` holds the recorded state. The time of its last event is when the log ends. */
export function judgeDrift(reconciler: Reconciler, subject: Case, session: Session): Promise<Finding[]> {
  const { startMs, steps } = scheduleOf(subject.events);
  const nowMs = steps.at(-1)?.atMs ?? startMs;
  const from = clusterOf(subject.events, nowMs);
  session.beginRun?.(0, subject, []);
  session.work += subject.events.length;
  const world = new World({ observations: session, seed: subject.seed, nowMs, from });
  // A snapshot does not say when it was taken.
  const laterMs = steps.length > 0 ? nowMs : nowMs + YEAR_MS;
  return recordedDrift(
    world,
    () => world.fork({ seed: subject.seed, nowMs: laterMs, from: clusterOf(subject.events, nowMs, 1) }),
    withCompanions(reconciler).map((member) => new Controller(member)),
    hidesSecret(from),
  );
}

/** How far the calm trial's objects are those that the recorded controller left. */
export async function fidelityOf(judge: Judge, scenario: Scenario): Promise<Report['fidelity']> {
  if (scenario.recordedWrites.length === 0) return undefined;
  const calm = await judge.calm();
  const written = new Set(scenario.recordedWrites);
  const events = scenario.recorded.filter(
    ({ ref }) => written.has(refId(ref)) || calm.final.refs.has(refId(ref)) || ref.kind === 'CustomResourceDefinition',
  );
  const refs = new Map<string, ObjectRef>(
    events.filter(({ ref }) => written.has(refId(ref))).map(({ ref }) => [refId(ref), ref]),
  );
  const recorded = clusterOf(events, calm.world.nowMs);
  const hidesValue = hidesSecret(recorded);
  // A log that holds nothing of a kind cannot say what the recorded controller made of it.
  const loggedKinds = new Set(
    [...written, ...scenario.recorded.map(({ ref }) => refId(ref))].map((id) => id.split('/')[0]),
  );
  const hidden = (difference: Difference): boolean =>
    hidesValue(difference) || !loggedKinds.has(groupKind(difference.ref));
  const differences = compareStates(new State(recorded, refs), calm.final).filter((difference) => !hidden(difference));
  const random = new Set(await (await judge.calmVariation()).varying(differences, 'after'));
  const differing = new Map(
    differences.filter((difference) => !random.has(difference)).map(({ stableId, ref }) => [stableId, ref]),
  );
  const state = new State(recorded, refs);
  const gone = written.size - refs.size;
  const unmatched = [...refs.values()].filter((ref) => differing.has(state.stableId(ref))).length;
  const lingering = [...differing.values()].filter((ref) => written.has(refId(ref)) && !refs.has(refId(ref))).length;
  return { matched: refs.size - unmatched + gone - lingering, differing: [...differing.values()] };
}
