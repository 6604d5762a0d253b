import { InputError } from '#limits';
import { groupBy, type Acceptance } from '#trial';
import type { Progress, ReplayOptions, RunControl } from '../options.js';
import type { Coverage, Divergence, Fidelity, Reproduction } from '../report.js';
import type { Scope } from '../scope.js';
import type {
  Executor,
  Hit,
  Outcome,
  ReplayJob,
  Scene,
  Scenes,
  Survey,
  TaskName,
  Tasks,
  TaskValue,
  TrialBatch,
} from '../workers/tasks.js';
import { Findings } from './findings.js';
import { mergeHits } from './hits.js';
import { WHAT_IF_FILE } from './what-if.js';

const BATCH_MS = 400;
const MOST_BATCHES = 2000;
const PROGRESS_STEPS = 100;
const WHAT_IF_TRIALS = 4;
/** Each ending replays the whole log, so a larger log gets fewer of them. */
const WHAT_IF_EVENTS = 40_000;
const FEWEST_ENDINGS = 12;
const MOST_ENDINGS = 200;
/** Trials that take less than this in all are over before another thread has loaded the job. */
const BRIEF_MS = 1500;

/** The reconciler reached a part of the log that was not loaded, so the exploration must start again. */
export class ScopeWidened extends Error {}
class Stopped extends Error {}

/** One pass over a job: the baseline, the perturbed trials, and then each divergence explained and shrunk. */
export class Exploration {
  survey: Survey | undefined;
  fidelity: Fidelity | undefined;
  faults: Coverage['faults'] = {};
  slices: Coverage['slices'];
  /** False if a reconciler that should repeat itself does not. */
  repeats = true;
  trials = 1;
  trialsMs = 0;
  readonly divergences: Divergence[] = [];
  readonly readKinds = new Set<string>();
  readonly warnings = new Set<string>();
  readonly doubts = new Map<string, string>();
  readonly notChecked = new Map<string, string>();
  readonly flaky = new Map<string, string>();
  readonly accepted = new Map<string, Acceptance>();
  readonly matched = new Set<number>();
  private hits: Hit[] = [];
  private readonly findings: Findings;
  /** Set where a second thread would cost more than it saves. */
  private usesOneThread = false;

  constructor(
    readonly job: ReplayJob,
    private readonly executor: Executor,
    private readonly control: RunControl,
    private readonly scope?: Scope,
  ) {
    this.findings = new Findings(job, executor);
  }

  async explore(options: ReplayOptions): Promise<void> {
    await this.untilStopped(() => this.runTrials(options));
    await this.explainHits();
  }

  /** Runs the one trial that a reproduction holds. */
  async reproduce(reproduction: Reproduction): Promise<void> {
    await this.untilStopped(async () => {
      this.divergences.push(...(await this.task('reproduce', reproduction)));
      this.survey = await this.task('survey');
    });
    const whatIf = reproduction.events.some(({ file }) => file === WHAT_IF_FILE);
    for (const divergence of this.divergences) divergence.whatIf = whatIf;
  }

