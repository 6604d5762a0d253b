import type { Cluster } from '#cluster';
import type { HistoryEvent } from '#events';
import { formatRef, refId, type KubeObject } from '#kube';
import {
  crashes,
  failedByChance,
  Failing,
  foreignOwners,
  HotLoop,
  Invariants,
  isWedged,
  lostStatus,
  MissedReconcile,
  refsOf,
  PerCall,
  rejectedWrites,
  State,
  StuckDeletion,
  type Finding,
  type Oracle,
  type Run,
  type Scene,
} from '#oracles';
import { isControlPlane, Manager, World, type Call, type Choice, type Moment, type Observations } from '#runtime';
import type { Invariant, Reconciler } from '#sdk';
import type { Identities } from '../scenario/identities.js';
import type { Inputs } from '../scenario/inputs.js';
import { isBlocked, landEvent } from '../scenario/land-event.js';
import type { Schedule, Step } from '../scenario/schedule.js';

const TAIL_MS = 3_600_000;
/** How long an event waits for a name that a terminating object holds. */
const NAME_WAIT_MS = 600_000;
const MOST_WAITS = 30;
const NO_KEYS: ReadonlySet<string> = new Set();

export interface TrialSetup {
  reconciler: Reconciler;
  schedule: Schedule;
  /** Holds the schedule's initial objects. */
  initial: Cluster;
  seed: number;
  choices: readonly Choice[];
  observations: Observations;
  identities?: Identities;
  invariants?: { rules: readonly Invariant[]; inputs: Inputs };
  /** The events that had to wait in the calm trial, and so may not land early in this one. */
  followers?: ReadonlySet<HistoryEvent>;
  /** The keys that loop in the calm trial. */
  looping?: ReadonlySet<string>;
  clockOffsetMs?: number;
  /** Time to pass after the last event, beyond the usual hour. */
  extraMs?: number;
  startsReversed?: boolean;
  explain?: boolean;
  trace?: string[];
  moments?: Moment[];
  onCall?(call: Call): void;
  /** A calm trial that stopped before these choices could matter, to go on from. */
  prefix?: Trial;
  rerun(variant: number): Promise<Run>;
}

/** One run of a reconciler through a schedule. It is a pure function of its setup. */
export class Trial implements Run {
  readonly world: World;
  readonly manager: Manager;
  readonly findings: Finding[] = [];
  /** The events that found nothing to change, and why. */
  readonly skipped = new Map<HistoryEvent, string>();
  readonly waited = new Set<HistoryEvent>();
  reconciles = 0;
  /** How many steps landed before the first List with an order to disturb. */
  orderFreeSteps = 0;
  unsettled: ReadonlySet<string> | undefined;
  wedged: ReadonlySet<string> = NO_KEYS;
  /** The ids of the keys that never rest. */
  looping: ReadonlySet<string> = NO_KEYS;
  state!: State;
  /** As the trial left it, before the missed keys were reconciled. */
  final!: State;
  private readonly oracles: Oracle[];
  private readonly misses: MissedReconcile;
  private readonly stuck: StuckDeletion;
  private readonly inputs = new Map<string, KubeObject | undefined>();
  /** Whether the reconciler made each object that it has written. */
  private readonly made = new Map<string, boolean>();
  private readonly identities: Identities | undefined;
  private next = 0;
  /** What was there at the start had long been seen by a controller, so no event may overtake the first look at it. */
  private isTakingOver = false;

