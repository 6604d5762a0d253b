// Puts a trial's steps on the two sides of one time axis, and picks the steps that tell the story.
import type { Divergence, DivergenceKind, StepField, TimelineRow, TimelineStep, TrialTimeline } from '#replay';
import { formatRef, isFault, PERTURBATION_TEXTS, refId, wordingOf } from '../core/shared.js';

type Found = Pick<Divergence, 'kind' | 'cause' | 'needs' | 'changes' | 'parts' | 'subjects' | 'inLog' | 'timeline'>;

const DRIFTED_FIELDS = 4;
const VALUE_CHARACTERS = 80;

/** `fault` was injected. `wrong` does the harm, and `right` is what the other run does in its place. Where
 * neither is the right one, each only `differs`. */
export type Role = 'fault' | 'wrong' | 'right' | 'differs' | 'stale';

export interface Placed {
  step: TimelineStep;
  role?: Role;
}

export interface Row {
  left?: Placed;
  right?: Placed;
  /** In place of the two sides: it concerns both. */
  across?: Placed;
  /** On the right, in place of a step: one that should be there. */
  undone?: string;
  isSame?: boolean;
  isParting?: boolean;
}

export interface Heading {
  title: string;
  note?: string;
}

export interface Layout {
  /** The sides are two runs, or else two parties to one run. */
  comparesRuns: boolean;
  headings: [Heading, Heading];
  rows: Row[];
}

const isAbout = (step: TimelineStep, ids: string[]): boolean => 'object' in step && ids.includes(refId(step.object));

/** It sets a field at issue, or makes or deletes an object that is at issue as a whole. */
function bearsOn({ changes, parts = [] }: Found, step: TimelineStep): boolean {
  if (step.type !== 'write') return false;
  // The fields of every part are at issue, but the trial shows only the first.
  const part = parts.length > 1 ? parts[0] : undefined;
  if (part && part.kind !== step.object.kind) return false;
  const isOfPart = (path: string): boolean => !part || path.startsWith(part.path) || part.path.startsWith(path);
  if (step.fields?.some(({ path, isAtIssue }) => isAtIssue && isOfPart(path))) return true;
  const wholes = changes.filter(({ path }) => !path).map(({ object }) => refId(object));
  return step.action !== 'update' && isAbout(step, wholes);
}

/** It deletes an object, or removes a field at issue. */
function takesAway(step: TimelineStep): boolean {
  if (step.type !== 'write') return false;
  return step.action === 'delete' || !!step.fields?.some(({ isAtIssue, value }) => isAtIssue && value === undefined);
}

type StepPicker = (steps: TimelineStep[], found: Found) => (TimelineStep | undefined)[];

const firstFailure: StepPicker = (steps) => [steps.find(({ type }) => type === 'failure' || type === 'exit')];
const lastBearing: StepPicker = (steps, found) => [steps.findLast((step) => bearsOn(found, step))];

/** The steps that do the harm. Where that is something left undone, there is none. */
const CULPRITS: Partial<Record<DivergenceKind, StepPicker>> = {
  crash: firstFailure,
  failing: firstFailure,
  'rejected-write': (steps) => [steps.find((step) => step.type === 'refusal' && !step.isInjected)],
  'lost-status': (steps) => [steps.find(({ type }) => type === 'status-dropped')],
  destructive: (steps, found) => lastBearing(found.cause === 'redrawn' ? steps : steps.filter(takesAway), found),
  invariant: (steps, { subjects }) =>
    subjects.map((subject) => steps.findLast((step) => step.type === 'write' && isAbout(step, [refId(subject)]))),
  'hot-loop': (steps, found) => steps.filter((step) => bearsOn(found, step)).slice(-2),
  'lost-update': lastBearing,
  'order-dependent': lastBearing,
  'fault-dependent': lastBearing,
  collision: lastBearing,
};

/** What a run by itself leaves undone, where there is no other run to show it. */
function undoneIn({ kind, cause, inLog }: Found): string | undefined {
  if (kind === 'stuck-deletion') return inLog ? 'It is still there' : 'The finalizer is never removed';
  if (kind === 'history-dependent' && cause === 'not-restarted') return 'The Pods are not restarted';
  if (kind !== 'missed-reconcile') return undefined;
  return cause === 'no-requeue' ? 'No timer is set, so nothing wakes it again' : 'The stale keys are not reconciled';
}

function placed(step: TimelineStep | undefined, marked: ReturnType<StepPicker>, role: Role): Placed | undefined {
  return step && { step, role: isFault(step) ? 'fault' : marked.includes(step) ? role : undefined };
}

function isAlike({ reference, trial }: TimelineRow): boolean {
  return JSON.stringify(reference) === JSON.stringify(trial);
}

