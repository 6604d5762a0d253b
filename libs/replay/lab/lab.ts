import { Cluster } from '#cluster';
import type { HistoryEvent } from '#events';
import type { KubeObject } from '#kube';
import type { Declaration, Trial, Variant } from '#oracles';
import type { Invariant } from '#sdk';
import { applyEvent, hashText, Identities, inputsOf, Precedent, Random, Run, scheduleOf, skipVersions } from '#trial';
import type { Choice, Inputs, RunSetup, Schedule } from '#trial';
import { celInvariant } from '../cel-invariant.js';
import { declarationOf } from '../expectations.js';
import { FinishedTrial, type Source } from './finished-trial.js';
import { Prefixes } from './prefixes.js';
import type { Case, LabSession, Subject } from './setting.js';

export interface LabOptions {
  /** In place of the case's own. No rule is checked on it. */
  schedule?: Schedule;
  identities?: KubeObject[];
  /** In place of a cluster that holds the schedule's initial objects. */
  initial?: Cluster;
  /** Waits longer at the end of every trial. */
  patient?: boolean;
  /** Makes no experiment to excuse a difference. */
  isHasty?: boolean;
  /** Worth it for a case with many trials. */
  sharesPrefixes?: boolean;
}

/** Reruns after this one give the reconciler's children new names too, at the price of the events that name them. */
const LAST_VARIANT_WITH_IDENTITIES = 4;
const CLOCK_OFFSETS_MS = [3_723_457, 61_234, 90_061_001, 1_007];

/** Runs the trials of one case. What they share, such as the baseline, is worked out once. */
export class Lab implements Source {
  readonly schedule: Schedule;
  readonly rules: readonly Invariant[];
  readonly declarations: readonly Declaration[];
  readonly identities: Identities;
  private readonly prefixes: Prefixes | undefined;
  private knownInitial: Cluster | undefined;
  private knownInputs: Inputs | undefined;
  private knownBaseline: Promise<FinishedTrial> | undefined;

  constructor(
    readonly subject: Subject,
    readonly session: LabSession,
    readonly given: Case,
    readonly options: LabOptions = {},
  ) {
    this.schedule = options.schedule ?? (given.drift ? asRecorded(given.events) : scheduleOf(given.events));
    this.rules = options.schedule ? [] : [...subject.invariants, ...given.invariants.map(celInvariant)];
    this.declarations = [...subject.expect, ...(given.expect ?? [])].map(declarationOf);
    this.identities = new Identities([...(options.identities ?? []), ...given.identities]);
    const canFork = options.sharesPrefixes && subject.driver.abilities.has('fork');
    this.prefixes = canFork ? new Prefixes(this.schedule, () => this.begin(new Run(this.setupOf({})), -1)) : undefined;
  }

  get initial(): Cluster {
    this.knownInitial ??= this.options.initial ?? this.initialCluster(0);
    return this.knownInitial;
  }

  inputs(): Inputs {
    this.knownInputs ??= inputsOf(this.initial, this.schedule, this.given.seed);
    return this.knownInputs;
  }

  baseline(): Promise<FinishedTrial> {
    this.knownBaseline ??= this.run({}, { recordsMoments: true });
    return this.knownBaseline;
  }

  trial(choices: readonly Choice[]): Promise<Trial> {
    return choices.length === 0 ? this.baseline() : this.run({ choices });
  }

  /** The same reconciler on other events. */
  withCase(changes: Partial<Case>, options: LabOptions = {}): Lab {
    return new Lab(
      this.subject,
      this.session,
      { ...this.given, ...changes },
      { patient: this.options.patient, isHasty: this.options.isHasty, ...options },
    );
  }

  withSchedule(schedule: Schedule, identities = this.options.identities): Promise<Trial> {
    return this.withCase({}, { schedule, identities }).baseline();
  }

