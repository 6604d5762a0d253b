import { Cluster } from '#cluster';
import type { HistoryEvent } from '#events';
import type { KubeObject } from '#kube';
import {
  compareStates,
  differencesFromScratch,
  FieldSet,
  firstComeShapes,
  historyDependent,
  perturbationDependent,
  RestlessFields,
  Variation,
  type Finding,
  type FromScratch,
  type Reference,
} from '#oracles';
import {
  hashText,
  Random,
  withCompanions,
  World,
  type Call,
  type Choice,
  type Moment,
  type Observations,
  type Origin,
} from '#runtime';
import type { Invariant, Reconciler } from '#sdk';
import { celInvariant } from '../cel-invariant.js';
import type { CelInvariant } from '../report.js';
import { scratchSchedule } from '../scenario/from-scratch.js';
import { Identities, identityOf } from '../scenario/identities.js';
import { withoutInherited, type Takeover } from '../scenario/inherited.js';
import { inputsOf } from '../scenario/inputs.js';
import { landEvent, skipVersions } from '../scenario/land-event.js';
import { scheduleOf, type Schedule } from '../scenario/schedule.js';
import { Prefixes } from './prefixes.js';
import { Trial, type TrialSetup } from './trial.js';

/** All that decides a trial, but for the reconciler and the choices. */
export interface Case {
  events: HistoryEvent[];
  identities: KubeObject[];
  invariants: CelInvariant[];
  seed: number;
  drift?: true;
}

/** Told of each run as it starts, so that a call that never returns can be traced to it. */
export interface Session extends Observations {
  beginRun?(fingerprint: number, subject: Case, choices: readonly Choice[]): void;
  /** Reconciles so far, as a measure of work that does not depend on the machine. */
  work: number;
}

type Extras = Partial<
  Pick<TrialSetup, 'schedule' | 'extraMs' | 'startsReversed' | 'explain' | 'trace' | 'moments' | 'onCall'>
>;

/** Reruns after this one give the reconciler's children new names too, at the price of the events that name them. */
const LAST_VARIANT_WITH_IDENTITIES = 4;
const CLOCK_OFFSETS_MS = [3_723_457, 61_234, 90_061_001, 1_007];

/** Runs and judges the trials of one case. What they share, such as the calm trial, is worked out once. */
export class Judge {
  readonly moments: Moment[] = [];
  /** What the calm trial reads. */
  readonly reach = { kinds: new Set<string>(), namespaces: new Set<string>(), longestList: 0 };
  readonly schedule: Schedule;
  readonly inputs = once(() => inputsOf(this.schedule, this.subject.seed));
  readonly calm = once(() => this.run([], { moments: this.moments, onCall: (call) => this.noteReach(call) }));
  readonly calmVariation = once(async () => new Variation(await this.calm()));
  private readonly identities: Identities;
  private readonly rules: Invariant[];
  private earlier: { length: number; judge: Judge } | undefined;
  private prefixes: Prefixes | undefined;
  private readonly scratch = once(() => this.buildFromScratch());
  private readonly history = once(async () => historyDependent(await this.scratch()));
  private readonly takeover: Takeover = { firstReads: new Map(), active: new Set() };
  private readonly inherited = once(() => this.staleInherited());
  private readonly initial = once(() => this.initialCluster(this.schedule, 0));
  private readonly reference = once(async (): Promise<Reference> => {
    const { state, final } = await this.calm();
    return {
      scratch: await this.scratch(),
      calmVariation: await this.calmVariation(),
      historyFields: (await this.history()).fields,
      restless: new RestlessFields(await this.calm()),
      missedFields: new FieldSet(state === final ? [] : compareStates(state, final)),
    };
  });

  constructor(
    readonly reconciler: Reconciler,
    readonly subject: Case,
    readonly session: Session,
  ) {
    this.schedule = scheduleOf(subject.events);
    this.identities = new Identities(subject.identities);
    this.rules = [
      ...withCompanions(reconciler).flatMap((member) => member.invariants ?? []),
      ...subject.invariants.map(celInvariant),
    ];
  }

  /** Everything that the oracles find in the trial with these choices. */
  async findings(choices: readonly Choice[], extras?: Extras): Promise<Finding[]> {
    const trial = choices.length === 0 && !extras ? await this.calm() : await this.run(choices, extras);
    if (choices.length === 0)
      return [...trial.findings, ...(await this.history()).findings, ...(await this.inherited())];
    if (!sameEventsLanded(trial, await this.calm())) return trial.findings;
    const faults = choices.filter(({ perturbation }) => perturbation !== 'list-order');
    const sorted = faults.length > 0 ? (): Promise<Trial> => this.run(faults) : undefined;
    const perturbed = {
      run: trial,
      perturbations: [...new Set(choices.map(({ perturbation }) => perturbation))],
      sorted,
    };
    return [...trial.findings, ...(await perturbationDependent(await this.reference(), perturbed))];
  }

  /** Worth it for a case with many trials. */
  sharePrefixes(): this {
    this.prefixes = new Prefixes(this.schedule, (steps) => {
      this.session.beginRun?.(steps, this.subject, []);
      return new Trial(this.setupOf([], {}, 0)).runPrefix(steps);
    });
    return this;
  }