function runsLayout(found: Found, { reference, rows, parting }: TrialTimeline): Layout {
  const { neutral } = wordingOf(found);
  const differing = rows.filter((row) => !isAlike(row));
  const wrong =
    CULPRITS[found.kind]?.(
      differing.flatMap(({ trial }) => trial ?? []),
      found,
    ) ?? [];
  const right = lastBearing(
    differing.flatMap(({ reference }) => reference ?? []),
    found,
  );
  const headings: Layout['headings'] =
    reference === 'scratch'
      ? [
          { title: 'From scratch', note: 'Only the final inputs' },
          { title: 'After this history', note: 'The events one by one' },
        ]
      : [
          { title: 'Baseline', note: 'Nothing is disturbed' },
          { title: 'Failing trial', note: found.needs.map((need) => PERTURBATION_TEXTS[need]).join('. ') },
        ];
  const rowOf = (row: TimelineRow, index: number): Row => {
    const [isSame, isParting] = [isAlike(row), index === parting];
    const [left, own] = [
      placed(row.reference, right, neutral ? 'differs' : 'right'),
      placed(row.trial, wrong, neutral ? 'differs' : 'wrong'),
    ];
    if (isSame && (own?.step.type === 'event' || own?.step.type === 'omitted'))
      return { across: own, isSame, isParting };
    if (isParting && own?.step.type === 'list' && left?.step.type === 'list') own.role = 'fault';
    const undone = left?.role === 'right' && !own ? 'This does not happen' : undefined;
    return { left, right: own, undone, isSame, isParting };
  };
  return { comparesRuns: true, headings, rows: rows.map(rowOf) };
}

/** Who takes each step: the key that is being reconciled, or in a log, the actor. */
function partiesOf({ inLog }: Found, steps: TimelineStep[]): (string | undefined)[] {
  let key: string | undefined;
  return steps.map((step) => {
    if (inLog) return step.type === 'event' ? step.actor : undefined;
    if (step.type === 'reconcile') key = formatRef(step.object);
    else if (['event', 'repeats', 'omitted'].includes(step.type)) key = undefined;
    return key;
  });
}

function partiesLayout(found: Found, { rows }: TrialTimeline): Layout {
  const steps = rows.flatMap(({ trial }) => trial ?? []);
  const wrong = CULPRITS[found.kind]?.(steps, found) ?? [];
  const parties = partiesOf(found, steps);
  const [first, second, ...others] = new Set(parties.flatMap((party) => party ?? []));
  const isDuel = (found.kind === 'collision' || found.kind === 'hot-loop') && first && second && others.length === 0;
  const sideOf = (step: TimelineStep, index: number): keyof Row => {
    if (step.type === 'repeats' || step.type === 'omitted') return 'across';
    if (isDuel) return parties[index] === undefined ? 'across' : parties[index] === first ? 'left' : 'right';
    if (found.inLog) return step.type === 'event' ? 'left' : 'right';
    return ['event', 'exists', 'kubernetes'].includes(step.type) ? 'left' : 'right';
  };
  const titles = isDuel
    ? [first, second]
    : found.inLog
      ? ['In the log', 'The API server']
      : ['The cluster', 'The reconciler'];
  const undone = undoneIn(found);
  const told = steps.map((step, index): Row => ({ [sideOf(step, index)]: placed(step, wrong, 'wrong') }));
  return {
    comparesRuns: false,
    headings: titles.map((title) => ({ title })) as Layout['headings'],
    rows: undone ? [...told, { undone }] : told,
  };
}

/** Drift has no trial: it is the state as recorded, and what one reconcile would write to it. */
function driftLayout({ changes }: Found): Layout {
  const rows = changes.slice(0, DRIFTED_FIELDS).map(({ object, path, expected, actual }): Row => {
    const fields = (value: unknown): StepField[] => (path ? [{ path, value: briefly(value), isAtIssue: true }] : []);
    const isMissing = !path && briefly(actual) === undefined;
    const action = path ? 'update' : isMissing ? 'create' : 'delete';
    return {
      left: isMissing ? undefined : { step: { type: 'exists', object, fields: fields(actual) }, role: 'stale' },
      right: { step: { type: 'write', object, action, fields: fields(expected) }, role: 'right' },
    };
  });
  return { comparesRuns: false, headings: [{ title: 'As recorded' }, { title: 'What one reconcile would do' }], rows };
}

function briefly(value: unknown): string | undefined {
  if (value === null || value === undefined) return undefined;
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  return text.length > VALUE_CHARACTERS ? `${text.slice(0, VALUE_CHARACTERS)}…` : text;
}

/** Undefined if it was stored before there were timelines. */
export function layoutOf(found: Found): Layout | undefined {
  const { kind, changes, timeline } = found;
  if (kind === 'recorded-drift' && changes.length > 0) return driftLayout(found);
  if (!timeline?.rows.length) return undefined;
  return timeline.reference ? runsLayout(found, timeline) : partiesLayout(found, timeline);
}
