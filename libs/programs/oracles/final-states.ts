import type { Cluster } from '#cluster';
import type { HistoryEvent } from '#events';
import { diff, formatRef, groupKind, isWithin, refId } from '#kube';
import { enumerate, FieldSet, Noise } from '#oracles';
import { isBlocked, landEvent, perturbationsOf } from '#replay';
import type { Choice } from '#runtime';
import type { RunContext } from '../context.js';
import { sideBySide } from '../side-by-side.js';
import { startingState } from '../simulated-world.js';
import { runFrom, runTrial, stepsOf, type Case, type Trial, type TrialOptions } from '../trial.js';
import { isReordering, mismatchesOf, type Mismatch } from './differences.js';
import type { RestartProber } from './restart-probe.js';
import { stuckDeletions } from './stuck-deletion.js';
import { Subjects } from './subjects.js';
import { distinctRefs, groupBy, type Account, type Suspect } from './suspect.js';

/** Pairs of runs that must all differ. A coin that the program tosses survives them less than once in a hundred. */
const SAMPLES = 4;
const PATIENTLY = { patient: true };
/** Where programs keep records of the past on purpose: revisions, counters, reasons. */
const RECORD_OF_THE_PAST = /^(status\b|metadata\.annotations\b)|(generation|revision)\W*$/i;
/** These cannot be updated, and owners such as a ReplicaSet leave them as they were made. */
const MADE_ONCE = new Set(['Pod', 'Job.batch']);

/** A trial's final state, once a restart has made up for what was missed. */
export interface Outcome {
  trial: Trial;
  state: Cluster;
  written: Set<string>;
}

type RunOptions = TrialOptions & { context?: RunContext };
type Sampler = (context: RunContext) => Promise<Outcome | undefined>;

/** Where someone else edited or deleted a child, the two raced, and either result is right. */
function isContested({ ref, change }: Mismatch, { steps, traffic }: Trial): boolean {
  const id = refId(ref);
  if (!traffic.writes.some((write) => write.change.id === id && !write.change.before)) return false;
  return steps.some(
    (event) =>
      refId(event.ref) === id &&
      (event.action !== 'update' ||
        (change.path !== '' &&
          diff(event.before, event.after).some(
            ({ path }) => isWithin(path, change.path) || isWithin(change.path, path),
          ))),
  );
}

export function mismatchesBetween(expected: Outcome, actual: Outcome): Mismatch[] {
  const mismatches = mismatchesOf(expected.state, actual.state, new Set([...expected.written, ...actual.written]));
  return mismatches.filter(
    (mismatch) => !isContested(mismatch, actual.trial) && !isContested(mismatch, expected.trial),
  );
}

/** Compares where the program ends up: with and without its history, and with and without perturbations. */
export class FinalStates {
  readonly #random = new FieldSet();
  readonly #historical = new FieldSet();

  constructor(
    private readonly context: RunContext,
    private readonly prober: RestartProber,
  ) {}

  /** Undefined if the program is failing, stuck or looping, since then there is no final state to speak of. */
  async outcomeOf(trial: Trial): Promise<Outcome | undefined> {
    if (trial.ending !== 'rest') return undefined;
    const { run } = await this.prober.probe(trial.final.state);
    if (run.ending !== 'rest' || run.traffic.refusals.some(({ error }) => error.code !== 409 && error.code !== 404))
      return undefined;
    if (stuckDeletions(trial, run.final.state).length > 0) return undefined;
    return {
      trial,
      state: run.final.state,
      written: new Set([...trial.traffic.writtenIds(), ...run.traffic.writtenIds()]),
    };
  }

