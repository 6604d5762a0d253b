import { Cluster, type Change } from '#cluster';
import { formatKey, type KubeObject, type ObjectKey } from '#kube';
import type { DirectServer, ExtraKind } from '#kube-http';
import { KILLED } from './exits.js';
import type { Surroundings } from './hooks.js';
import { Machine } from './machine.js';
import { podOf, type Pod, type PodSettings } from './pod.js';
import { newProcessState, Process, type ProcessSettings, type ProcessState } from './process.js';
import type { WasmProgram } from './program.js';
import type { ControllerInfo, Exit, HandlerEnded, HandlerInfo, HandlerStarted, Inputs } from './sightings.js';

export interface GuestSettings extends PodSettings {
  /** What the clock shows while the operator initialises, which it does once for all starts. */
  initialisedAtMs: number;
  /** Kinds to serve although the cluster has neither their CRD nor an object of theirs. */
  kinds?: readonly ExtraKind[];
  /** Past this it ends as `out-of-memory`. 1024 unless given, and at most 2047. */
  memoryMb?: number;
  /** How often its loops may go round before all goroutines block. Past this it ends as `endless-loop`. */
  loopSteps?: number;
}

export interface StartOptions extends Surroundings {
  seed: number;
  /** The cluster's latest changes, oldest first. The first Lists lack them, and they are held until released. */
  lagBehind?: readonly Change[];
}

export interface RestoreOptions extends Surroundings {
  /** Without one, the guest goes on exactly as the original would have. */
  seed?: number;
  /**
   * For a cluster that was rebuilt: what has changed in it, for the watches to bring. The date may then be any, and no
   * timer comes nearer for it.
   */
  differences?: readonly Change[];
}

/** A guest at one moment. Any guest of the same program and settings in this thread can restore it, any number of times. */
export interface Snapshot {
  readonly resourceVersion: number;
  readonly state: ProcessState;
}

export interface HandlerEvent {
  event: HandlerStarted['event'];
  object: KubeObject;
  /** For an update. The object itself unless given. */
  oldObject?: KubeObject;
}

export type Watches = Pick<DirectServer, 'openWatches' | 'hold' | 'held' | 'release' | 'releaseNext' | 'expireWatches'>;

const DEFAULT_MEMORY_MB = 1024;
const MOST_MEMORY_MB = 2047;
// Between one and twenty seconds of computing, by what the loop does.
const DEFAULT_LOOP_STEPS = 1_000_000_000;
const INITIALISING_SEED = 0;

/**
 * Runs one operator against one cluster at a time. Nothing happens unless the caller makes it: Go runs only within a
 * method of the guest, and time passes only when the caller's clock says so.
 */
export class Guest {
  private readonly pod: Pod;
  private readonly processSettings: ProcessSettings;
  private machine?: Machine;
  private current?: { process: Process; cluster: Cluster };
  /** The operator just before its first request. */
  private initialised?: ProcessState;

  constructor(
    readonly program: WasmProgram,
    private readonly settings: GuestSettings,
  ) {
    const memoryMb = Math.min(settings.memoryMb ?? DEFAULT_MEMORY_MB, MOST_MEMORY_MB);
    this.pod = podOf(settings);
    this.processSettings = { ownCode: program.info.ownCode, kinds: settings.kinds, memoryMb };
  }

  /** Set once the process has ended. */
  get exit(): Exit | undefined {
    return this.process.exit;
  }

  /** The last 256 KiB that this process printed. */
  get output(): string {
    return this.process.output;
  }

  /** When Go wants to run next. To fire that timer, move the clock there and `settle`. */
  get nextTimerMs(): number | undefined {
    return this.process.nextTimerMs;
  }

  /** The ids of the reconciles and handlers that have not ended. In a settled guest, each waits for time to pass. */
  get unfinished(): number[] {
    const { reconciles, handlings } = this.process.sight.state;
    return [...reconciles.keys(), ...handlings.keys()];
  }

  get controllers(): ControllerInfo[] {
    return this.process.sight.state.wiring.allControllers();
  }

  get handlers(): HandlerInfo[] {
    return this.process.sight.state.wiring.allHandlers();
  }

  /** What the operator's own code took in before its first request. A later start does not renew that. */
  get startupInputs(): Inputs {
    return { ...this.process.sight.state.startup };
  }

  /** Holds, releases and expires watch events, by `groupKind`. */
  get watches(): Watches {
    return this.process.network.server;
  }

  /** Whether a response or a watch event has yet to reach Go. */
  get hasUndelivered(): boolean {
    return this.process.network.hasResponse;
  }

  get memoryBytes(): number {
    return this.process.memory.usedBytes;
  }

  /** Ends any process, and leaves a new one about to make its first request. */
  start(options: StartOptions): void {
    const nowMs = Math.floor(options.nowMs());
    this.initialised ??= this.initialise();
    const process = this.replaceProcess(options, { ...this.initialised, startedAtMs: nowMs });
    if (process.exit) options.hooks?.onSighting?.(process.exit);
    process.network.server.lagBehind(options.lagBehind ?? []);
    process.reseed(options.seed);
  }

