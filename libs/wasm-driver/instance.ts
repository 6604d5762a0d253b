import type { Change } from '#cluster';
import { formatKey, groupKind } from '#kube';
import type { Ending, Handling, Instance, QueueKey, Restart, World, Write } from '#trial';
import type { Exit, Guest, HandlerEvent } from '#wasm';
import { noteBaseline, recordExit } from './endings.js';
import type { Occupant, Operator } from './operator.js';
import { OutsideServices, type SavedOutside } from './outside.js';
import { OperatorProcess, type SavedProcess, type Supervisor } from './process.js';
import { StartupWait } from './startup-wait.js';

const MOST_EXITS = 3;
/** Requests, responses and watch events before it must be idle. More objects allow more. */
const MOST_STEPS = 20_000;
const STEPS_PER_OBJECT = 200;
/** How long a probed reconcile may sleep. */
const PROBE_MS = 300_000;
const MOST_PROBE_TIMERS = 1000;

export interface SavedInstance {
  seed: number;
  process: SavedProcess | undefined;
  outside: SavedOutside;
}

/** An operator on a cluster. It is started when needed and again after it ends, as the kubelet would. */
export class WasmInstance implements Instance, Occupant, Supervisor {
  readonly outside: OutsideServices;
  /** A real server's versions differ from run to run, so there no saved cache fits another run. */
  readonly remembers: boolean;
  private readonly guest: Guest;
  private readonly startup: StartupWait;
  private process: OperatorProcess | undefined;
  /** The process, while another has the guest. */
  private parked: SavedProcess | undefined;
  /** What the next start comes after. */
  private restart: Restart | undefined;
  /** Whether anything has happened since it was last idle. A timer that does nothing is no point for a fault. */
  private hasNews = true;

  constructor(
    readonly operator: Operator,
    readonly world: World,
    saved?: SavedInstance,
  ) {
    const { seed, differences, session } = world.setup;
    this.guest = operator.guest;
    this.startup = new StartupWait(this.guest);
    this.outside = new OutsideServices(operator, world, saved?.outside);
    this.remembers = !session.realCluster;
    world.ignoresLocks = true;
    world.onWrite = (write) => this.noteWrite(write);
    operator.occupy(this);
    if (!saved?.process) return;
    this.process = new OperatorProcess(this, { saved: saved.process });
    const newSeed = seed === saved.seed ? undefined : seed;
    this.guest.restore(saved.process.snapshot, { ...this.process.surroundings, seed: newSeed, differences });
  }

  get hasTimers(): boolean {
    return this.process?.queues.hasTimers ?? false;
  }

  get isBusy(): boolean {
    const { process } = this;
    return !!process && (process.recorder.unfinished.length > 0 || process.queues.isAboutToRun(this.world.nowMs));
  }

  vacate(): void {
    this.parked ??= this.process?.save();
  }

  resume(): void {
    this.operator.occupy(this);
    if (this.parked && this.process) this.guest.restore(this.parked.snapshot, this.process.surroundings);
    this.parked = undefined;
  }

  save(): SavedInstance {
    return { seed: this.world.setup.seed, process: this.parked ?? this.process?.save(), outside: this.outside.save() };
  }

  stop(): void {
    if (!this.process || this.parked) return;
    this.world.seen.controllers = this.operator.currentControllers();
    if (this.world.setup.recordsMoments) noteBaseline(this.operator, this.world, this.process);
  }

  wake({ controller, ref }: QueueKey): void {
    if (this.process && !this.guest.exit) this.guest.wake(controller.name, ref);
  }

  fireTimer(byMs: number): boolean {
    const { world, process } = this;
    const dueMs = process && this.guest.nextTimerMs;
    if (!process || dueMs === undefined || dueMs > byMs) return false;
    world.nowMs = Math.max(world.nowMs, Math.min(byMs, process.queues.firingTime(world.nowMs, dueMs)));
    return true;
  }

  async settle(): Promise<Ending> {
    const { world, guest } = this;
    const mostSteps = MOST_STEPS + STEPS_PER_OBJECT * world.cluster.size;
    const reconcilesBefore = world.seen.reconcileCount;
    let exits = 0;
    let process = this.process ?? this.startProcess();
    world.setup.session.monitor?.throwIfCancelled();
    this.startup.renew(world.nowMs);
    this.relistIfDue(process);
    while (this.pause('event') && !guest.exit) this.relistIfDue(process);
    for (let steps = 0; steps < mostSteps; steps++) {
      if (guest.exit) {
        exits += this.severityOf(guest.exit, process);
        if (exits >= MOST_EXITS) return 'exited';
        process = this.startProcess();
      }
      this.relistIfDue(process);
      process.feed.deliverDue();
      if ((await guest.step()) || this.waitForStartup(process) || process.feed.deliverNext()) continue;
      process.recorder.finishBackground();
      this.hasNews ||= world.seen.reconcileCount > reconcilesBefore;
      if (guest.exit || this.pause('idle')) continue;
      process.feed.noteIdle();
      if (guest.unfinished.length === 0) guest.releaseTimers();
      this.hasNews = false;
      return 'idle';
    }
    process.recorder.finishBackground();
    world.seen.loops.push({ keys: [], writes: world.seen.writes.slice(-20).filter(({ by }) => by) });
    return 'looping';
  }

