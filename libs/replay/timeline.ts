// A divergence's failing trial beside the run that it is judged against, on one time axis.
import type { HistoryEvent } from '#events';
import { fromScratch, seesInside, type Trial } from '#oracles';
import type { Divergence } from './report.js';
import { isFault } from './timeline-faults.js';
import { loggedSteps, stepsOf } from './timeline-steps.js';
import type { TimelineRow, TimelineStep, TrialTimeline } from './timeline-types.js';

/** Lining two sides up takes time in the square of this. */
const MOST_STEPS = 300;
/** A timeline keeps so many rows before and from the parting, and at the end. */
const ROWS_BEFORE = 14;
const ROWS_FROM = 24;
const LAST_ROWS = 20;
const FIRST_LOGGED_EVENTS = 5;
/** A loop or a retry is plain once it has been seen this often. */
const MOST_REPEATS = 2;
/** Both sides have the same events, so no run of other steps may pull two of them apart. */
const EVENT_WEIGHT = MOST_STEPS;

/** `trial` is a finished run of the reproduction. Only a `history-dependent` one costs another run. */
export async function timelineOf(
  trial: Trial,
  divergence: Pick<Divergence, 'kind' | 'cause' | 'changes'>,
): Promise<TrialTimeline> {
  const showsLists = trial.choices.some(({ perturbation }) => perturbation === 'list-order');
  const stepsIn = ({ seen, choices }: Trial): TimelineStep[] =>
    shortened(withoutRepeats(stepsOf({ seen, choices, seesReconciles: seesInside(trial), showsLists, divergence })));
  const steps = stepsIn(trial);
  if (trial.choices.length > 0) {
    const rows = linedUp(stepsIn(await trial.baseline()), steps);
    return bounded({ reference: 'baseline', rows, parting: partingOf(rows) });
  }
  // Pods that keep an old value differ from scratch in no object.
  const differsFromScratch = divergence.kind === 'history-dependent' && divergence.cause !== 'not-restarted';
  if (!differsFromScratch) return bounded({ rows: steps.map((step) => ({ trial: step })) });
  const scratch = await trial.once(fromScratch);
  return bounded({ reference: 'scratch', rows: besideLastEvent(stepsIn(scratch.trial), steps) });
}

/** Of what a log shows by itself: the first few events that show it, and the last. */
export function timelineOfLog(
  events: readonly HistoryEvent[],
  { changes }: Pick<Divergence, 'changes'>,
): TrialTimeline {
  const count = events.length - FIRST_LOGGED_EVENTS - 1;
  const steps: TimelineStep[] =
    count > 1
      ? [
          ...loggedSteps(events.slice(0, FIRST_LOGGED_EVENTS), changes),
          { type: 'omitted', count },
          ...loggedSteps(events.slice(-1), changes),
        ]
      : loggedSteps(events, changes);
  return { rows: steps.map((step) => ({ trial: step })) };
}

/** What a step does, without the values that it does it with. */
function shapeOf(step: TimelineStep): string {
  // A manifest creates an object on one side, and updates it on the other.
  if (step.type === 'event') return `event ${step.sequence}`;
  return JSON.stringify([
    step.type,
    'object' in step && step.object,
    'action' in step && step.action,
    'verb' in step && step.verb,
    'kind' in step && step.kind,
  ]);
}

/** Other fields hold times and random values, which differ between any two runs of a program. */
function contentOf(step: TimelineStep): string {
  return JSON.stringify([
    shapeOf(step),
    'fields' in step && step.type !== 'event' && (step.fields ?? []).filter(({ isAtIssue }) => isAtIssue),
    'names' in step && step.names,
    'isEarly' in step && step.isEarly === true,
  ]);
}

/** A turn is a reconcile or a watch with its calls. Where neither can be seen, each request is one. */
function turnsOf(steps: readonly TimelineStep[]): TimelineStep[][] {
  const turns: TimelineStep[][] = [];
  let open: TimelineStep[] | undefined;
  for (const step of steps) {
    const opens = step.type === 'reconcile' || step.type === 'watch';
    if (opens || step.type === 'event' || step.type === 'restart') open = undefined;
    const turn = open ?? [];
    if (turn !== open) turns.push(turn);
    turn.push(step);
    if (opens) open = turn;
  }
  return turns;
}

