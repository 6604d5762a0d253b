import type { Fault, ObjectRef } from '#kube';
import type { FieldIndex } from '#sdk';
import { failureOf, isThenable, type Invocation, type Random, type Verb, type World } from '#trial';
import type { Cache } from './cache.js';

/** What a module's requests need of the manager that runs it. */
export interface Host {
  world: World;
  cache: Cache;
  indexes: readonly FieldIndex[];
  /** Runs before each request. It may kill the caller, or ask for the request to fail. */
  beforeRequest(
    caller: Caller,
    verb: Verb,
    kind: string,
    reachesServer: boolean,
    guarded?: ObjectRef,
  ): Fault | undefined;
  /** Gives a promise if other controllers are to work before the caller's next request. */
  overlap(caller: Caller): Promise<void> | undefined;
  randomFor(name: string): Random;
}

/** A module's `reconcile` or `map` while it runs. */
export class Caller {
  state: 'running' | 'ended' | 'killed' = 'running';
  /** What the function returned. */
  value: unknown;
  /** A fault in Relist itself, which a module's `catch` must not hide. */
  internalError: unknown;
  private abandon: (() => void) | undefined;

  constructor(
    readonly host: Host,
    readonly invocation: Invocation,
    readonly fieldManager: string,
    /** Moves on with each run, so that a rotating List order does not repeat. */
    readonly round: number,
  ) {}

  /** Gives a promise only if the function does, and it never rejects for the module's sake. */
  run(body: () => unknown): Promise<void> | undefined {
    this.host.world.setup.session.monitor?.enter(this.invocation);
    let result: unknown;
    try {
      result = body();
    } catch (error) {
      return this.end(error, true);
    }
    if (!isThenable(result)) return this.end(result, false);
    return new Promise((resolve, reject) => {
      const end = (value: unknown, threw: boolean): void => {
        try {
          resolve(this.end(value, threw));
        } catch (error) {
          reject(error);
        }
      };
      this.abandon = () => end(undefined, false);
      if (this.state === 'killed') this.abandon();
      result.then(
        (value) => this.state === 'running' && end(value, false),
        (error) => this.state === 'running' && end(error, true),
      );
    });
  }

  /** Ends the wait for a function whose requests will never be answered. */
  kill(): void {
    this.state = 'killed';
    this.abandon?.();
  }

  /** Makes a call, after the other controllers if it is their turn. */
  inTurn<T>(call: () => Promise<T>): Promise<T> {
    const stop = (error: unknown): never => {
      this.internalError = error;
      throw error;
    };
    return this.host.overlap(this)?.then(call, stop) ?? call();
  }

  /** Lets the trial disturb a request before it is served. */
  admit(verb: Verb, kind: string, reachesServer: boolean, guarded?: ObjectRef): Fault | 'dead' | undefined {
    if (this.state === 'ended')
      this.host.world.warn(
        `The module called ${verb} on ${kind} after its function had returned, and the call was not served. Await every call.`,
      );
    if (this.state !== 'running') return 'dead';
    const fault = this.host.beforeRequest(this, verb, kind, reachesServer, guarded);
    return this.state === 'running' ? fault : 'dead';
  }

  private end(value: unknown, threw: boolean): undefined {
    this.host.world.setup.session.monitor?.leave();
    if (this.internalError) throw this.internalError;
    if (this.state !== 'running') return;
    this.state = 'ended';
    if (threw) this.invocation.failure = failureOf(value, this.invocation);
    else this.value = value;
  }
}
