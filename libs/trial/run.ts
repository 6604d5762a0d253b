import type { HistoryEvent } from '#events';
import { formatRef, refId, type KubeObject } from '#kube';
import { lastRecordedWrites, StandIns, type StandInOptions } from '#stand-ins';
import { applyEvent, isBlocked } from './apply-event.js';
import type { QueueKey } from './controller.js';
import type { Driver, Instance } from './driver.js';
import type { Identities } from './identities.js';
import type { Checkpoint, Observation } from './observation.js';
import type { Precedent } from './precedent.js';
import { isControlPlane } from './queries.js';
import type { Step } from './schedule.js';
import { World, type WorldSetup } from './world.js';

export const TAIL_MS = 3_600_000;
/** What the last event sets off, such as a rollout, can be disturbed for this long. */
const LAST_FAULTS_MS = 60_000;
/** How long an event waits for a name that a terminating object holds. */
const NAME_WAIT_MS = 600_000;
const MOST_WAITS = 30;
/** How long the stand-ins go on by themselves: while the reconciler is down, or after a run that has no time to spare. */
const STAND_IN_MS = 60_000;

export interface RunSetup extends WorldSetup {
  driver: Driver;
  identities?: Identities;
  /** For a perturbed trial. */
  precedent?: Precedent;
  standIns?: boolean;
  /** Time to pass after the last event, in place of the usual hour. */
  tailMs?: number;
  /** Waits longer at the end. */
  patient?: boolean;
  /** What the instance starts from. */
  saved?: unknown;
}

/** Takes a reconciler through a schedule. With a deterministic driver, it is a pure function of its setup. */
export class Run {
  readonly world: World;
  /** How many steps have been applied, and how many had been before the first List with an order to disturb. */
  applied: number;
  orderFreeSteps = 0;
  private instance!: Instance;
  private readonly standIns: StandIns | undefined;
  private readonly identities: Identities | undefined;
  /** Whether the reconciler made each object that it has written, among the first `scanned` writes. */
  private readonly made: Map<string, boolean>;
  private scanned: number;
  /** A controller had long seen what was there at the start, so no event may overtake the first look at it. */
  private isTakingOver = false;
  private saving: { at: Checkpoint | undefined; saved: unknown } | undefined;

  /** With `past`, it goes on from where that run was left. */
  constructor(
    readonly setup: RunSetup,
    readonly past?: Run,
  ) {
    this.identities = (past ? past.identities : setup.identities)?.fork();
    this.world = new World(setup, this.identities?.identify, past?.world);
    this.world.applyEarly = () => this.applyEarly();
    this.applied = past?.applied ?? 0;
    this.made = new Map(past?.made);
    this.scanned = past?.scanned ?? 0;
    this.world.goOnUnseen = (events) => this.goOnUnseen(events);
    this.standIns = setup.standIns ? this.startStandIns() : undefined;
    this.world.standIns = this.standIns;
  }

  /** The instance's state at the checkpoint that the run has reached. */
  save(): unknown {
    const at = this.world.seen.checkpoints.at(-1);
    if (!this.saving || this.saving.at !== at) this.saving = { at, saved: this.instance.save?.() };
    return this.saving.saved;
  }

  /** Starts the reconciler, does `work` with it, and stops it. */
  async with<T>(work: (instance: Instance) => Promise<T>): Promise<T> {
    const { driver, saved } = this.setup;
    const { seen } = this.world;
    this.instance = await driver.start(this.world, this.past?.save() ?? saved);
    try {
      return await work(this.instance);
    } finally {
      seen.end = this.world.checkpoint(this.instance);
      seen.hasTimers = this.instance.hasTimers ?? false;
      await this.instance.stop();
    }
  }

  /** Runs to the end. `woken` are queued first. */
  async finish(woken: Iterable<QueueKey> = []): Promise<Observation> {
    await this.with(async (instance) => {
      for (const key of woken) instance.wake?.(key);
      for await (const checkpoint of this.checkpoints()) void checkpoint;
    });
    return this.world.seen;
  }