  private async untilStopped(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (!(error instanceof Stopped)) throw error;
      this.warnings.add('The replay stopped at a call that never returned, so later trials were not run.');
    }
  }

  private async runTrials({ trials, drift, whatIf }: ReplayOptions): Promise<void> {
    const survey = await this.task('survey');
    this.survey = survey;
    if (this.scope?.follow(survey, this.job)) throw new ScopeWidened();
    // A reconciler that has nothing to do, or keeps exiting, would do the same in every trial.
    const hasRun = survey.reconciles !== 0 && survey.ending === 'idle';
    const total = hasRun && this.job.perturbations.length > 0 ? (trials ?? survey.defaultTrials) : 1;
    this.report('exploring', 0, total);
    // All that needs the whole history comes first, while one thread alone holds its baseline.
    this.hits = await this.task('trials', { from: 0, to: 1 });
    await this.findings.note(this.hits);
    this.report('exploring', 1, total);
    this.fidelity = await this.task('fidelity');
    const scenes = await this.task('scenes', total);
    const { main, slices } = scenes;
    this.slices = slices;
    if (hasRun && survey.abilities.includes('deterministic'))
      this.repeats = await this.task('isDeterministic', main[0]?.places);
    await this.perturb(survey, main, total);
    if (this.job.perturbations.length > 0) this.faults = await this.task('faultsTried', main);
    if (hasRun) await this.judgeHiddenStates(scenes);
    if (drift) this.hits.push(...(await this.task('drift')));
    if (whatIf && hasRun) await this.whatIf(survey);
  }

  private async judgeHiddenStates({ cuts, cutsLeftOut, passing, passingLeftOut }: Scenes): Promise<void> {
    await this.addNews(cuts, (scene) => this.executor.run(this.job, 'cut', scene));
    await this.addNews(passing, (places) => this.executor.run(this.job, 'passingState', places));
    const note = (event: string, judged: number, leftOut: number): string =>
      `The state before ${event} was judged at ${judged} of ${judged + leftOut} places. Reach the others with --to.`;
    if (cutsLeftOut > 0) this.notChecked.set('deleted objects', note('a deletion', cuts.length, cutsLeftOut));
    if (passingLeftOut > 0)
      this.notChecked.set('passing states', note('a field is edited again', passing.length, passingLeftOut));
  }

  private async perturb({ elapsedMs, parallel, abilities }: Survey, scenes: Scene[], total: number): Promise<void> {
    const startedMs = performance.now();
    // Only the thread that ran a trial that does not repeat can explain it, and only this machine has a program's files.
    const isPortable = abilities.includes('deterministic') && !this.job.modules.some(({ program }) => program);
    const distribute = isPortable ? this.control.distribute : undefined;
    const share = (scenes[0]?.places?.length ?? Infinity) / this.job.scenario.events.length;
    const trialMs = elapsedMs * Math.min(1, share);
    this.usesOneThread = share < 1 && total * trialMs < BRIEF_MS;
    // The baseline ran cold, and so overstates the cost of the rest several times over.
    const affordable = Math.ceil((10 * BATCH_MS) / Math.max(trialMs, 1));
    const size = Math.max(
      2 * parallel - 1,
      Math.ceil(total / MOST_BATCHES),
      // A long replay runs hot, and its threads would idle between short batches.
      Math.min(10 * affordable, Math.floor(total / PROGRESS_STEPS)),
      Math.min(affordable, distribute ? Math.ceil(total / 8) : total),
    );
    const batches: TrialBatch[] = [];
    for (const { places, trials } of scenes)
      for (let from = 1; from < trials; from += size) batches.push({ from, to: Math.min(trials, from + size), places });
    const results =
      distribute && batches.length > 0
        ? settled(distribute(this.job, batches))
        : this.inOrder(batches, (batch) => this.executor.run(this.job, 'trials', batch));
    const hits: Hit[] = [];
    let done = 1;
    const sizes = batches.map(({ from, to }) => to - from);
    for await (const result of results) {
      const found = this.absorb(result);
      hits.push(...found);
      await this.findings.note(found);
      done += sizes.shift()!;
      this.report('exploring', done, total);
    }
    // Only a whole pass counts, or what is reported would depend on how the trials were split.
    this.hits = mergeHits([...this.hits, ...hits]);
    this.trials = total;
    this.trialsMs = performance.now() - startedMs;
  }

  private async whatIf({ parallel, abilities }: Survey): Promise<void> {
    const isQuick = abilities.includes('fork');
    const affordable = isQuick ? Math.floor(WHAT_IF_EVENTS / this.job.scenario.events.length) : 0;
    const most = Math.max(FEWEST_ENDINGS, Math.min(MOST_ENDINGS, affordable));
    const endings = await this.task('endings', most + 1);
    if (endings.length > most)
      this.notChecked.set(
        'what-if',
        `Only ${most} endings were tried, some of each kind. Narrow the replay with --namespace to reach the other objects.`,
      );
    const trials = isQuick ? Math.min(this.trials, WHAT_IF_TRIALS) : 1;
    const groups = groupBy(endings.slice(0, most), (ending) => Math.floor(endings.indexOf(ending) / parallel));
    await this.addNews(groups, (group) => this.executor.run(this.job, 'whatIf', group, trials));
  }

  /** Keeps what other histories show and the log's own trials did not. */
  private async addNews<Item>(items: readonly Item[], run: (item: Item) => Promise<Outcome<Hit[]>>): Promise<void> {
    const hits: Hit[] = [];
    for await (const result of this.inOrder(items, run)) hits.push(...this.absorb(result));
    const isNew = (hit: Hit): boolean =>
      !this.hits.some(({ id, severity }) => id === hit.id && (severity === 'error' || hit.severity === 'warning'));
    const news = mergeHits(hits).filter(isNew);
    await this.findings.note(news);
    this.hits = [
      ...this.hits.filter(({ id }) => !news.some((hit) => hit.id === id)),
      ...news.map((hit) => ({ ...hit, trials: Math.min(hit.trials, this.trials) })),
    ];
  }

  private async explainHits(): Promise<void> {
    const wholes = this.hits.filter(({ part }) => part === undefined);
    const total = wholes.length;
    let done = 0;
    if (total > 0) this.report('shrinking', done, total);
    for await (const divergence of this.inOrder(wholes, (hit) => this.findings.finish(hit, this.hits))) {
      if (divergence) this.divergences.push(divergence);
      else
        this.doubts.set(
          'unrepeatable',
          'A trial diverged once and not when it was run again, so it is not reported. Look for state or randomness outside ctx.',
        );
      done++;
      this.report('shrinking', done, total);
    }
  }

  private report(phase: Progress['phase'], done: number, total: number): void {
    this.control.onProgress?.({ phase, done, total, divergences: this.findings.soFar });
  }

  private async task<N extends TaskName>(name: N, ...args: Parameters<Tasks[N]>): Promise<TaskValue<N>> {
    return this.absorb(await this.executor.run(this.job, name, ...args));
  }

  private absorb<T>(outcome: Outcome<T>): T {
    this.control.signal?.throwIfAborted();
    // A program may also have ended for want of an object, such as its configuration, of a kind that is not loaded yet.
    if (this.scope?.widen(outcome.kinds.map(([kind]) => kind))) throw new ScopeWidened();
    if (outcome.refusal) throw new InputError(outcome.refusal);
    for (const [kind, isRead] of outcome.kinds) if (isRead) this.readKinds.add(kind);
    for (const warning of outcome.warnings) this.warnings.add(warning);
    for (const name of ['doubts', 'notChecked', 'flaky'] as const)
      for (const [topic, text] of outcome[name]) if (!this[name].has(topic)) this[name].set(topic, text);
    for (const [name, acceptance] of outcome.accepted ?? []) this.accepted.set(name, acceptance);
    for (const place of outcome.matched ?? []) this.matched.add(place);
    if (!outcome.fatal) return outcome.value as T;
    this.divergences.push(outcome.fatal);
    throw new Stopped();
  }

  /** Keeps every thread busy, and gives the results in the order of the items. */
  private async *inOrder<I, R>(items: readonly I[], start: (item: I) => Promise<R>): AsyncGenerator<R> {
    const ahead = this.executor.threads === 1 || this.usesOneThread ? 1 : 2 * this.executor.threads;
    const running: Promise<R>[] = [];
    for (const item of items) {
      running.push(...settled([start(item)]));
      if (running.length >= ahead) yield await running.shift()!;
    }
    for (const result of running) yield await result;
  }
}

/** Lets results that are never awaited, because an earlier one ended the pass, fail in silence. */
function settled<T>(promises: Promise<T>[]): Promise<T>[] {
  for (const promise of promises) promise.catch(() => {});
  return promises;
}