  async run(choices: readonly Choice[], extras?: Extras, variant = 0): Promise<Trial> {
    const { subject, session } = this;
    const setup = this.setupOf(choices, extras ?? {}, variant);
    const { initial, steps } = setup.schedule;
    if (choices.length > 0) {
      const calm = await this.calm();
      setup.followers = calm.waited;
      setup.looping = calm.looping;
      if (!extras) setup.prefix = await this.prefixes?.longestFor(choices, calm);
    }
    const shape = [
      choices,
      variant,
      subject.events.at(-1)?.ref.name,
      initial.length,
      steps.length,
      setup.extraMs,
      setup.startsReversed,
    ];
    session.beginRun?.(hashText(JSON.stringify(shape)), subject, choices);
    const trial = await new Trial(setup).run();
    session.work += trial.reconciles + initial.length + steps.length;
    return trial;
  }

  private setupOf(choices: readonly Choice[], extras: Extras, variant: number): TrialSetup {
    const { subject, rules } = this;
    const { schedule = this.schedule, extraMs, startsReversed } = extras;
    const judged = variant === 0 && !extras.schedule;
    return {
      extraMs,
      startsReversed,
      explain: extras.explain,
      trace: extras.trace,
      moments: extras.moments,
      onCall: extras.onCall,
      reconciler: this.reconciler,
      schedule,
      choices,
      initial: judged ? this.initial() : this.initialCluster(schedule, variant),
      seed: variant === 0 ? subject.seed : new Random(subject.seed, variant).int(0, 2 ** 31),
      clockOffsetMs: variant === 0 ? 0 : CLOCK_OFFSETS_MS[(variant - 1) % CLOCK_OFFSETS_MS.length]! + variant,
      observations: this.session,
      identities: variant <= LAST_VARIANT_WITH_IDENTITIES ? this.identities : undefined,
      invariants: judged && rules.length > 0 ? { rules, inputs: this.inputs() } : undefined,
      rerun: (other) => this.run(choices, { schedule: extras.schedule, extraMs, startsReversed }, other),
    };
  }

  /** `history-dependent` for the children that were there at the start, where the calm trial bears it out. */
  private async staleInherited(): Promise<Finding[]> {
    const { subject, schedule, session } = this;
    const calm = await this.calm();
    if (schedule.initial.length === 0 || schedule.steps.length === 0 || !calm.unsettled) return [];
    const start = new World({
      observations: session,
      seed: subject.seed,
      nowMs: schedule.startMs,
      from: this.initial(),
    });
    const bare = await withoutInherited(start, schedule, this.takeover);
    if (!bare) return [];
    const identities = [...bare.children.map(identityOf), ...subject.identities];
    const judge = new Judge(this.reconciler, { ...subject, events: bare.events, identities, invariants: [] }, session);
    const unlike = new FieldSet(compareStates((await judge.calm()).state, calm.state));
    return (await historyDependent(await judge.scratch(), (difference) => !unlike.overlaps(difference))).findings;
  }

  private noteReach({ reads, item, origin }: Call): void {
    const { firstReads, active } = this.takeover;
    if (item && !origin)
      firstReads.set(
        item,
        reads.flatMap(({ items }) => items),
      );
    else if (item && firstReads.has(item)) active.add(item);
    for (const { kind, id, query, items, implied } of reads) {
      if (!implied) this.reach.kinds.add(kind);
      this.reach.namespaces.add(query?.namespace ?? id?.split('/')[1] ?? '');
      this.reach.longestList = Math.max(this.reach.longestList, items.length);
    }
  }

  private initialCluster({ initial, startMs }: Schedule, variant: number): Cluster {
    const cluster = new Cluster({ nowMs: () => startMs, seed: this.subject.seed });
    skipVersions(cluster, variant);
    for (const event of initial) landEvent(cluster, event);
    return cluster;
  }

  private async buildFromScratch(): Promise<FromScratch> {
    const lastMs = this.schedule.steps.at(-1)?.atMs ?? this.schedule.startMs;
    const calm = await this.calm();
    const schedule = scratchSchedule(calm, this.inputs(), lastMs);
    const run = await this.run([], { schedule });
    return {
      calm,
      run,
      differences: once(async () => differencesFromScratch(run, calm, await this.calmVariation())),
      firstComeShapes: once(async () => firstComeShapes(run, await this.run([], { schedule, startsReversed: true }))),
      aged: once(() => this.run([], { schedule, extraMs: lastMs - this.schedule.startMs })),
      until: (origin) => this.until(origin).scratch(),
    };
  }

  /** The judge of the history that ends with this event. */
  private until(origin: Origin | undefined): Judge {
    const { initial, steps } = this.schedule;
    const length = steps.findIndex(({ event }) => event === origin) + 1;
    if (length === steps.length) return this;
    if (this.earlier?.length !== length) {
      const events = [...initial, ...steps.slice(0, length).map(({ event }) => event)];
      const subject = { ...this.subject, events, invariants: [] };
      this.earlier = { length, judge: new Judge(this.reconciler, subject, this.session) };
    }
    return this.earlier.judge;
  }
}

/** Otherwise the two had different inputs, and their results say nothing about each other. */
function sameEventsLanded(a: Trial, b: Trial): boolean {
  const edits = (trial: Trial): HistoryEvent[] => [...trial.skipped.keys()].filter(({ action }) => action === 'update');
  return edits(a).every((event) => b.skipped.has(event)) && edits(b).every((event) => a.skipped.has(event));
}

function once<T>(compute: () => T): () => T {
  let result: { value: T } | undefined;
  return () => (result ??= { value: compute() }).value;
}