  /** Does one thing: hands Go a response or an event, or else serves a request, or else fires a timer that is due. */
  async step(): Promise<boolean> {
    const process = this.blockedProcess();
    if (process.exit) return false;
    if (process.network.hasResponse) process.resume(process.network.takeResponse());
    else if (process.network.hasRequest) await process.network.serveRequest();
    else return process.fireTimer();
    return true;
  }

  /** Steps until nothing can happen before the clock moves or the cluster changes. False if `maxSteps` were too few. */
  async settle(maxSteps = Infinity): Promise<boolean> {
    for (let steps = 0; steps < maxSteps; steps++) if (!(await this.step())) return true;
    return false;
  }

  /** After the caller's clock has jumped: the date is the new one, but no timer or deadline has come nearer. */
  holdTimersBack(jumpMs: number): void {
    this.process.holdTimersBack(jumpMs);
  }

  /** Lets the timers catch up with every such jump. */
  releaseTimers(): void {
    this.process.releaseTimers();
  }

  /** Ends the process where it stands, and stops listening to the cluster. A request in `intercept` has no effect. */
  kill(): void {
    this.current?.process.end(KILLED);
  }

  /** Fork the cluster at the same moment. Taking one changes nothing in the guest. */
  snapshot(): Snapshot {
    const process = this.blockedProcess();
    if (process.network.isMidRequest) throw new Error('A snapshot cannot be taken while a request takes effect.');
    return { resourceVersion: this.started().cluster.resourceVersion, state: process.save() };
  }

  /** Ends any process, and goes on from the snapshot. The cluster must be as it was then, and the clock no earlier. */
  restore({ resourceVersion, state }: Snapshot, options: RestoreOptions): void {
    const { differences } = options;
    if (!differences && options.cluster.resourceVersion !== resourceVersion) {
      throw new Error(`The snapshot is of version ${resourceVersion}, not ${options.cluster.resourceVersion}.`);
    }
    const startedAtMs = differences ? Math.floor(options.nowMs()) - state.uptimeMs : state.startedAtMs;
    const process = this.replaceProcess(options, { ...state, startedAtMs });
    if (options.seed !== undefined) process.reseed(options.seed);
    if (differences) process.network.server.announce(differences);
  }

  /** Puts off Go's next collection as far as it can be. Worth its cost before a snapshot that is restored often. */
  collectGarbage(): void {
    this.blockedProcess().resume(['collect-garbage']);
  }

  /** Queues a key. False if the controller has no queue, or its items cannot be made from a key. */
  wake(controller: string, key: ObjectKey): boolean {
    const process = this.blockedProcess();
    const context = process.sight.state.wiring.contextOf(controller);
    process.sight.wasWoken = false;
    if (context !== undefined) process.resume(['wake', String(context), formatKey(key)]);
    return process.sight.wasWoken;
  }

  /**
   * Calls a handler, predicates and all, and settles. The keys that it queues are returned, and reach no queue.
   * Returns nothing if the handler is still waiting, or ended the process.
   */
  async rerunHandler(handler: number, { event, object, oldObject }: HandlerEvent): Promise<HandlerEnded | undefined> {
    const process = this.blockedProcess();
    const type = process.sight.state.wiring.handler(handler)?.type;
    if (!type) throw new Error(`There is no handler ${handler}.`);
    const objects = [oldObject ?? object, object].map((each) => JSON.stringify({ ...each, ...type }));
    const id = process.sight.startRerun(handler, event, object, oldObject ?? object);
    process.resume(['rerun', String(handler), String(id), event, ...objects]);
    await this.settle();
    const result = process.sight.rerunResult;
    if (result && 'undecodable' in result) throw new Error(`Go cannot read the object: ${result.undecodable}`);
    return result;
  }

  private get process(): Process {
    return this.started().process;
  }

  private started(): { process: Process; cluster: Cluster } {
    if (!this.current) throw new Error('The guest has not been started.');
    return this.current;
  }

  private blockedProcess(): Process {
    this.checkBlocked();
    return this.process;
  }

  private checkBlocked(): void {
    if (this.machine?.isRunning) throw new Error('A hook that runs within Go may only kill the guest.');
  }

  private replaceProcess(surroundings: Surroundings, state: ProcessState): Process {
    this.checkBlocked();
    // Only a new instance gives back the memory of a runaway.
    if (this.current?.process.exit?.reason === 'out-of-memory') this.machine = undefined;
    this.kill();
    const loopSteps = Math.min(this.settings.loopSteps ?? DEFAULT_LOOP_STEPS, 2 ** 31 - 1);
    const limits = { memoryBytes: this.processSettings.memoryMb * 2 ** 20, loopSteps };
    this.machine ??= new Machine(this.program.module, limits);
    const process = new Process(this.machine, surroundings, this.processSettings, state);
    this.current = { process, cluster: surroundings.cluster };
    return process;
  }

  /** The result depends on the settings alone, so a trial does not depend on which trials ran before it. */
  private initialise(): ProcessState {
    const nowMs = (): number => this.settings.initialisedAtMs;
    const surroundings = { cluster: new Cluster({ nowMs, seed: 0 }), nowMs };
    const process = this.replaceProcess(surroundings, newProcessState(this.pod, INITIALISING_SEED, nowMs()));
    process.run(this.pod);
    this.collectGarbage();
    const state = process.save();
    return { ...state, network: state.network && { ...state.network, server: undefined } };
  }
}
