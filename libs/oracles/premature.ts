// A fault can only hold things up. So a step that comes sooner than in the baseline has skipped a wait.
import { formatRef, refOf } from '#kube';
import { groupBy, isControlPlane, isTime, objectOf, perturbationsOf, type Observation, type Write } from '#trial';
import { describeFaults } from './final-state/state-difference.js';
import { actionOf, type Finding } from './finding.js';
import type { Oracle, Trial } from './oracle.js';
import { Probe } from './probe.js';
import { changesStatus, isStep, shapeOfStep, stateBefore, takesStep, tooSoon } from './steps.js';

/** Writes take time too, so a trial that has lost one is ahead by less than this. */
const SHORTEST_WAIT_MS = 500;

/** A step of the trial, and the one that has its place in the baseline. */
interface Pair {
  step: Write;
  usual: Write;
}

export const premature: Oracle = {
  kind: 'fault-dependent',
  name: 'skipped waits',
  needs: ['virtual-clock', 'fork', 'sees-reconciles', 'sees-reads'],
  async check(trial) {
    const faults = perturbationsOf(trial.choices);
    // In another order, other objects rightly take their turn first.
    if (faults.length === 0 || faults.includes('list-order')) return [];
    const baseline = await trial.baseline();
    const awaited = baseline.once(awaitedSteps);
    if (awaited.size === 0) return [];
    const pairs = pairsOf(trial, baseline);
    // Once one step is ahead, those that follow from it are too.
    const first = pairs.find(({ step, usual }) => step.atMs + SHORTEST_WAIT_MS < usual.atMs);
    if (!first || !awaited.has(first.usual) || hasPutOffEarlierWork(first.step, pairs, baseline.seen)) return [];
    return (await isStillWaiting(first, trial, baseline)) ? [findingOf(first, trial, describeFaults(faults))] : [];
  },
};

/** What a user asks for, as against the progress that the cluster reports. */
function isInput(write: Write): boolean {
  return !write.by && !write.byStandIn && !isControlPlane(write.event?.actor) && !changesStatus(write);
}

/** The steps that no input set off directly. */
function awaitedSteps({ seen }: Trial): Set<Write> {
  const awaited = new Set<Write>();
  let inputMs = seen.beginning.atMs;
  for (const write of seen.writes) {
    if (isInput(write)) inputMs = write.atMs;
    else if (write.atMs > inputMs + SHORTEST_WAIT_MS && isStep(write)) awaited.add(write);
  }
  return awaited;
}

function stepsByShape({ seen }: Trial): Map<string, Write[]> {
  return new Map(groupBy(seen.writes.filter(isStep), shapeOfStep).map((steps) => [shapeOfStep(steps[0]!), steps]));
}

/** In the trial's order. None if it left out a step, as it may where one input has replaced another. */
function pairsOf(trial: Trial, baseline: Trial): Pair[] {
  const taken = trial.once(stepsByShape);
  const pairs: Pair[] = [];
  for (const [shape, usual] of baseline.once(stepsByShape)) {
    const steps = taken.get(shape) ?? [];
    if (steps.length < usual.length) return [];
    if (steps.length === usual.length) pairs.push(...steps.map((step, index) => ({ step, usual: usual[index]! })));
  }
  return pairs.sort((a, b) => a.step.position - b.step.position);
}

/** Of two inputs that it meets at once, it may take either first. */
function hasPutOffEarlierWork(early: Write, pairs: readonly Pair[], baseline: Observation): boolean {
  const input = baseline.writes.findLast((write) => write.atMs <= early.atMs && isInput(write));
  return pairs.some(({ step, usual }) => usual.position < (input?.position ?? 0) && step.position > early.position);
}

/** Whether the baseline is waiting for a change then, and would go on waiting in the state that the trial had. */
async function isStillWaiting({ step, usual }: Pair, trial: Trial, baseline: Trial): Promise<boolean> {
  const at = baseline.seen.checkpoints.findLast(({ atMs }) => atMs <= step.atMs + SHORTEST_WAIT_MS);
  if (!at) return false;
  // Woken as late as its own step, so that a wait for the clock is over.
  const options = { key: usual.by!.key, atMs: usual.atMs };
  const woken = await Probe.run(baseline, at, options);
  if (woken.resynced.seen.ending !== 'idle' || !woken.differences.every(({ before }) => isTime(before))) return false;

  const takesStepGiven = (side: Trial, write: Write): Promise<boolean | undefined> =>
    takesStep(baseline, at, write, { edits: stateBefore(write, side, baseline, at), atMs: usual.atMs });
  // If the right state does not bring the step either, it comes on a ticker, which a restart may well set off.
  return (await takesStepGiven(trial, step)) === false && (await takesStepGiven(baseline, usual)) === true;
}

function findingOf({ step, usual }: Pair, { seen }: Trial, faults: string): Finding {
  const seconds = Math.round((usual.atMs - step.atMs) / 1000);
  return {
    ...tooSoon(step, seen),
    cause: 'premature',
    untilMs: usual.atMs,
    summarize: (subjects) =>
      `After ${faults}, reconciling ${subjects} ${actionOf(step)}s ${formatRef(refOf(objectOf(step)))} too soon: ` +
      `otherwise it waits ${seconds} s more, until something else has changed.`,
  };
}
