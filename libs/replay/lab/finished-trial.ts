import type { Change, Cluster } from '#cluster';
import { groupKind, refId, type KubeObject } from '#kube';
import {
  seesInside,
  type Continuation,
  type Declaration,
  type Memo,
  type ResyncOptions,
  type Trial,
  type Variant,
} from '#oracles';
import type { Invariant } from '#sdk';
import { hashText, inferReconciles, isSameMoment, Playback, Run } from '#trial';
import type {
  Ability,
  Checkpoint,
  Choice,
  Handling,
  Inputs,
  Monitor,
  Notes,
  Observation,
  QueueKey,
  RunSetup,
  Schedule,
} from '#trial';
import type { LabSession, Subject } from './setting.js';

/** Another seed, or a resync would draw again the numbers that its trial has used. */
const SEED_STEP = 7919;
/** Time enough for a rollout, and for a key that polls to notice it. */
const CONTINUATION_GAP_MS = 360_000;

/** What a trial needs of the lab that ran it. */
export interface Source extends Pick<
  Trial,
  'rules' | 'declarations' | 'inputs' | 'baseline' | 'withSchedule' | 'sideBySide'
> {
  subject: Subject;
  session: LabSession;
  options: { isHasty?: boolean };
  identities: RunSetup['identities'];
  run(variant: Variant): Promise<Trial>;
  begin(run: Run, fingerprint: number, choices?: readonly Choice[]): Run;
}

/** Makes the experiments that oracles ask for, with whatever the driver is able to do. */
export class FinishedTrial implements Trial {
  readonly seen: Observation;
  readonly choices: readonly Choice[];
  readonly abilities: ReadonlySet<Ability>;
  readonly isThorough: boolean;
  readonly rules: readonly Invariant[];
  readonly declarations: readonly Declaration[];
  readonly isHasty: boolean;
  readonly notes: Notes;
  readonly memo: Memo | undefined;
  carriedOver = 0;
  private readonly results = new Map<unknown, unknown>();
  private playback: Playback | undefined;
  /** The same run once more, paused at a checkpoint. */
  private rerun: { run: Run; steps: AsyncGenerator<Checkpoint>; at: Checkpoint } | undefined;

  constructor(
    private readonly lab: Source,
    readonly run: Run,
    private readonly variant: Variant,
    private readonly fingerprint: number,
  ) {
    const { driver, memo } = lab.subject;
    this.seen = run.world.seen;
    this.choices = run.setup.choices;
    this.abilities = driver.abilities;
    this.isThorough = seesInside(driver) || (this.choices.length === 0 && !run.setup.patient);
    this.rules = lab.rules;
    this.declarations = lab.declarations;
    this.isHasty = lab.options.isHasty ?? false;
    this.notes = lab.session.notes;
    this.memo = memo;
    if (!this.abilities.has('sees-reconciles')) inferReconciles(this.seen, driver);
    const { initial, steps } = this.seen.schedule;
    lab.session.work += this.seen.reconcileCount + initial.length + steps.length + (driver.startCost ?? 0);
  }

  get looping(): ReadonlySet<QueueKey> | undefined {
    return this.seen.loops.length > 0 ? new Set(this.seen.loops.flatMap(({ keys }) => keys)) : undefined;
  }

  once<T>(work: (trial: Trial) => T): T {
    return remembered(this.results, work, () => work(this));
  }

  onceFor<T>(topic: string, key: unknown, work: () => T): T {
    return remembered(
      remembered(this.results, topic, () => new Map()),
      key,
      work,
    );
  }

  stateAt(at: Checkpoint): Cluster {
    this.playback ??= new Playback(this.seen);
    return this.playback.at(at).fork();
  }

  inputs(): Inputs {
    return this.lab.inputs();
  }

  monitor(): Monitor | undefined {
    this.lab.begin(this.run, this.fingerprint + 1);
    return this.lab.session.monitor;
  }

  baseline(): Promise<Trial> {
    return this.lab.baseline();
  }

  again(changes: Variant): Promise<Trial> {
    return this.lab.run({ ...this.variant, ...changes });
  }

  withSchedule(schedule: Schedule, identities?: KubeObject[]): Promise<Trial> {
    return this.lab.withSchedule(schedule, identities);
  }

  resync(at: Checkpoint, options: ResyncOptions = {}): Promise<Trial> {
    const { key, choices, ...others } = options;
    if (key && seesInside(this)) return this.reconcile(at, key, options);
    // A restart is slow, and several oracles ask for the same one.
    const isPlain = Object.values(others).every((value) => value === undefined);
    return isPlain
      ? this.onceFor('restart', JSON.stringify([at.position, choices]), () => this.restart(at, options))
      : this.restart(at, options);
  }

