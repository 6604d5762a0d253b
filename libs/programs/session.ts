import type { HistoryEvent } from '#events';
import { formatRef, objectId, type KubeObject } from '#kube';
import type { ApiCall, Fault } from '#kube-http';
import type { Choice } from '#runtime';
import { seededDraws } from './choices.js';
import type { RunContext } from './context.js';
import { isLock, release } from './locks.js';
import type { QueueMetrics } from './metrics.js';
import { causeIn, linesOf } from './output.js';
import { RunningProgram, type Ending } from './running-program.js';
import { isChatter, isWrite, Traffic } from './traffic.js';
import type { Landing, World } from './world.js';

const TICK_MS = 10;
const MAX_EXITS = 3;
const KEPT_OUTPUT_CHARACTERS = 256 * 1024;

export interface Exit {
  landed: number;
  ending: string;
  /** The line of its output that most likely says why. */
  cause?: string;
}

/** A program on a cluster. It is started when needed and again after it ends, as the kubelet would. */
export class Session {
  readonly traffic = new Traffic();
  /** The times that it ended by itself, with an error, for no fault of ours. */
  readonly crashes: Exit[] = [];
  /** The metrics of the present process at its last rest. */
  queue: QueueMetrics | undefined;
  output = '';
  #running: RunningProgram | undefined;
  #killed: RunningProgram | undefined;
  #moment = { after: 0, tick: 0 };

  constructor(
    private readonly context: RunContext,
    readonly world: World,
    private choices: Choice[] = [],
  ) {
    world.setHooks({
      intercept: (call) => this.#intercept(call),
      onCall: (call, outcome) => {
        context.kindsAskedFor.add(call.kind);
        const { object } = outcome;
        if (object && isWrite(call) && isLock(call.kind, object)) context.locks.set(objectId(object), object);
        this.traffic.record(call, outcome);
      },
      onUnserved: (_method, path) => this.traffic.unserved.size < 100 && this.traffic.unserved.add(path.split('?')[0]!),
      orderList: (items) => this.#reorder(items),
      watchDelayMs: (kind) => {
        const lag = this.choices.find((choice) => choice.perturbation === 'stale-cache' && choice.kind === kind);
        return lag && 'ticks' in lag ? lag.ticks * TICK_MS : 0;
      },
    });
  }

  /** From here on, only the order of Lists is perturbed. */
  stopFaults(): void {
    this.choices = this.choices.filter(({ perturbation }) => perturbation === 'list-order');
  }

  async land(event: HistoryEvent): Promise<Landing> {
    this.#moment = { after: event.sequence, tick: 0 };
    if (this.chosenNow('restart')) await this.stop('stopped, to be started after the next event');
    this.traffic.landed++;
    const landing = await this.world.land(event);
    if (!landing.skipped) this.traffic.note(`event ${event.sequence}: ${event.action} ${formatRef(event.ref)}`);
    return landing;
  }

  get isRunning(): boolean {
    return this.#running !== undefined;
  }

  chosenNow(perturbation: 'timing' | 'restart' | 'api-error'): Choice | undefined {
    const { after, tick } = this.#moment;
    return this.choices.find(
      (choice) => choice.perturbation === perturbation && choice.after === after && choice.tick === tick,
    );
  }

  /** `exited` means that it keeps ending. A program that has never got as far as a rest is the user's to mend. */
  async rest(patient = false): Promise<Ending> {
    for (let exits = 0; exits < MAX_EXITS;) {
      const running = (this.#running ??= await this.#start());
      const faultsBefore = this.traffic.injectedFaults;
      const ending = await running.rest(patient);
      this.queue = running.queue;
      if (ending !== 'exited' && running !== this.#killed) return ending;
      const { process } = running.launched;
      await this.stop(running === this.#killed ? 'killed' : process.ending);
      if (this.traffic.injectedFaults > faultsBefore || running === this.#killed) continue;
      if (!this.context.startupWatches) throw running.earlyExit();
      exits++;
      if (process.ending !== 'exited with code 0' || exits === MAX_EXITS)
        this.crashes.push({
          landed: this.traffic.landed,
          ending: process.ending!,
          cause: causeIn(linesOf(process.output)),
        });
    }
    return 'exited';
  }

  async stop(why?: string): Promise<void> {
    const running = this.#running;
    if (!running) return;
    this.#running = undefined;
    await running.launched.stop();
    this.output = (this.output + running.launched.process.output).slice(-KEPT_OUTPUT_CHARACTERS);
    if (why) this.traffic.note(`the program: ${why}`);
  }

  async #start(): Promise<RunningProgram> {
    for (const lock of this.context.locks.values()) await release(this.world, lock);
    return RunningProgram.start(this.context, this.world, this.traffic);
  }

  async #intercept(call: ApiCall): Promise<Fault | undefined> {
    if (!isWrite(call) || isChatter(call.kind) || isLock(call.kind, call.body)) return undefined;
    this.#moment.tick++;
    if (this.#running && this.chosenNow('restart')) {
      this.#killed = this.#running;
      await this.#running.launched.process.stop();
      return { when: 'before' };
    }
    const fault = this.chosenNow('api-error');
    return fault && { when: 'tookEffect' in fault && fault.tookEffect ? 'after' : 'before' };
  }

  #reorder(items: KubeObject[]): KubeObject[] {
    const choice = this.choices.find((candidate) => candidate.perturbation === 'list-order');
    if (!choice) return items;
    if (choice.order === 'reversed') return items.toReversed();
    const draw = seededDraws(choice.value, this.traffic.landed);
    const ranked = items.map((item) => ({ item, rank: draw(2 ** 31) }));
    return ranked.sort((a, b) => a.rank - b.rank).map(({ item }) => item);
  }
}