  /** After a failure it waits for the others to end, so that no process is left behind. */
  async sideBySide<Item, Result>(items: readonly Item[], work: (item: Item) => Promise<Result>): Promise<Result[]> {
    const results: Result[] = [];
    if ((this.subject.driver.parallel ?? 1) === 1 || this.session.realCluster) {
      for (const item of items) results.push(await work(item));
      return results;
    }
    for (const result of await Promise.allSettled(items.map(work))) {
      if (result.status === 'rejected') throw result.reason;
      results.push(result.value);
    }
    return results;
  }

  async run(variant: Variant, extras?: Pick<RunSetup, 'trace' | 'recordsMoments'>): Promise<FinishedTrial> {
    const setup = this.setupOf(variant, extras);
    let prefix: Run | undefined;
    if (setup.choices.length > 0) {
      const baseline = await this.baseline();
      setup.precedent = baseline.once(precedentOf);
      setup.looping = baseline.looping;
      if (!extras && !variant.variant)
        prefix = await this.prefixes?.longestFor(setup.choices, baseline.run.orderFreeSteps);
    }
    const { initial, steps } = this.schedule;
    const fingerprint = hashText(JSON.stringify([variant, steps.at(-1)?.event.ref.name, initial.length, steps.length]));
    const run = this.begin(new Run(setup, prefix), fingerprint);
    await run.finish();
    return new FinishedTrial(this, run, variant, fingerprint);
  }

  begin(run: Run, fingerprint: number, choices = run.setup.choices): Run {
    this.session.beginRun?.(fingerprint, this.subject.driver, this.given, choices);
    return run;
  }

  private setupOf({ variant = 0, choices = [], tailMs, startOrder }: Variant, extras?: Partial<RunSetup>): RunSetup {
    const { seed } = this.given;
    return {
      driver: this.subject.driver,
      session: this.session,
      schedule: this.schedule,
      initial: variant === 0 ? this.initial : (this.options.initial ?? this.initialCluster(variant)),
      seed: variant === 0 ? seed : new Random(seed, variant).int(0, 2 ** 31),
      choices,
      clockOffsetMs: variant === 0 ? 0 : CLOCK_OFFSETS_MS[(variant - 1) % CLOCK_OFFSETS_MS.length]! + variant,
      identities: variant <= LAST_VARIANT_WITH_IDENTITIES ? this.identities : undefined,
      tailMs,
      startOrder,
      standIns: this.given.standIns ?? this.subject.standIns,
      patient: this.options.patient,
      trace: extras?.trace,
      recordsMoments: extras?.recordsMoments,
      precedent: undefined,
      looping: undefined,
    };
  }

  private initialCluster(variant: number): Cluster {
    const { schedule, given } = this;
    const { driver } = this.subject;
    const nowMs = driver.abilities.has('virtual-clock') ? schedule.startMs : Date.now();
    const environment = { nowMs: (): number => nowMs, seed: given.seed };
    const cluster = schedule.headStart?.cluster.fork(environment) ?? new Cluster(environment);
    skipVersions(cluster, variant);
    if (!schedule.isInstalled) {
      driver.install?.(cluster, schedule);
      for (const crd of given.definitions ?? []) if (!isDefined(cluster, crd)) cluster.put(crd);
    }
    for (const event of schedule.initial) applyEvent(cluster, event);
    return cluster;
  }
}

function precedentOf({ seen }: Trial): Precedent {
  return new Precedent(seen);
}

/** A recorded state is all there from the start, at the time when the log ends. */
function asRecorded(events: HistoryEvent[]): Schedule {
  const { startMs, steps } = scheduleOf(events);
  return { initial: events, steps: [], startMs: steps.at(-1)?.atMs ?? startMs };
}

function isDefined(cluster: Cluster, crd: KubeObject): boolean {
  const { group, names } = crd['spec'] ?? {};
  return cluster.list(crd).some(({ spec }) => spec?.group === group && spec?.names?.kind === names?.kind);
}