function withoutRepeats(steps: readonly TimelineStep[]): TimelineStep[] {
  const kept: TimelineStep[] = [];
  const counts = new Map<string, number>();
  for (const turn of turnsOf(steps)) {
    if (turn.some((step) => step.type === 'event' || step.type === 'restart')) counts.clear();
    const shape = turn.map(shapeOf).join();
    const count = (counts.get(shape) ?? 0) + 1;
    counts.set(shape, count);
    const last = kept.at(-1);
    if (count <= MOST_REPEATS) kept.push(...turn);
    else if (last?.type === 'repeats') last.count += turn.length;
    else kept.push({ type: 'repeats', count: turn.length });
  }
  return kept;
}

/** Shrinking drops what comes after the harm, so the end is what tells. */
function shortened(steps: TimelineStep[]): TimelineStep[] {
  const count = steps.length - MOST_STEPS;
  return count > 0 ? [{ type: 'omitted', count }, ...steps.slice(count)] : steps;
}

/** The heaviest common subsequence by shape, with each pair as early as it can be. */
function linedUp(reference: readonly TimelineStep[], trial: readonly TimelineStep[]): TimelineRow[] {
  const [left, right] = [reference.map(shapeOf), trial.map(shapeOf)];
  const width = right.length + 1;
  const weights = new Int32Array((left.length + 1) * width);
  const weightFrom = (i: number, j: number): number => weights[i * width + j] ?? 0;
  const weightIfPaired = (i: number, j: number): number =>
    left[i] === right[j] ? weightFrom(i + 1, j + 1) + (trial[j]?.type === 'event' ? EVENT_WEIGHT : 1) : -1;
  for (let i = left.length - 1; i >= 0; i--)
    for (let j = right.length - 1; j >= 0; j--)
      weights[i * width + j] = Math.max(weightIfPaired(i, j), weightFrom(i + 1, j), weightFrom(i, j + 1));

  const rows: TimelineRow[] = [];
  let [i, j] = [0, 0];
  while (i < left.length || j < right.length) {
    const [own, other] = [trial[j], reference[i]];
    const skipsReference = other !== undefined && weightFrom(i + 1, j) === weightFrom(i, j);
    const skipsTrial = own !== undefined && weightFrom(i, j + 1) === weightFrom(i, j);
    let row: TimelineRow;
    if (own && other && weightIfPaired(i, j) === weightFrom(i, j))
      row = { reference: other, trial: own, differs: contentOf(own) !== contentOf(other) || undefined };
    else row = { reference: skipsReference ? other : undefined, trial: skipsTrial ? own : undefined, differs: true };
    rows.push(row);
    if (row.reference) i++;
    if (row.trial) j++;
  }
  return rows;
}

/** Two runs of a program differ by chance too, so what differs before the last event ahead of the fault does not count. */
function partingOf(rows: readonly TimelineRow[]): number | undefined {
  const fault = rows.findIndex(({ trial }) => isFault(trial));
  const from = rows.slice(0, Math.max(0, fault)).findLastIndex(({ trial }) => trial?.type === 'event');
  const parting = rows.findIndex(({ differs }, index) => differs && index > from);
  return parting < 0 ? undefined : parting;
}

/** A run from scratch has no history: it starts with the inputs that the last event left. */
function besideLastEvent(scratch: readonly TimelineStep[], trial: readonly TimelineStep[]): TimelineRow[] {
  const last = trial.findLastIndex(({ type }) => type === 'event');
  const inputs = scratch.filter(({ type }) => type === 'exists').length;
  const offset = Math.max(0, last + 1 - inputs);
  return Array.from({ length: Math.max(trial.length, offset + scratch.length) }, (_, index) => ({
    reference: scratch[index - offset],
    trial: trial[index],
  }));
}

function bounded(timeline: TrialTimeline): TrialTimeline {
  const { rows, parting } = timeline;
  if (rows.length <= ROWS_BEFORE + ROWS_FROM + LAST_ROWS) return timeline;
  const focus = parting ?? ROWS_BEFORE;
  const kept: TimelineRow[] = [];
  let keptParting: number | undefined;
  let gap: { type: 'omitted'; count: number } | undefined;
  for (const [index, row] of rows.entries()) {
    const isNear = index >= focus - ROWS_BEFORE && index < focus + ROWS_FROM;
    if (index === parting) keptParting = kept.length;
    if (isNear || index >= rows.length - LAST_ROWS || (row.trial?.type !== 'stale-read' && isFault(row.trial))) {
      kept.push(row);
      gap = undefined;
      continue;
    }
    if (!gap) {
      gap = { type: 'omitted', count: 0 };
      kept.push({ reference: timeline.reference && gap, trial: gap });
    }
    gap.count += row.trial?.type === 'omitted' ? row.trial.count : 1;
  }
  return { ...timeline, rows: kept, parting: keptParting };
}