  constructor(private readonly setup: TrialSetup) {
    const { schedule, seed, choices, observations, trace, invariants, prefix } = setup;
    this.identities = (prefix ? prefix.identities : setup.identities)?.fork();
    const nowMs = schedule.startMs + (setup.clockOffsetMs ?? 0);
    this.world = new World({
      observations,
      seed,
      choices,
      trace,
      nowMs,
      from: prefix?.world.cluster ?? setup.initial,
      copy: observations.trialCluster,
      identify: this.identities?.identify,
    });
    if (prefix) this.world.resume(prefix.world);
    this.manager = new Manager(this.world, setup.reconciler, {
      landEarly: () => this.landEarly(),
      called: (call) => this.called(call),
      restarted: () => this.misses.restarted(),
      moments: setup.moments,
    });
    this.manager.startsReversed = setup.startsReversed ?? false;
    const scene: Scene = {
      world: this.world,
      manager: this.manager,
      findings: this.findings,
      explain: setup.explain ?? false,
    };
    this.misses = new MissedReconcile(scene);
    this.stuck = new StuckDeletion(scene);
    this.oracles = [
      new PerCall(scene, [crashes, rejectedWrites, lostStatus, foreignOwners]),
      new HotLoop(scene, setup.looping),
      this.misses,
      this.stuck,
      new Failing(scene),
    ];
    if (invariants) {
      const inputOf = (object: KubeObject, id: string): KubeObject | undefined =>
        this.inputs.has(id) ? this.inputs.get(id) : invariants.inputs.initial.get(object, object.metadata);
      this.oracles.push(new Invariants(scene, invariants.rules, inputOf));
    }
  }

  rerun(variant: number): Promise<Run> {
    return this.setup.rerun(variant);
  }

  /** Runs up to the given step, and gives itself if other trials can go on from there. */
  async runPrefix(steps: number): Promise<this | undefined> {
    await this.runSteps(steps);
    return this.findings.length === 0 && this.manager.isIdle && this.misses.isIdle ? this : undefined;
  }

  async run(): Promise<this> {
    const { world } = this;
    await this.runSteps(Infinity);
    world.disturbances.paused = true;
    const endMs = world.nowMs + TAIL_MS + (this.setup.extraMs ?? 0);
    while (this.fireTimer(endMs)) await this.rest();
    world.nowMs = Math.max(world.nowMs, endMs);
    await this.finish();
    return this;
  }

  private async runSteps(steps: number): Promise<void> {
    if (this.setup.prefix) this.resume(this.setup.prefix);
    else {
      this.isTakingOver = this.setup.schedule.initial.length > 0;
      this.manager.start();
      await this.rest();
      this.isTakingOver = false;
    }
    for (let step = this.nextStep(); step && this.next < steps; step = this.nextStep()) {
      if (!this.world.disturbances.sawOrderableList) this.orderFreeSteps = this.next;
      if (!this.fireTimer(this.timeOf(step))) {
        if (this.mustWait(step.event)) await this.waitFor(step.event);
        this.land(step);
      }
      await this.rest();
    }
  }

  private resume(prefix: Trial): void {
    this.next = prefix.next;
    this.reconciles = prefix.reconciles;
    for (const [event, reason] of prefix.skipped) this.skipped.set(event, reason);
    for (const [id, input] of prefix.inputs) this.inputs.set(id, input);
    for (const [id, made] of prefix.made) this.made.set(id, made);
    this.manager.resume(prefix.manager, (item, earlier) => this.misses.resume(prefix.misses, item, earlier));
  }

  private async finish(): Promise<void> {
    const { world } = this;
    const written = (): State['refs'] => refsOf(world.journal.filter(({ by }) => by));
    if (this.misses.stale.size > 0) {
      this.final = new State(world.cluster.fork(), written());
      await this.repair();
    }
    for (const oracle of this.oracles) await oracle.atEnd?.();
    this.state = new State(world.cluster, written());
    this.final ??= this.state;
    this.classifyKeys();
  }

  private classifyKeys(): void {
    const retrying = [...this.manager.timers.retrying];
    if (this.findings.length === 0 && retrying.length === 0) return void (this.unsettled = NO_KEYS);
    const subjects = (isWanted: (finding: Finding) => boolean): string[] =>
      this.findings.filter(isWanted).map(({ subject }) => refId(subject));
    this.looping = new Set(subjects(({ kind }) => kind === 'hot-loop'));
    if (this.looping.size > 0) return;
    const reported = subjects(
      ({ kind, severity, untilMs }) =>
        kind === 'stuck-deletion' || (kind === 'rejected-write' && severity === 'error' && untilMs === undefined),
    );
    this.unsettled = new Set([...reported, ...retrying.map(({ ref }) => refId(ref))]);
    const wedged = retrying.filter((item) => isWedged(item, this.world)).map(({ ref }) => refId(ref));
    this.wedged = new Set(wedged.filter((id) => !reported.includes(id)));
  }

