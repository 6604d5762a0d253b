// A step is a write that does something, as against one that reports. An experiment shows whether a key waits with it.
import { equal, refOf } from '#kube';
import { objectOf, type Checkpoint, type Observation, type Write } from '#trial';
import { actionOf, triggerOf, type FieldChange, type Finding } from './finding.js';
import type { ResyncOptions, Trial } from './oracle.js';
import { Probe } from './probe.js';
import { refsOf } from './state/compare-states.js';
import { fieldsWritten } from './writes.js';

/** A key may note something or pause before a step. A longer pause may be a timeout, which gives the wait up. */
const MOST_RUNS = 4;
const LONGEST_PAUSE_MS = 30_000;

type Edits = NonNullable<ResyncOptions['edits']>;

export function changesStatus({ before, after }: Write): boolean {
  return before !== undefined && after !== undefined && !equal(before['status'], after['status']);
}

export function isStep(write: Write): boolean {
  return write.by?.key !== undefined && !write.collected && !changesStatus(write);
}

/** Which of several objects goes first may differ, so steps are told apart only by what they do to which kind. */
export function shapeOfStep(write: Write): string {
  return `${write.by?.key?.controller.name} ${actionOf(write)} ${write.kind}`;
}

/** What the findings about a step that came too soon have in common. */
export function tooSoon(step: Write, seen: Observation): Omit<Finding, 'cause' | 'summarize'> {
  return {
    kind: 'fault-dependent',
    severity: 'error',
    subject: step.by?.key?.ref,
    triggerKind: step.kind,
    trigger: triggerOf(step.event),
    changes: changesOf(step, seen),
    fromMs: step.atMs,
  };
}

function changesOf(write: Write, seen: Observation): FieldChange[] {
  const object = refOf(objectOf(write));
  if (actionOf(write) === 'create') return [{ object, path: '', expected: null, actual: 'present' }];
  if (actionOf(write) === 'delete') return [{ object, path: '', expected: 'present', actual: null }];
  return fieldsWritten(write, seen).map(({ path, before, after }) => ({
    object,
    path,
    expected: before ?? null,
    actual: after ?? null,
  }));
}

/** What turns the baseline's cluster at a checkpoint into what the reconcile of a trial's step found. */
export function stateBefore(step: Write, trial: Trial, baseline: Trial, at: Checkpoint): Edits {
  const { position } = step.by!.writes[0]!;
  const state = trial.stateAt({ ...at, position });
  const refs = refsOf([...trial.seen.writes.slice(0, position), ...baseline.seen.writes.slice(0, at.position)]);
  return [...refs.values()].map((ref) => ({ ref, object: state.get(ref, ref) }));
}

/** From where to run the reconcile of one of the baseline's own writes again: a checkpoint, and the edits to make there. */
export function startOfReconcile(write: Write, baseline: Trial): { at: Checkpoint; edits: Edits } | undefined {
  const at = baseline.seen.checkpoints.findLast(({ position }) => position <= write.by!.writes[0]!.position);
  return at && { at, edits: stateBefore(write, baseline, baseline, at) };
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