  /** Starts the reconciler, and runs it only as far as it is asked to. For drivers that can fork. */
  async *stepwise(): AsyncGenerator<Checkpoint> {
    this.instance = await this.setup.driver.start(this.world, this.past?.save() ?? this.setup.saved);
    try {
      for await (const checkpoint of this.checkpoints()) {
        yield checkpoint;
        this.instance.resume?.();
      }
    } finally {
      await this.instance.stop();
    }
  }

  private async *checkpoints(): AsyncGenerator<Checkpoint> {
    const { world } = this;
    const { schedule, tailMs = TAIL_MS, patient } = this.setup;
    this.isTakingOver = !this.past && schedule.initial.length > 0;
    // A run that was left between two events is idle already.
    if (!this.past || this.applied === schedule.steps.length) yield await this.settle();
    this.isTakingOver = false;

    for (let step = this.nextStep(); step; step = this.nextStep()) {
      if (!world.disturbances.sawOrderableList) this.orderFreeSteps = this.applied;
      if (!this.fireTimer(this.timeOf(step))) {
        if (this.mustWait(step.event)) yield* this.waitFor(step.event);
        this.apply(step);
      }
      yield await this.settle();
    }

    this.standIns?.resume();
    const endMs = world.nowMs + Math.max(tailMs, this.standIns ? STAND_IN_MS : 0);
    const calmFromMs = Math.min(endMs, world.nowMs + LAST_FAULTS_MS);
    while (this.fireTimer(calmFromMs)) yield await this.settle();
    world.disturbances.paused = true;
    while (this.fireTimer(endMs)) yield await this.settle();
    if (patient && world.seen.ending === 'idle') yield await this.settle(true);
    world.nowMs = Math.max(world.nowMs, endMs);
  }

  private async settle(patient = false): Promise<Checkpoint> {
    const { seen } = this.world;
    seen.ending = await this.instance.settle(patient);
    const checkpoint = this.world.checkpoint(this.instance);
    const last = seen.checkpoints.at(-1);
    if (last && isSameMoment(last, checkpoint) && last.isBusy === checkpoint.isBusy) return last;
    seen.checkpoints.push(checkpoint);
    return checkpoint;
  }

  private fireTimer(byMs: number): boolean {
    if (this.world.seen.ending !== 'idle') return false;
    if (!this.instance.fireTimer?.(Math.min(byMs, this.standIns?.nextDueMs ?? byMs))) return this.playStandIns(byMs);
    this.world.loopGuard.stirred('timer');
    return true;
  }

  private startStandIns(): StandIns {
    const { world, past } = this;
    const lastWriteOf = lastRecordedWrites(this.setup.schedule.steps.map(({ event }) => event));
    const options: StandInOptions = {
      nowMs: () => world.nowMs,
      isRecorded: (id, part) => lastWriteOf(id, part) >= this.applied,
    };
    if (past?.standIns) return past.standIns.fork(world.cluster, options);
    const standIns = new StandIns(world.cluster, options);
    standIns.start();
    return standIns;
  }

  /** Gives them their next turn. False if none is due by then. */
  private playStandIns(byMs: number): boolean {
    const { world, standIns } = this;
    const dueMs = standIns?.nextDueMs;
    if (!standIns || dueMs === undefined || dueMs > byMs) return false;
    world.nowMs = Math.max(world.nowMs, dueMs);
    world.isStandingIn = true;
    standIns.runDue();
    world.isStandingIn = false;
    world.loopGuard.answeredByStandIns();
    return true;
  }

  private nextStep(): Step | undefined {
    return this.world.seen.ending === 'idle' ? this.setup.schedule.steps[this.applied] : undefined;
  }

  private timeOf({ atMs }: Step): number {
    return atMs + (this.setup.clockOffsetMs ?? 0);
  }

  /** Whether the event followed from the reconciler's own writes, and so cannot come before them. */
  private mustWait(event: HistoryEvent): boolean {
    const { precedent } = this.setup;
    if (precedent?.isIndependent(event)) return !this.world.cluster.get(event.ref, event.ref);
    if (precedent?.isFollower(event) || isBlocked(this.world.cluster, event)) return true;
    if (event.gone && event.action === 'update') return true;
    const made = this.whoMade().get(refId(event.ref));
    if (isControlPlane(event.actor)) return made !== undefined || event.action === 'create';
    return made === true && event.action !== 'delete';
  }