  /** Reconciles the missed keys, so that one miss is not reported again as a wrong final state. */
  private async repair(): Promise<void> {
    const { world, manager } = this;
    const [reported, traced] = [this.findings.length, world.trace?.length ?? 0];
    for (let round = 0; round < MOST_WAITS && this.misses.stale.size > 0; round++) {
      for (const item of this.misses.stale.keys()) manager.enqueue(item);
      // They stayed stale to the end, whatever happens to them now.
      this.misses.stale.clear();
      await this.rest();
    }
    const endMs = world.nowMs + TAIL_MS;
    while (this.fireTimer(endMs)) await this.rest();
    this.findings.length = reported;
    world.trace?.splice(traced);
  }

  private async rest(): Promise<void> {
    await this.manager.settle();
    for (const oracle of this.oracles) {
      const checking = oracle.atRest?.();
      if (checking) await checking;
    }
  }

  private fireTimer(byMs: number): boolean {
    const { world, manager } = this;
    manager.timers.horizonMs = byMs;
    const timer = manager.timers.take(byMs);
    if (!timer) return false;
    world.nowMs = Math.max(world.nowMs, timer.atMs);
    for (const oracle of this.oracles) oracle.stirred?.(false);
    manager.enqueue(timer.item);
    return true;
  }

  private nextStep(): Step | undefined {
    return this.setup.schedule.steps[this.next];
  }

  private timeOf({ atMs }: Step): number {
    return atMs + (this.setup.clockOffsetMs ?? 0);
  }

  /** Whether the event followed from the reconciler's own writes, and so cannot come before them. */
  private mustWait(event: HistoryEvent): boolean {
    if (this.setup.followers?.has(event) || isBlocked(this.world.cluster, event)) return true;
    if (event.gone && event.action === 'update') return true;
    const made = this.made.get(refId(event.ref));
    if (isControlPlane(event.actor)) return made !== undefined || event.action === 'create';
    return made === true && event.action !== 'delete';
  }

  private async waitFor(event: HistoryEvent): Promise<void> {
    const { world, manager } = this;
    const holder = (): KubeObject | undefined => {
      const object = event.action === 'create' ? world.cluster.get(event.ref, event.ref) : undefined;
      return object?.metadata.deletionTimestamp ? object : undefined;
    };
    const limitMs = world.nowMs + NAME_WAIT_MS;
    this.waited.add(event);
    world.disturbances.paused = true;
    for (let waits = 0; waits < MOST_WAITS; waits++) {
      const retry = [...manager.timers.retrying].find(({ last }) => failedByChance(last));
      if (!(retry ? this.fireTimer(retry.retryAtMs!) : holder() && this.fireTimer(limitMs))) break;
      await this.rest();
    }
    world.disturbances.paused = false;
    // A missed key would have let go of it, and is reported as missed.
    if (holder() && this.misses.stale.size === 0) await this.stuck.check(holder()!);
  }

  private landEarly(): void {
    const step = this.nextStep();
    if (step && !this.isTakingOver && !this.mustWait(step.event)) this.land(step);
  }

  private land(step: Step): void {
    const { world } = this;
    const { event } = step;
    this.next++;
    world.nowMs = Math.max(world.nowMs, this.timeOf(step));
    world.origin = event;
    world.disturbances.landed(event.sequence);
    world.trace?.push(
      `${event.actor ?? 'someone'} ${event.action === 'exists' ? 'create' : event.action}s ${formatRef(event.ref)}${event.line ? ` (${event.file}:${event.line})` : ''}`,
    );
    const reason = landEvent(world.cluster, event);
    if (reason) this.skipped.set(event, reason);
    else if (event.action === 'create' && this.made.size > 0) this.made.delete(refId(event.ref));
    if (this.setup.invariants) this.inputs.set(refId(event.ref), this.setup.invariants.inputs.after.get(event));
    for (const oracle of this.oracles) oracle.stirred?.(true);
  }

  private called(call: Call): void {
    if (call.item) this.reconciles++;
    for (const { id, before } of call.entries) this.made.set(id, !before || this.made.get(id) === true);
    for (const oracle of this.oracles) oracle.called?.(call);
    this.setup.onCall?.(call);
  }
}