  async reconcile(key: QueueKey): Promise<void> {
    const { world, guest } = this;
    const process = await this.quietProcess();
    process.mayRun = (controller, taken) => {
      const isIt = controller === key.controller.name && formatKey(taken) === formatKey(key.ref);
      if (isIt) process.mayRun = () => false;
      return isIt;
    };
    this.wake(key);
    await guest.settle(MOST_STEPS);
    const untilMs = world.nowMs + PROBE_MS;
    for (let timers = 0; timers < MOST_PROBE_TIMERS && guest.unfinished.length > 0; timers++) {
      if (!this.fireTimer(untilMs)) break;
      await guest.settle(MOST_STEPS);
    }
    if (guest.exit) process.recorder.blame(guest.exit);
  }

  async deliver({ kind, before, after }: Pick<Change, 'kind' | 'before' | 'after'>): Promise<Handling[]> {
    const { recorder } = await this.quietProcess();
    const write: Pick<Write, 'before' | 'after' | 'handlings'> = { before, after, handlings: [] };
    const event = eventOf(before, after);
    recorder.redelivered = write;
    for (const { handler, type } of this.guest.handlers)
      if (event && groupKind(type) === kind && !this.guest.exit) await this.guest.rerunHandler(handler, event);
    recorder.redelivered = undefined;
    return write.handlings ?? [];
  }

  disturb(): void {
    const { world } = this;
    const restart = world.disturbances.takeRestart();
    if (world.disturbances.take('timing')) this.jumpAhead(() => world.applyEarly());
    if (!restart) return;
    this.restart = restart;
    this.guest.kill();
  }

  /** The process, with its caches filled and no key allowed to run. */
  private async quietProcess(): Promise<OperatorProcess> {
    const process = this.process ?? this.startProcess();
    process.mayRun = () => false;
    do await this.guest.settle(MOST_STEPS);
    while (this.waitForStartup(process));
    return process;
  }

  private startProcess(): OperatorProcess {
    const { world, restart } = this;
    this.process?.recorder.finishBackground();
    this.process = undefined;
    this.restart = undefined;
    const unseen = restart ? world.whileDown(restart) : [];
    world.restarted();
    const process = new OperatorProcess(this, { unseen });
    this.process = process;
    this.guest.start({ ...process.surroundings, seed: world.setup.seed + world.starts, lagBehind: unseen });
    this.startup.expectWatches(1, world.nowMs);
    return process;
  }

  /** How many of the allowed exits this one uses up. Computing without end costs too much to be tried again. */
  private severityOf(exit: Exit, process: OperatorProcess): number {
    this.world.writer = undefined;
    if (this.restart || !recordExit(exit, this.operator, this.world, process)) return 0;
    return exit.reason === 'endless-loop' || exit.reason === 'out-of-memory' ? MOST_EXITS : 1;
  }

  private waitForStartup({ feed }: OperatorProcess): boolean {
    const { world, startup } = this;
    const timerMs = startup.next(world.nowMs);
    if (!startup.lacksWatches) feed.noteSynced();
    if (timerMs === undefined) return false;
    world.nowMs = Math.max(world.nowMs, timerMs);
    return true;
  }

  private relistIfDue({ feed }: OperatorProcess): void {
    const { world } = this;
    const relist = world.disturbances.take('relist');
    if (!relist) return;
    const { length } = this.guest.watches.openWatches;
    world.trace?.push('the watches break');
    feed.breakWatches(() => this.jumpAhead(() => world.goOnUnseen(relist.events)));
    world.trace?.push('the caches list again');
    this.startup.expectWatches(Math.max(length, 1), world.nowMs);
  }

  /** An event that comes early brings its own time. Work that is under way must not run out of time for that. */
  private jumpAhead(applyEvents: () => void): void {
    const { nowMs } = this.world;
    applyEvents();
    this.guest.holdTimersBack(this.world.nowMs - nowMs);
  }

  /** A point at which Go is blocked. True if it was disturbed. */
  private pause(label: string): boolean {
    const { disturbances, seen } = this.world;
    const { length } = seen.writes;
    disturbances.ticks++;
    if (this.hasNews) disturbances.offer(label, false);
    this.disturb();
    return this.restart !== undefined || seen.writes.length > length;
  }

  private noteWrite(write: Write): void {
    this.hasNews = true;
    if (!this.process || this.guest.exit) return;
    this.process.feed.send(write);
    if (!write.by) this.process.queues.noteNews(!write.byStandIn);
  }
}

function eventOf(before: Change['before'], after: Change['after']): HandlerEvent | undefined {
  if (after) return { event: before ? 'update' : 'add', object: after, oldObject: before };
  return before && { event: 'delete', object: before };
}