  private whoMade(): Map<string, boolean> {
    const { writes } = this.world.seen;
    for (; this.scanned < writes.length; this.scanned++) {
      const { id, by, before } = writes[this.scanned]!;
      if (by) this.made.set(id, !before || this.made.get(id) === true);
      else if (!before) this.made.delete(id);
    }
    return this.made;
  }

  /** Lets retries after a fault run and a sleeping reconcile end, and gives a terminating object time to free its name. */
  private async *waitFor(event: HistoryEvent): AsyncGenerator<Checkpoint> {
    const { world } = this;
    const { seen, disturbances } = world;
    const limitMs = world.nowMs + NAME_WAIT_MS;
    seen.waited.add(event);
    disturbances.paused = true;
    for (let waits = 0; waits < MOST_WAITS; waits++) {
      const [retrying] = world.passingRetries;
      const retryAtMs = retrying && seen.latest.get(retrying)?.retryAtMs;
      if (retryAtMs === undefined && !this.holderOf(event) && !this.instance.isBusy) break;
      if (!this.fireTimer(Math.max(retryAtMs ?? 0, limitMs))) break;
      yield await this.settle();
    }
    disturbances.paused = false;
    const object = this.holderOf(event);
    if (object) seen.heldNames.push({ object, at: seen.checkpoints.at(-1)! });
  }

  private holderOf({ action, ref }: HistoryEvent): KubeObject | undefined {
    const object = action === 'create' ? this.world.cluster.get(ref, ref) : undefined;
    return object?.metadata.deletionTimestamp ? object : undefined;
  }

  private applyEarly(): boolean {
    const step = this.nextStep();
    if (!step || this.isTakingOver || this.mustWait(step.event) || !this.hasCause(step.event)) return false;
    this.world.seen.early.add(step.event);
    this.apply(step);
    return true;
  }

  private hasCause(event: HistoryEvent): boolean {
    return this.setup.precedent?.hasCause(event, this.world.seen.writes) ?? true;
  }

  /** Stops at the first event that could not have happened without more work from the reconciler. */
  private goOnUnseen(events: number): void {
    const { world } = this;
    if (this.isTakingOver) return;
    for (let left = events; ; left--) {
      const step = this.nextStep();
      const untilMs = Math.min(world.nowMs + STAND_IN_MS, step ? this.timeOf(step) : Infinity);
      while (this.playStandIns(untilMs));
      if (left === 0 || !step || !this.hasCause(step.event)) return;
      const { event } = step;
      const hasTarget = this.setup.precedent?.isEdit(event)
        ? world.cluster.get(event.ref, event.ref) !== undefined
        : !isBlocked(world.cluster, event);
      if (!hasTarget) return;
      world.seen.early.add(event);
      this.apply(step);
    }
  }

  private apply(step: Step): void {
    const { world } = this;
    const { event } = step;
    this.applied++;
    world.nowMs = Math.max(world.nowMs, this.timeOf(step));
    world.event = event;
    world.disturbances.applied(event.sequence);
    world.loopGuard.stirred('event');
    world.trace?.push(describeEvent(event));
    const held = event.action === 'create' ? world.cluster.get(event.ref, event.ref) : undefined;
    const hasNoTarget = event.action === 'create' && !held && this.setup.precedent?.isEdit(event);
    const reason = hasNoTarget ? 'absent-target' : applyEvent(world.cluster, event);
    if (reason) world.seen.skipped.set(event, reason);
    if (held && held.metadata.uid === world.cluster.get(event.ref, event.ref)?.metadata.uid)
      world.seen.merged.add(event);
  }
}

export function isSameMoment(a: Checkpoint, b: Checkpoint): boolean {
  return a.position === b.position && a.reconciles === b.reconciles && a.event === b.event && a.starts === b.starts;
}

function describeEvent({ actor = 'someone', action, ref, file, line }: HistoryEvent): string {
  return `${actor} ${action === 'exists' ? 'create' : action}s ${formatRef(ref)}${line ? ` (${file}:${line})` : ''}`;
}