  async historySuspects(calm: Outcome, events: HistoryEvent[]): Promise<Suspect[]> {
    const scratch = await this.#fromScratch(events);
    if (!scratch) return [];
    const all = mismatchesBetween(scratch, calm);
    for (const mismatch of all) this.#historical.add(mismatch);
    const suspicious = all.filter((mismatch) => !isKeptOnPurpose(mismatch, calm.state) && !isReordering(mismatch));
    const firm = await this.#firm(
      suspicious,
      [scratch, (context) => this.#fromScratch(events, [], { context })],
      [calm, (context) => this.#run({ events, choices: [] }, { context })],
    );
    // A program may rightly leave things as they are when an input goes away.
    const { steps, traffic } = calm.trial;
    const lostInput = steps.some(
      ({ action, ref }) => action === 'delete' && traffic.touched.has(groupKind(ref)) && !calm.state.get(ref, ref),
    );
    const isFirstCome = await this.#isFirstCome(firm, events);
    return this.#suspects(
      firm,
      calm,
      { events, choices: [] },
      ({ events: fewer }) => this.#fromScratch(fewer, [], PATIENTLY),
      (subjects, what) => ({
        kind: 'history-dependent',
        cause: 'history',
        severity: lostInput || isFirstCome ? 'warning' : 'error',
        summary: `After this history, ${subjects} ends up unlike what the program builds from the final inputs alone: ${what} differs.`,
      }),
    );
  }

