// Kubernetes stores times in whole seconds. A key that stamps one and wakes itself stops only while its runs are quick.
import { formatRef, refId } from '#kube';
import { groupBy, interleave, isTime, type Checkpoint, type Reconcile, type Write } from '#trial';
import { triggerOf, type Finding } from './finding.js';
import { isInPodTemplate, isTransitionTime } from './intended/conventions.js';
import { isLoopFreeBaseline, type Oracle, type Trial } from './oracle.js';
import { Probe } from './probe.js';
import type { Difference } from './state/compare-states.js';

const RUN_MS = 1000;
const ROUNDS = 3;
const MOST_KEYS = 8;

export const slowLoop: Oracle = {
  kind: 'hot-loop',
  name: 'slow reconciles',
  needs: ['virtual-clock', 'fork', 'sees-reconciles'],
  async check(trial) {
    const { latest, ending } = trial.seen;
    if (!isLoopFreeBaseline(trial) || ending !== 'idle') return [];
    const stamping = [...latest.values()].filter(({ readClock, failure }) => readClock && !failure);
    const findings: Finding[] = [];
    for (const last of interleave(groupBy(stamping, ({ key }) => key.controller)).slice(0, MOST_KEYS))
      findings.push(...(await loopOf(trial, last)));
    return findings;
  },
};

async function loopOf(trial: Trial, { key, event, startedMs }: Reconcile): Promise<Finding[]> {
  let probe: Probe | undefined;
  for (let round = 0; round < ROUNDS; round++) {
    const from = probe?.resynced ?? trial;
    probe = await Probe.run(from, from.seen.end, { key, atMs: from.seen.end.atMs + RUN_MS });
    if (probe.differences.length === 0 || !probe.differences.every(({ before }) => isTime(before))) return [];
  }
  const stamp = probe?.differences.find(isHarmful) ?? probe?.differences[0];
  const write = stamp && probe?.writes.findLast(({ id }) => id === refId(stamp.ref));
  if (!probe || !stamp || !write || !(await wakesItself(trial, trial.seen.end, write))) return [];
  return [
    {
      kind: 'hot-loop',
      cause: 'self-triggering',
      severity: isHarmful(stamp) ? 'error' : 'warning',
      subject: key.ref,
      subjectKind: write.kind,
      trigger: triggerOf(event),
      changes: probe
        .changes([stamp])
        .map((change) => ({ ...change, expected: change.actual, actual: change.expected })),
      fromMs: startedMs,
      summarize: (subjects) =>
        `Reconciling ${subjects} never ends once runs are a second apart: each writes the time to ${stamp.path} ` +
        `of ${formatRef(stamp.ref)}, which starts the next.`,
    },
  ];
}

/** A condition's time may move only with its status. Any other stamp that rolls no Pods may be meant. */
function isHarmful(stamp: Difference): boolean {
  return isTransitionTime(stamp) || isInPodTemplate(stamp);
}

async function wakesItself(trial: Trial, at: Checkpoint, write: Write): Promise<boolean> {
  const handlings = await trial.deliver(at, write);
  return handlings.some(({ queued }) => queued.some(({ id }) => id === write.by?.key?.id));
}
