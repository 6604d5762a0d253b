// A fault can only hold things up. So a step that comes sooner than in the baseline has skipped a wait.
import { equal, formatRef, refOf } from '#kube';
import { groupBy, isControlPlane, isTime, objectOf, perturbationsOf } from '#trial';
import type { Checkpoint, Observation, Write } from '#trial';
import { describeFaults } from './final-state/state-difference.js';
import { actionOf, triggerOf, type FieldChange, type Finding } from './finding.js';
import type { Oracle, ResyncOptions, Trial } from './oracle.js';
import { Probe } from './probe.js';
import { fieldsChanged, refsOf } from './state/compare-states.js';

/** A key may note something or pause before a step. A longer pause may be a timeout, which gives the wait up. */
const MOST_RUNS = 4;
const LONGEST_PAUSE_MS = 30_000;

type Edits = NonNullable<ResyncOptions['edits']>;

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
    const first = pairs.find(({ step, usual }) => step.atMs < usual.atMs);
    if (!first || !awaited.has(first.usual) || hasPutOffEarlierWork(first.step, pairs, baseline.seen)) return [];
    return (await isStillWaiting(first, trial, baseline)) ? [findingOf(first, trial, describeFaults(faults))] : [];
  },
};

function changesStatus({ before, after }: Write): boolean {
  return before !== undefined && after !== undefined && !equal(before['status'], after['status']);
}

export function isStep(write: Write): boolean {
  return write.by?.key !== undefined && !write.collected && !changesStatus(write);
}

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
    else if (write.atMs > inputMs && isStep(write)) awaited.add(write);
  }
  return awaited;
}

/** Which of several objects goes first may differ, so steps are told apart only by what they do to which kind. */
function shapeOfStep(write: Write): string {
  return `${write.by?.key?.controller.name} ${actionOf(write)} ${write.kind}`;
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
  const at = baseline.seen.checkpoints.findLast(({ atMs }) => atMs <= step.atMs);
  if (!at) return false;
  // Woken as late as its own step, so that a wait for the clock is over.
  const options = { key: usual.by!.key, atMs: usual.atMs };
  const woken = await Probe.run(baseline, at, options);
  if (woken.resynced.seen.ending !== 'idle' || !woken.differences.every(({ before }) => isTime(before))) return false;

  const edits = editsTowards(trial, step.by!.writes[0]!.position, baseline, at);
  return (await takesStep(baseline, at, step, { edits, atMs: usual.atMs })) === false;
}

/** What turns the baseline's cluster at a checkpoint into the trial's after so many writes. */
export function editsTowards(trial: Trial, position: number, baseline: Trial, at: Checkpoint): Edits {
  const state = trial.stateAt({ ...at, position });
  const refs = refsOf([...trial.seen.writes.slice(0, position), ...baseline.seen.writes.slice(0, at.position)]);
  return [...refs.values()].map((ref) => ({ ref, object: state.get(ref, ref) }));
}

/** Whether the step's key, left to itself for some runs, takes such a step. Unknown if it fails. */
export async function takesStep(
  baseline: Trial,
  at: Checkpoint,
  step: Write,
  options: ResyncOptions,
): Promise<boolean | undefined> {
  const { key } = step.by!;
  let probe = await Probe.run(baseline, at, { ...options, key });
  for (let run = 1; ; run++) {
    const { reconciles, end } = probe.resynced.seen;
    if (probe.writes.some((write) => isStep(write) && shapeOfStep(write) === shapeOfStep(step))) return true;
    if (reconciles.some(({ failure }) => failure)) return undefined;
    if (run === MOST_RUNS) return false;
    const atMs = Math.min(reconciles.at(-1)?.requeueAtMs ?? end.atMs, end.atMs + LONGEST_PAUSE_MS);
    probe = await Probe.run(probe.resynced, end, { key, atMs });
  }
}

export function changesOf(write: Write, { final }: Observation): FieldChange[] {
  const object = refOf(objectOf(write));
  if (actionOf(write) === 'create') return [{ object, path: '', expected: null, actual: 'present' }];
  if (actionOf(write) === 'delete') return [{ object, path: '', expected: 'present', actual: null }];
  return fieldsChanged(write.before!, write.after!, final.kindOf(object)?.schema).map(({ path, before, after }) => ({
    object,
    path,
    expected: before ?? null,
    actual: after ?? null,
  }));
}

function findingOf({ step, usual }: Pair, { seen }: Trial, faults: string): Finding {
  const seconds = Math.ceil((usual.atMs - step.atMs) / 1000);
  return {
    kind: 'fault-dependent',
    cause: 'premature',
    severity: 'error',
    subject: step.by?.key?.ref,
    triggerKind: step.kind,
    trigger: triggerOf(step.event),
    changes: changesOf(step, seen),
    fromMs: step.atMs,
    untilMs: usual.atMs,
    summarize: (subjects) =>
      `After ${faults}, reconciling ${subjects} ${actionOf(step)}s ${formatRef(refOf(objectOf(step)))} too soon: ` +
      `otherwise it waits ${seconds} s more, until something else has changed.`,
  };
}
