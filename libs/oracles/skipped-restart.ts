// Only the run that changed something knew that the Pods had to restart. No object shows that they never did.
import { formatRef, refOf } from '#kube';
import { isCrashOrFailure, perturbationsOf, type Observation, type Write } from '#trial';
import { comparable, finalStateOf, hadSameInputs } from './final-state/final-state.js';
import { describeFaults } from './final-state/state-difference.js';
import { triggerOf, type Finding } from './finding.js';
import { hasRunToCompletion } from './intended/conventions.js';
import type { Oracle, Trial } from './oracle.js';
import { faultDependent } from './perturbation-dependent.js';
import { isOwnDeletion } from './writes.js';

export const skippedRestart: Oracle = {
  kind: 'fault-dependent',
  name: 'restarts of Pods',
  // Events that it was down for may have taken back what called for the restart.
  check: (trial) => (isCrashOrFailure(trial.choices) && trial.seen.early.size === 0 ? findSkippedRestarts(trial) : []),
};

async function findSkippedRestarts(trial: Trial): Promise<Finding[]> {
  const baseline = await trial.baseline();
  const usual = baseline.once(restartsIn);
  const last = usual.at(-1);
  // With any restart as late as that, it may only have picked another Pod, or done two rounds in one.
  if (!last || restartsIn(trial).some((restart) => !isEarlier(restart, last))) return [];
  if (!hadSameInputs(trial.seen, baseline.seen) || !keepsRunning(last, trial.seen)) return [];
  if (!comparable(await finalStateOf(baseline), await finalStateOf(trial))) return [];
  if ((await faultDependent.check(trial)).length > 0) return [];
  return [findingOf(last, trial)];
}

function restartsIn({ seen }: Trial): Write[] {
  return seen.writes.filter(
    (write) => write.kind === 'Pod' && isOwnDeletion(write) && !hasRunToCompletion(write.before),
  );
}

function isEarlier(one: Write, other: Write): boolean {
  return (one.event?.sequence ?? 0) < (other.event?.sequence ?? 0);
}

/** The Pod is there at the end, and has been since before the baseline deleted it. */
function keepsRunning(restart: Write, { final, writes }: Observation): boolean {
  const pod = restart.before!;
  const isReplaced = writes.some((write) => write.id === restart.id && !write.after && !isEarlier(write, restart));
  return !isReplaced && final.get(pod, pod.metadata) !== undefined;
}

function findingOf(restart: Write, { choices }: Trial): Finding {
  const object = refOf(restart.before!);
  return {
    kind: 'fault-dependent',
    cause: 'not-restarted',
    severity: 'error',
    subject: restart.by?.key?.ref,
    triggerKind: restart.kind,
    trigger: triggerOf(restart.event),
    changes: [{ object, path: '', expected: null, actual: 'present' }],
    fromMs: restart.atMs,
    summarize: (subjects) =>
      `After ${describeFaults(perturbationsOf(choices))}, reconciling ${subjects} never restarts ${formatRef(object)}, ` +
      'as it otherwise does.',
  };
}
