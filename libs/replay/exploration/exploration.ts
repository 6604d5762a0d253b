import type { ReplayOptions, RunControl } from '../options.js';
import type { Divergence, Report } from '../report.js';
import type { Scope } from '../scope.js';
import type {
  Executor,
  Hit,
  Outcome,
  ReplayJob,
  Survey,
  TaskName,
  Tasks,
  TaskValue,
  TrialBatch,
} from '../workers/tasks.js';
import { mergeHits } from './hits.js';

const DEFAULT_TRIALS = 100;
const BATCH_MS = 400;
const MOST_BATCHES = 2000;
const PROGRESS_STEPS = 100;
const WHAT_IF_TRIALS = 4;
/** Each ending replays the whole log, so a larger log gets fewer of them. */
const WHAT_IF_EVENTS = 40_000;
const [FEWEST_ENDINGS, MOST_ENDINGS] = [12, 200];

/** The reconciler reached a part of the log that was not loaded, so the exploration must start again. */
export class ScopeWidened extends Error {}
class Stopped extends Error {}

/** One pass over a job: the calm trial, the perturbed ones, and then each divergence explained and shrunk. */
export class Exploration {
  survey: Survey | undefined;
  fidelity: Report['fidelity'];
  deterministic = true;
  trials = 0;
  trialsMs = 0;
  readonly divergences: Divergence[] = [];
  readonly readKinds = new Set<string>();
  readonly warnings = new Set<string>();
  readonly doubts = new Map<string, string>();
  private hits: Hit[] = [];

  constructor(
    readonly job: ReplayJob,
    private readonly scope: Scope,
    private readonly executor: Executor,
    private readonly options: ReplayOptions,
    private readonly control: RunControl,
  ) {}

  async run(): Promise<void> {
    try {
      await this.explore();
    } catch (error) {
      if (!(error instanceof Stopped)) throw error;
      this.warnings.add('The replay stopped at a call that never returned, so later trials were not run.');
    }
    await this.explain();
  }

  private async explore(): Promise<void> {
    const { options, job } = this;
    const total = job.perturbations.length === 0 ? 1 : (options.trials ?? DEFAULT_TRIALS);
    this.control.onProgress?.({ phase: 'exploring', done: 0, total });
    this.trials = 1;
    this.survey = await this.task('survey');
    if (this.scope.widen({ kinds: [] }, this.survey.namespaces)) throw new ScopeWidened();
    if (this.survey.reconciles === 0 && !options.drift)
      return void (this.hits = await this.task('trials', { from: 0, to: 1 }));
    this.deterministic = await this.task('isDeterministic');
    this.hits = await this.task('trials', { from: 0, to: 1 });
    await this.perturb(total);
    this.fidelity = await this.task('fidelity');
    if (options.drift) this.hits.push(...(await this.task('drift')));
    if (options.whatIf) await this.whatIf();
  }

  private async perturb(total: number): Promise<void> {
    const startedMs = performance.now();
    const { distribute, onProgress } = this.control;
    // The calm trial ran cold, and so overstates the cost of the rest several times over.
    const affordable = Math.ceil((10 * BATCH_MS) / Math.max(this.survey!.elapsedMs, 1));
    const size = Math.max(
      Math.ceil(total / MOST_BATCHES),
      // A long replay runs hot, and its threads would idle between short batches.
      Math.min(10 * affordable, Math.floor(total / PROGRESS_STEPS)),
      Math.min(affordable, distribute ? Math.ceil(total / 8) : total),
    );
    const batches: TrialBatch[] = [];
    for (let from = 1; from < total; from += size) batches.push({ from, to: Math.min(total, from + size) });
    const hits: Hit[] = [];
    const results = distribute
      ? settled(distribute(this.job, batches))
      : this.inOrder(batches, (batch) => this.executor.run(this.job, 'trials', batch));
    let index = 0;
    for await (const result of results) {
      hits.push(...this.absorb(result));
      onProgress?.({ phase: 'exploring', done: batches[index++]!.to, total });
    }
    // Only a whole pass counts, or what is reported would depend on how the trials were split.
    this.hits = mergeHits([...this.hits, ...hits]);
    this.trials = total;
    this.trialsMs = performance.now() - startedMs;
  }

  private async whatIf(): Promise<void> {
    const most = Math.max(
      FEWEST_ENDINGS,
      Math.min(MOST_ENDINGS, Math.floor(WHAT_IF_EVENTS / this.job.scenario.events.length)),
    );
    const endings = await this.task('endings', most + 1);
    if (endings.length > most)
      this.warnings.add(
        `What-if tried ${most} of the objects, some of each kind. Narrow the replay with --namespace to reach the others.`,
      );
    const trials = Math.min(this.trials, WHAT_IF_TRIALS);
    const hits: Hit[] = [];
    for await (const result of this.inOrder(endings.slice(0, most), (ending) =>
      this.executor.run(this.job, 'whatIf', ending, trials),
    )) {
      hits.push(...this.absorb(result));
    }
    const isNew = (hit: Hit): boolean =>
      !this.hits.some(({ id, severity }) => id === hit.id && (severity === 'error' || hit.severity === 'warning'));
    const news = mergeHits(hits).filter(isNew);
    this.hits = [
      ...this.hits.filter(({ id }) => !news.some((hit) => hit.id === id)),
      ...news.map((hit) => ({ ...hit, trials: Math.min(hit.trials, this.trials) })),
    ];
  }

  private async explain(): Promise<void> {
    const total = this.hits.length;
    let done = 0;
    if (total > 0) this.control.onProgress?.({ phase: 'shrinking', done, total });
    for await (const divergence of this.inOrder(this.hits, (hit) => this.divergenceAt(hit))) {
      if (divergence) this.divergences.push(divergence);
      else
        this.doubts.set('unrepeatable', 'A trial diverged once and not when it was run again, so it is not reported.');
      this.control.onProgress?.({ phase: 'shrinking', done: ++done, total });
    }
  }

  private async divergenceAt(hit: Hit): Promise<Divergence | undefined> {
    const { value: divergence } = await this.executor.run(this.job, 'explain', hit);
    if (!divergence) return undefined;
    const { severity, reproduction } = divergence;
    const { value: smallest } = await this.executor.run(this.job, 'shrink', { severity, reproduction });
    return { ...divergence, ...smallest, trialsAffected: hit.trials, whatIf: hit.site.ending !== undefined };
  }

  private async task<N extends TaskName>(name: N, ...args: Parameters<Tasks[N]>): Promise<TaskValue<N>> {
    return this.absorb(await this.executor.run(this.job, name, ...args));
  }

  private absorb<T>(outcome: Outcome<T>): T {
    this.control.signal?.throwIfAborted();
    if (this.scope.widen(outcome)) throw new ScopeWidened();
    for (const [kind, isRead] of outcome.kinds) if (isRead) this.readKinds.add(kind);
    for (const warning of outcome.warnings) this.warnings.add(warning);
    for (const [topic, doubt] of outcome.doubts) if (!this.doubts.has(topic)) this.doubts.set(topic, doubt);
    if (!outcome.fatal) return outcome.value as T;
    this.divergences.push(outcome.fatal);
    throw new Stopped();
  }

  /** Keeps every thread busy, and gives the results in the order of the items. */
  private async *inOrder<I, R>(items: readonly I[], start: (item: I) => Promise<R>): AsyncGenerator<R> {
    const ahead = this.executor.threads === 1 ? 1 : 2 * this.executor.threads;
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