  async carryOn({ keys, events = [], standIns = this.run.setup.standIns, tailMs }: Continuation): Promise<Trial> {
    const { schedule, end, checkpoints } = this.seen;
    const choices = this.choices.filter(({ perturbation }) => perturbation === 'list-order');
    const startMs = end.atMs - (this.run.setup.clockOffsetMs ?? 0);
    const steps = events.map((event, index) => ({ event, atMs: startMs + index * CONTINUATION_GAP_MS }));
    if (!this.abilities.has('fork')) return this.restart(end, { steps, choices }, standIns);
    const longer = steps.length > 0 ? { ...schedule, steps: [...schedule.steps, ...steps] } : schedule;
    const setup = {
      ...this.run.setup,
      schedule: longer,
      choices,
      standIns,
      tailMs,
      trace: undefined,
      recordsMoments: false,
    };
    const run = new Run(setup, this.run);
    const fingerprint = this.fingerprint + 2 + steps.length;
    await this.lab.begin(run, fingerprint, this.choices).finish(keys);
    const trial = new FinishedTrial(this.lab, run, this.variant, fingerprint);
    trial.carriedOver = checkpoints.length;
    return trial;
  }

  async deliver(...[at, change, overrideList]: Parameters<Trial['deliver']>): Promise<Handling[]> {
    const run = await this.forkAt(at, { overrideList });
    return run.with(async (instance) => (await instance.deliver?.(change)) ?? []);
  }

  sideBySide<Item, Result>(items: readonly Item[], work: (item: Item) => Promise<Result>): Promise<Result[]> {
    return this.lab.sideBySide(items, work);
  }

  private async reconcile(at: Checkpoint, key: QueueKey, options: ResyncOptions): Promise<Trial> {
    const run = await this.forkAt(at, options);
    await run.with(async (instance) => instance.reconcile?.(key));
    return new FinishedTrial(this.lab, run, this.variant, this.fingerprintAt(at, options));
  }

  private async restart(at: Checkpoint, options: ResyncOptions, standIns = this.run.setup.standIns): Promise<Trial> {
    const after = { seen: this.seen, at };
    const run = new Run({
      ...this.setupAt(at, options),
      after,
      standIns,
      identities: this.lab.identities,
      patient: options.patient,
    });
    await this.lab.begin(run, this.fingerprintAt(at, options), this.choices).finish();
    return new FinishedTrial(this.lab, run, this.variant, this.fingerprintAt(at, options));
  }

  /** The reconciler as it was at the checkpoint. Such probes are many, and so always run on the simulated cluster. */
  private async forkAt(at: Checkpoint, options: ResyncOptions): Promise<Run> {
    const saved = at.remembers ? await this.savedAt(at) : undefined;
    const run = new Run({ ...this.setupAt(at, options), saved, session: this.simulated() });
    return this.lab.begin(run, this.fingerprintAt(at, options), this.choices);
  }

  private setupAt(
    at: Checkpoint,
    { edits = [], steps = [], choices = [], atMs, seed, overrideList }: ResyncOptions,
  ): RunSetup {
    const { driver, session, seed: ownSeed } = this.run.setup;
    const initial = this.stateAt(at);
    const differences: Change[] = [];
    for (const { ref, object: after } of edits) {
      const before = initial.get(ref, ref);
      initial.restore(ref, ref, after);
      const { resourceVersion } = initial;
      if (before ?? after) differences.push({ kind: groupKind(ref), id: refId(ref), before, after, resourceVersion });
    }
    const schedule = { initial: [], steps, startMs: atMs ?? at.atMs };
    return {
      driver,
      session,
      schedule,
      initial,
      seed: seed ?? ownSeed + SEED_STEP,
      choices,
      overrideList,
      differences,
      tailMs: 0,
    };
  }

  /** Keeping a copy of the reconciler at every checkpoint would cost more than running it there again. */
  private async savedAt(at: Checkpoint): Promise<unknown> {
    if (isSameMoment(at, this.seen.end)) return this.run.save();
    const isBefore = (a: Checkpoint, b: Checkpoint): boolean => a.position < b.position || a.reconciles < b.reconciles;
    if (!this.rerun || isBefore(at, this.rerun.at)) {
      const past = this.carriedOver > 0 ? this.run.past : undefined;
      const run = new Run(
        { ...this.run.setup, session: this.simulated(), trace: undefined, recordsMoments: false },
        past,
      );
      this.rerun = { run, steps: run.stepwise(), at: { ...at, position: -1 } };
    }
    const { rerun } = this;
    this.lab.begin(rerun.run, this.fingerprintAt(at, {}) + 1);
    while (isBefore(rerun.at, at)) {
      const { done, value } = await rerun.steps.next();
      if (done) break;
      rerun.at = value;
    }
    return rerun.run.save();
  }

  private simulated(): RunSetup['session'] {
    const { session } = this.lab;
    return session.realCluster ? { ...session, realCluster: undefined } : session;
  }

  private fingerprintAt({ position }: Checkpoint, { key, edits = [] }: ResyncOptions): number {
    return hashText(key?.id ?? '', this.fingerprint + 31 * position + edits.length);
  }
}

function remembered<T>(results: Map<unknown, unknown>, key: unknown, work: () => T): T {
  if (!results.has(key)) results.set(key, work());
  return results.get(key) as T;
}
