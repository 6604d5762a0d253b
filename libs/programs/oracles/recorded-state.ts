import type { Cluster } from '#cluster';
import { isSecretPlaceholder, type HistoryEvent } from '#events';
import { formatRef, groupKind, refId } from '#kube';
import { enumerate, FieldSet } from '#oracles';
import type { Report } from '#replay';
import type { RunContext } from '../context.js';
import { CRD } from '../manifests.js';
import { startingState } from '../simulated-world.js';
import type { Survey } from '../survey.js';
import { mismatchesOf, type Mismatch } from './differences.js';
import type { RestartProber } from './restart-probe.js';
import { Subjects } from './subjects.js';
import { distinctRefs, groupBy, type Suspect } from './suspect.js';

/** A hashed value cannot be compared with what a program computes. */
function isKnowable({ ref, path }: Mismatch, recorded: Cluster): boolean {
  const data: Record<string, string> =
    (ref.kind === 'Secret' && path.startsWith('data') && recorded.get(ref, ref)?.data) || {};
  return !Object.values(data).some(isSecretPlaceholder);
}

/** The cluster as the log leaves it, as `exists` events. */
export function recordedEvents({ definitions, scenario }: Survey): HistoryEvent[] {
  return [...definitions, ...scenario.recorded.filter(({ ref }) => groupKind(ref) !== CRD)];
}

/** What a fresh start changes in the recorded state, production itself has wrong. */
export async function driftSuspects(
  context: RunContext,
  prober: RestartProber,
  events: HistoryEvent[],
): Promise<Suspect[]> {
  const recorded = startingState(context, events, []);
  const { run, stale } = await prober.probe(recorded);
  const knowable = stale.filter((mismatch) => isKnowable(mismatch, recorded));
  if (knowable.length < stale.length)
    context.warnings.add('Secret values are hashed, so their drift cannot be seen. Use --keep-secrets.');
  const subjectOf = new Subjects(run);
  return groupBy(knowable, ({ ref }) => groupKind(subjectOf.of(ref))).map((group) => {
    const subjects = distinctRefs(group.map(({ ref }) => subjectOf.of(ref)));
    const changed = enumerate(distinctRefs(group.map(({ ref }) => ref)).map(formatRef));
    const fields = new FieldSet(group);
    return {
      key: `drift,${groupKind(subjects[0]!)}`,
      account: {
        kind: 'recorded-drift',
        cause: 'stale-in-production',
        severity: 'error',
        summary: `The recorded cluster is stale: reconciling ${enumerate(subjects.map(formatRef))} would change ${changed}.`,
        subjects,
        subjectKind: groupKind(subjects[0]!),
        changes: group.map(({ change }) => change),
        trace: run.traffic.trace,
      },
      case: { events, choices: [] },
      shows: async (candidate) => {
        const again = await prober.probe(startingState(context, candidate.events, []));
        return again.stale.some(
          (mismatch) =>
            fields.overlaps(mismatch) &&
            mismatch.path === group.find(({ stableId }) => stableId === mismatch.stableId)?.path,
        );
      },
    };
  });
}

/** How far the calm trial's objects are those that the recorded controller left. */
export function fidelityOf(context: RunContext, surveyed: Survey): Report['fidelity'] {
  const written = new Set(surveyed.scenario.recordedWrites);
  if (written.size === 0) return undefined;
  const recorded = startingState(context, recordedEvents(surveyed), []);
  const mismatches = mismatchesOf(recorded, surveyed.calm.final.state, written).filter((mismatch) =>
    isKnowable(mismatch, recorded),
  );
  const differing = distinctRefs(mismatches.map(({ ref }) => ref));
  return { matched: Math.max(0, written.size - new Set(differing.map(refId)).size), differing };
}
