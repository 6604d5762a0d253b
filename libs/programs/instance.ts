import { groupKind, objectId, refOf, type KubeObject } from '#kube';
import { serveCluster, type ApiCall, type ClusterServer, type Fault } from '#kube-http';
import { isLock, isPeering, labelOf } from '#trial';
import type { Ending, Instance, QueueMetrics, Restart, World } from '#trial';
import { causeIn, lastLineWith, linesOf } from './output.js';
import { RunningProgram, type ProgramContext } from './running-program.js';
import { faultOf, isChatter, isWrite, Traffic } from './traffic.js';

const LEASE = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease' };
const TICK_MS = 10;
const LONGEST_LAG_MS = 120;
const MOST_EXITS = 3;
/** Past this many events for the program, they are applied in groups. */
const MOST_WAITS = 300;
const KEPT_OUTPUT_CHARACTERS = 256 * 1024;

/** A program on a cluster. It is started when needed and again after it ends, as the kubelet would. */
export class ProgramInstance implements Instance {
  metrics: QueueMetrics | undefined;
  private readonly traffic: Traffic;
  private running: RunningProgram | undefined;
  /** The process that a restart is killing. Nothing that it still sends takes effect. */
  private killed: RunningProgram | undefined;
  /** What the next start comes after. */
  private restart: Restart | undefined;
  /** Whether watch events are being kept from it. */
  private isHolding = false;
  private panics = 0;
  /** Whether anything that it uses has changed since it was last idle. */
  private hasNews = true;
  private groupSize: number | undefined;

  private constructor(
    private readonly context: ProgramContext,
    private readonly world: World,
    private readonly server: ClusterServer,
    private readonly release: () => void,
  ) {
    const { disturbances, seen } = world;
    this.traffic = new Traffic(world);
    seen.output = '';
    world.onWrite = ({ kind }) => {
      if (seen.requestedKinds.has(kind)) this.hasNews = true;
    };
    server.hooks = {
      intercept: (call) => this.intercept(call),
      onCall: (call, outcome) => {
        const { object } = outcome;
        if (object && isWrite(call) && isLock(call.kind, object)) context.locks.set(objectId(object), object);
        if (!this.killed) this.traffic.record(call, outcome);
      },
      onUnserved: (_method, path) => this.traffic.noteUnserved(path),
      orderList: (items) => [...disturbances.reorder(world.inStartOrder(items), world.starts)],
      watchDelayMs: (kind) =>
        this.isHolding || disturbances.isRelistDue
          ? Infinity
          : Math.min(disturbances.lagOf(kind) * TICK_MS, LONGEST_LAG_MS),
    };
  }

  static async serve(context: ProgramContext, world: World, release: () => void): Promise<ProgramInstance> {
    world.ignoresLocks = true;
    for (const lease of world.cluster.list(LEASE)) world.cluster.remove(lease, lease.metadata);
    const server = await serveCluster(world.cluster, { credentials: context.credentials });
    return new ProgramInstance(context, world, server, release);
  }

  async settle(patient: boolean): Promise<Ending> {
    const { disturbances } = this.world;
    this.relistIfDue();
    for (let applied = 1; this.running && !patient; applied++) {
      if (this.hasNews) disturbances.offer('event', false);
      await this.killIfDue();
      const isHurried = disturbances.take('timing') !== undefined || applied < this.eventsPerWait();
      if (!isHurried || !this.world.applyEarly()) break;
    }
    if (this.running && !this.killed && !this.hasNews && !patient) return 'idle';
    const ending = await this.waitUntilIdle(patient);
    this.hasNews = false;
    return ending;
  }

  async stop(): Promise<void> {
    try {
      await this.stopProcess();
      await this.server.close();
    } finally {
      this.release();
    }
    if (!this.world.setup.recordsMoments) return;
    this.traffic.warnOfUnserved();
    if (this.context.program.allowNetwork)
      this.world.warn('The program ran without the sandbox, and could reach the network.');
  }

