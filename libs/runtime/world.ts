import { Cluster, type Change, type ClusterEnvironment } from '#cluster';
import { groupKind, type KubeObject, type ObjectType } from '#kube';
import type { Context } from '#sdk';
import { Cache } from './cache.js';
import { Call, type CallMonitor, type Verb } from './call.js';
import type { Choice } from './choice.js';
import { createContext } from './context.js';
import type { Controller, Item } from './controller.js';
import { Disturbances } from './disturbances.js';
import type { Entry, Origin, Read } from './journal.js';
import { hashText, Random } from './random.js';

/** What the trials of one task have in common. */
export interface Observations {
  monitor?: CallMonitor;
  /** Gives each trial a cluster other than the simulated one. Probes stay simulated. */
  trialCluster?: WorldOptions['copy'];
  /** Every kind that a module used, and whether it read or watched it. */
  kinds: Map<string, boolean>;
  warnings: Set<string>;
  /** Reasons why a replay with no divergence is not clean, one for each topic. */
  doubts: Map<string, string>;
}

export interface WorldOptions {
  observations: Observations;
  seed: number;
  nowMs: number;
  choices?: readonly Choice[];
  /** Forked, and so left as it is. */
  from?: Cluster;
  /** Makes the copy of `from`, in place of a fork. */
  copy?: (from: Cluster, environment: ClusterEnvironment) => Cluster;
  identify?: ClusterEnvironment['identify'];
  trace?: string[];
}

export type Fault = 'before' | 'after';

/** A cluster with its clock, cache and journal: all that a call into a module can reach. */
export class World {
  readonly cluster: Cluster;
  readonly cache: Cache;
  readonly disturbances: Disturbances;
  journal: Entry[] = [];
  readonly observations: Observations;
  readonly seed: number;
  readonly trace: string[] | undefined;
  nowMs: number;
  origin: Origin | undefined;
  writer: Call | undefined;
  /** A fault in Relist itself, which a module's `catch` must not hide. */
  internalError: unknown;
  /** Runs before each call of the client. It may kill the caller, or ask for the call to fail. */
  beforeRequest: ((call: Call, verb: Verb, kind: string, reachesServer: boolean) => Fault | undefined) | undefined;
  /** Replaces what a List returns, to ask what `map` would have done. */
  overrideList: ((read: Read) => readonly KubeObject[] | undefined) | undefined;
  private readonly streams = new Map<string, Random>();

  constructor(options: WorldOptions) {
    this.observations = options.observations;
    this.seed = options.seed;
    this.nowMs = options.nowMs;
    this.trace = options.trace;
    const environment = { nowMs: () => this.nowMs, seed: options.seed, identify: options.identify };
    const { from, copy } = options;
    this.cluster = from ? (copy?.(from, environment) ?? from.fork(environment)) : new Cluster(environment);
    this.cluster.onChange = (change) => this.record(change);
    this.disturbances = new Disturbances(options.choices ?? []);
    this.cache = new Cache(this.cluster, this.disturbances);
  }

  /** A calm copy, to try something in. */
  fork(overrides: Partial<WorldOptions> = {}): World {
    const { observations, nowMs } = this;
    // Another seed, or the copy would draw again the numbers that this world has used.
    return new World({ observations, nowMs, seed: this.seed + 7919, from: this.cluster, ...overrides });
  }

  /** Takes over the past of the world, at rest, whose cluster this one was forked from. */
  resume(paused: World): void {
    this.journal = paused.journal.slice();
    this.nowMs = paused.nowMs;
    this.origin = paused.origin;
    this.cache.resume(paused.cache);
    for (const [name, stream] of paused.streams) this.streams.set(name, stream.copy());
  }

  /** A stream for each key, so that the order in which keys run does not change what each one draws. */
  randomFor(name: string): Random {
    let stream = this.streams.get(name);
    if (!stream) this.streams.set(name, (stream = new Random(this.seed, hashText(name))));
    return stream;
  }

  use(type: ObjectType, reads: boolean): string {
    const kind = groupKind(type);
    const { kinds } = this.observations;
    if (reads ? kinds.get(kind) !== true : !kinds.has(kind)) kinds.set(kind, reads);
    return kind;
  }

  begin(controller: Controller, item: Item | undefined, argument?: KubeObject): Call {
    return new Call(controller, item, argument, this.nowMs, this.origin);
  }

  /** Runs a module's function. Gives a promise only if the function does, and it never rejects for the module's sake. */
  run(call: Call, body: (ctx: Context) => unknown, memory = call.controller.memory): Promise<void> | undefined {
    this.observations.monitor?.enter(call);
    let result: unknown;
    try {
      result = body(createContext(this, call, memory));
    } catch (error) {
      return this.finish(call, 'threw', error);
    }
    if (!isThenable(result)) return this.finish(call, 'returned', result);
    if (call.outcome === 'killed') {
      result.then(undefined, () => {});
      return this.finish(call, 'returned', undefined);
    }
    return new Promise((resolve, reject) => {
      const end = (outcome: 'returned' | 'threw', value: unknown): void => {
        try {
          resolve(this.finish(call, outcome, value));
        } catch (error) {
          reject(error);
        }
      };
      call.abandon = () => end('returned', undefined);
      result.then(
        (value) => call.outcome === 'running' && end('returned', value),
        (error) => call.outcome === 'running' && end('threw', error),
      );
    });
  }

  /** Runs a module's function that gets no context and cannot wait: a filter or a check. */
  runPlain(call: Call, body: () => unknown): void {
    this.observations.monitor?.enter(call);
    try {
      call.value = body();
      if (isThenable(call.value)) {
        call.value.then(undefined, () => {});
        call.value = undefined;
        throw new TypeError('a filter or a check must give its answer at once, not a promise');
      }
      call.outcome = 'returned';
    } catch (error) {
      call.error = error;
      call.outcome = 'threw';
    }
    this.observations.monitor?.leave();
  }

  private finish(call: Call, outcome: 'returned' | 'threw', value: unknown): undefined {
    this.observations.monitor?.leave();
    if (this.internalError) throw this.internalError;
    if (call.outcome !== 'running') return;
    call.outcome = outcome;
    if (outcome === 'threw') call.error = value;
    else call.value = value;
  }

  private record({ kind, id, before, after, resourceVersion, collected }: Change): void {
    // Events are commentary: they expire by themselves, and are no part of the state.
    if (kind === 'Event' || kind === 'Event.events.k8s.io') return;
    const entry: Entry = {
      kind,
      id,
      before,
      after,
      resourceVersion,
      collected,
      position: this.journal.length,
      atMs: this.nowMs,
      by: this.writer,
      origin: this.origin,
      handlings: undefined,
    };
    this.journal.push(entry);
    this.writer?.entries.push(entry);
    this.cache.send(entry);
  }
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === 'function';
}