  async perturbationSuspects(calm: Outcome, perturbed: Outcome, source: Case): Promise<Suspect[]> {
    const suspicious = mismatchesBetween(calm, perturbed).filter(
      (mismatch) =>
        !this.#historical.overlaps(mismatch) && !(mismatch.path !== '' && isKeptOnPurpose(mismatch, perturbed.state)),
    );
    const runCalm = ({ events }: Case): Promise<Outcome | undefined> => this.#run({ events, choices: [] }, PATIENTLY);
    const firm = await this.#firm(
      suspicious,
      [calm, (context) => this.#run({ ...source, choices: [] }, { context })],
      [perturbed, (context) => this.#run(source, { context })],
    );
    const isFirstCome = await this.#isFirstCome(firm, source.events);
    return this.#suspects(firm, perturbed, source, runCalm, (subjects, what, { choices }) => {
      const needs = perturbationsOf(choices);
      const isOrder = needs.includes('list-order');
      return {
        kind: isOrder ? 'order-dependent' : 'fault-dependent',
        cause: isOrder ? 'list-order' : 'fault',
        severity: isFirstCome && !isOrder ? 'warning' : 'error',
        summary: `Under ${enumerate(needs)}, ${subjects} ends up unlike in a calm run, even after a restart: ${what} differs.`,
      };
    });
  }

  /** What is handed out first come, first served has no one right value, even from scratch. */
  async #isFirstCome(mismatches: Mismatch[], events: HistoryEvent[]): Promise<boolean> {
    if (mismatches.length === 0) return false;
    const reversed: Choice = { perturbation: 'list-order', order: 'reversed', value: 0 };
    const [one, other] = await sideBySide(this.context, [[], [reversed]], (choices) =>
      this.#fromScratch(events, choices),
    );
    const shapeOf = ({ ref, path }: Mismatch): string => `${ref.kind} ${path.replace(/\[[^\]]*\]/g, '')}`;
    const shapes = new Set(one && other ? mismatchesBetween(one, other).map(shapeOf) : []);
    return mismatches.every((mismatch) => shapes.has(shapeOf(mismatch)));
  }

  async #run(source: Case, { context = this.context, ...options }: RunOptions = {}): Promise<Outcome | undefined> {
    return this.outcomeOf(await runTrial(context, source, options));
  }

  /** Lands everything before the program starts, but for what others did to objects that it has yet to make. */
  async #fromScratch(
    events: HistoryEvent[],
    choices: Choice[] = [],
    { context = this.context, ...options }: RunOptions = {},
  ): Promise<Outcome | undefined> {
    const { initial, steps } = stepsOf(events);
    const state = startingState(context, initial, steps);
    const deferred: HistoryEvent[] = [];
    for (const event of steps) {
      if (event.action === 'update' && isBlocked(state, event)) deferred.push(event);
      else landEvent(state, event);
    }
    const together = deferred.map(({ sequence }) => ({ perturbation: 'timing' as const, after: sequence, tick: 0 }));
    return this.outcomeOf(await runFrom(context, state, deferred, [...choices, ...together], options));
  }

  /** The mismatches that come back in every rerun, less those that vary on both sides. */
  async #firm(mismatches: Mismatch[], ...sides: [[Outcome, Sampler], [Outcome, Sampler]]): Promise<Mismatch[]> {
    let left = mismatches.filter((mismatch) => !this.#random.covers(mismatch));
    const noises = [new Noise(), new Noise()] as const;
    for (let sample = 1; sample < SAMPLES && left.length > 0; sample++) {
      // Another seed gives other UIDs, addresses and resource versions, so what is made from them shows as noise.
      const context = { ...this.context, seed: this.context.seed + sample };
      const [expected, actual] = await sideBySide(context, sides, ([, rerun]) => rerun(context));
      if (!expected || !actual) return [];
      noises[0].learn(mismatchesBetween(sides[0][0], expected));
      noises[1].learn(mismatchesBetween(sides[1][0], actual));
      const again = new FieldSet(mismatchesBetween(expected, actual));
      for (const mismatch of left)
        if (noises[0].varies(mismatch, mismatch.before) && noises[1].varies(mismatch, mismatch.after))
          this.#random.add(mismatch);
      left = left.filter((mismatch) => again.overlaps(mismatch) && !this.#random.covers(mismatch));
    }
    return left;
  }

  #suspects(
    mismatches: Mismatch[],
    actual: Outcome,
    source: Case,
    runExpected: (candidate: Case) => Promise<Outcome | undefined>,
    judge: (subjects: string, what: string, needed: Case) => Pick<Account, 'kind' | 'cause' | 'severity' | 'summary'>,
  ): Suspect[] {
    if (mismatches.length === 0) return [];
    const subjectOf = new Subjects(actual.trial);
    return groupBy(mismatches, ({ ref }) => groupKind(subjectOf.of(ref))).map((group) => {
      const subjects = distinctRefs(group.map(({ ref }) => subjectOf.of(ref)));
      const { ref, change } = group[0]!;
      const accountOf = (needed: Case): Account => ({
        ...judge(
          enumerate(subjects.map(formatRef)),
          change.path ? `${change.path} of ${formatRef(ref)}` : `whether ${formatRef(ref)} exists`,
          needed,
        ),
        subjects,
        subjectKind: groupKind(subjects[0]!),
        trigger: actual.trial.steps.findLast((event) => refId(event.ref) === refId(subjects[0]!)),
        changes: group.map((mismatch) => mismatch.change),
        trace: actual.trial.traffic.trace,
      });
      const fields = new FieldSet(group);
      return {
        key: ['final-state', source.choices.length > 0, groupKind(subjects[0]!)].join(),
        account: accountOf(source),
        case: source,
        shows: async (candidate) => {
          const [expected, found] = [await runExpected(candidate), await this.#run(candidate, PATIENTLY)];
          return (
            !!expected && !!found && mismatchesBetween(expected, found).some((mismatch) => fields.overlaps(mismatch))
          );
        },
        explain: async (confirmed) => accountOf(confirmed),
      };
    });
  }
}

/** Old revisions and the like: notes in a status, children that a living owner keeps, and claims that hold data. */
function isKeptOnPurpose({ path, ref }: Mismatch, state: Cluster): boolean {
  if (groupKind(ref) === 'ControllerRevision.apps') return true;
  const kept = state.get(ref, ref);
  if (MADE_ONCE.has(groupKind(ref)) && (path !== '' || !kept)) return true;
  if (path !== '') return RECORD_OF_THE_PAST.test(path);
  return !!kept && (groupKind(ref) === 'PersistentVolumeClaim' || (kept.metadata.ownerReferences ?? []).length > 0);
}
