// What is drawn once for each process, such as a map's order or a start time, must not reach a pod template.
import { formatRef } from '#kube';
import { uniqueBy } from '#trial';
import { shapeOf, triggerOf, type Finding } from './finding.js';
import { isInPodTemplate } from './intended/conventions.js';
import { repair } from './missed-reconcile.js';
import type { Oracle, Trial } from './oracle.js';
import { Probe } from './probe.js';
import { fieldsChanged, refsOf, type Difference } from './state/compare-states.js';
import { FieldSet } from './state/noise.js';

/** A value that is drawn from few may well come out the same once or twice. */
const MOST_RESTARTS = 4;
/** Enough to move a stamp in whole seconds. */
const RESTART_MS = 1000;

export const rolledByRestart: Oracle = {
  kind: 'destructive',
  name: 'rollouts at a restart',
  needs: ['fork', 'sees-reconciles', 'sees-reads'],
  async check(baseline) {
    if (baseline.choices.length > 0 || !baseline.seen.writes.some(({ by, after }) => by && after?.['spec']?.template))
      return [];
    const repaired = await baseline.once(repair);
    if (repaired.seen.ending !== 'idle' || repaired.seen.loops.length > 0) return [];
    // The first restart may only be catching up on something. The next has no such reason.
    const first = await restartThatRolls(repaired, 0);
    const second = first && (await restartThatRolls(first.resynced, MOST_RESTARTS));
    if (!second) return [];
    const findings: Finding[] = [];
    for (const difference of uniqueBy(rolloutsOf(second), ({ stableId }) => stableId))
      if (!(await isChangedByAnyRun(second, difference))) findings.push(findingOf(second, difference, baseline));
    return findings;
  },
};

/** The differences in pod templates. There, even another order of a keyed list replaces the Pods. */
export function rolloutsOf({ differences, writes, resynced }: Probe): Difference[] {
  const { initial, final, ending } = resynced.seen;
  const plain = differences.filter(isInPodTemplate);
  if (plain.length > 0 || ending !== 'idle') return plain;
  return [...refsOf(writes)].flatMap(([stableId, ref]) => {
    const [written, found] = [final.get(ref, ref), initial.get(ref, ref)];
    const fields = written && found ? fieldsChanged(written, found, undefined).filter(isInPodTemplate) : [];
    return fields.map((field) => ({ ...field, ref, stableId }));
  });
}

async function restartThatRolls(trial: Trial, lastSeed: number): Promise<Probe | undefined> {
  for (let restart = 1; restart <= MOST_RESTARTS; restart++) {
    const { end } = trial.seen;
    const probe = await Probe.run(trial, end, { seed: lastSeed + restart, atMs: end.atMs + RESTART_MS });
    if (rolloutsOf(probe).length > 0) return probe;
    if (!probe.resynced.seen.reconciles.some(({ drewRandom }) => drewRandom)) break;
  }
  return undefined;
}

/** Then it is a loop, or a timer's work, and no matter of restarts. */
async function isChangedByAnyRun(restart: Probe, difference: Difference): Promise<boolean> {
  const { resynced } = restart;
  const { end } = resynced.seen;
  const woken = await Probe.run(resynced, end, { key: restart.writerOf(difference), atMs: end.atMs + RESTART_MS });
  return new FieldSet(rolloutsOf(woken)).overlaps(difference);
}

function findingOf(restart: Probe, difference: Difference, { seen }: Trial): Finding {
  const { ref, path } = difference;
  return {
    kind: 'destructive',
    cause: 'rolled',
    severity: 'error',
    subject: restart.writerOf(difference)?.ref,
    trigger: triggerOf(seen.end.event),
    changes: restart
      .changes([difference])
      .map((change) => ({ ...change, expected: change.actual, actual: change.expected })),
    marks: [shapeOf(ref.kind, path)],
    fromMs: seen.end.atMs,
    summarize: (subjects) =>
      `Restart after restart, reconciling ${subjects} changes ${path} of ${formatRef(ref)}, and so replaces its Pods for nothing.`,
  };
}