  /** `exited` means that it keeps ending. A program that has never got as far as being idle is the user's to mend. */
  private async waitUntilIdle(patient: boolean): Promise<Ending> {
    for (let exits = 0; exits < MOST_EXITS;) {
      const running = this.running ?? (await this.startProcess());
      const faultsBefore = this.traffic.injectedFaults;
      let ending = await running.waitUntilIdle(patient);
      if (this.isHolding && ending !== 'exited') {
        this.catchUp();
        if (ending === 'looping') this.world.seen.loops.pop();
        ending = await running.waitUntilIdle(patient);
      }
      const wasKilled = running === this.killed;
      if (ending !== 'exited' && !wasKilled) {
        this.noteMetrics(running);
        return ending;
      }
      const { process } = running.launched;
      await this.stopProcess();
      if (!wasKilled) this.world.trace?.push(`the program ${process.ending}`);
      if (wasKilled || this.traffic.injectedFaults > faultsBefore) continue;
      if (!this.context.startupWatches) throw running.earlyExit();
      exits++;
      if (process.ending !== 'exited with code 0' || exits === MOST_EXITS)
        this.world.crashed('exit', `The program ${process.ending}.${quoted(causeIn(linesOf(process.output)))}`);
    }
    return 'exited';
  }

  private noteMetrics({ queue, launched }: RunningProgram): void {
    const { output } = launched.process;
    if (queue && queue.panics > this.panics)
      this.world.crashed('panic', `A reconcile panicked.${quoted(lastLineWith('Observed a panic', output))}`);
    this.panics = queue?.panics ?? 0;
    this.metrics = queue && {
      added: queue.added,
      errors: queue.errors,
      timers: queue.timers,
      lastError: queue.errors > 0 ? lastLineWith('Reconciler error', output) : undefined,
    };
  }

  private async startProcess(): Promise<RunningProgram> {
    for (const lock of this.context.locks.values()) this.releaseLock(lock);
    this.catchUp();
    const unseen = this.restart ? this.world.whileDown(this.restart) : [];
    if (unseen.length > 0) this.server.lagBehind(unseen);
    this.isHolding = unseen.length > 0;
    this.restart = undefined;
    this.killed = undefined;
    this.world.restarted();
    this.running = await RunningProgram.start(this.context, this.world, this.server, this.traffic);
    return this.running;
  }

  /** Spares the next process the wait for its predecessor's lock to expire. */
  private releaseLock(lock: KubeObject): void {
    const { cluster } = this.world;
    const ref = refOf(lock);
    cluster.remove(ref, ref);
    if (isPeering(groupKind(lock)))
      cluster.put({ ...lock, metadata: { name: ref.name, namespace: ref.namespace }, status: undefined });
  }

  private async killIfDue(): Promise<boolean> {
    const restart = this.world.disturbances.takeRestart();
    if (!restart) return false;
    this.restart = restart;
    this.killed = this.running;
    await this.running?.launched.process.stop();
    return true;
  }

  private relistIfDue(): void {
    const { world, server } = this;
    const relist = world.disturbances.take('relist');
    if (!relist) return;
    world.trace?.push('the watches break');
    this.isHolding = true;
    world.goOnUnseen(relist.events);
    world.trace?.push('the caches list again');
    server.closeWatches({ expire: true });
    this.catchUp();
    this.running?.awaitWatches();
    this.hasNews = true;
  }

  private catchUp(): void {
    this.isHolding = false;
    this.server.releaseWatchEvents();
  }

  private async stopProcess(): Promise<void> {
    const { running, world } = this;
    if (!running) return;
    this.running = undefined;
    await running.launched.stop();
    world.seen.output = (world.seen.output + running.launched.process.output).slice(-KEPT_OUTPUT_CHARACTERS);
  }

  private eventsPerWait(): number {
    const { schedule, requestedKinds } = this.world.seen;
    this.groupSize ??= Math.ceil(
      schedule.steps.filter(({ event }) => requestedKinds.has(groupKind(event.ref))).length / MOST_WAITS,
    );
    if (this.groupSize > 1)
      this.world.setup.session.notes.notChecked.set(
        'single events',
        `There are so many events that they were applied ${this.groupSize} at a time. Narrow the log with --from, --to or --namespace.`,
      );
    return this.groupSize;
  }

  private async intercept(call: ApiCall): Promise<Fault | undefined> {
    const { disturbances } = this.world;
    if (this.killed) return { when: 'before' };
    if (!isWrite(call) || isChatter(call.kind, call.body)) return undefined;
    disturbances.ticks++;
    disturbances.offer(
      labelOf({ key: undefined, requests: this.traffic.requestsSinceEvent() }, call.verb, call.kind),
      true,
    );
    if (await this.killIfDue()) return { when: 'before' };
    if (disturbances.take('timing')) this.world.applyEarly();
    return faultOf(call, this.world);
  }
}

function quoted(line: string | undefined): string {
  return line ? ` Its output says: ${line.trim()}` : '';
}
