import type { ApiError, KubeObject, ObjectKey, ObjectRef } from '#kube';
import type { Controller, Item } from './controller.js';
import type { Entry, Origin, Read } from './journal.js';

export type Verb = 'get' | 'list' | 'create' | 'update' | 'patch' | 'apply' | 'delete';

/** A write that was tried, or a live read that failed. */
export interface Attempt {
  verb: Verb;
  ref: ObjectRef;
  onStatus: boolean;
  answer?: KubeObject;
  /** The status that an update carried, if the server did not end up with it. */
  unsavedStatus?: unknown;
  error?: ApiError;
  injected?: true;
  /** It was refused after the caller had read something out of date. */
  raced?: boolean;
}

/** One run of `reconcile` or `map`, and all that it did. */
export class Call {
  readonly reads: Read[] = [];
  readonly attempts: Attempt[] = [];
  readonly entries: Entry[] = [];
  outcome: 'running' | 'returned' | 'threw' | 'killed' = 'running';
  drewRandom = false;
  value: unknown;
  error: unknown;
  /** Ends the wait for a call that will never settle. */
  abandon: () => void = () => {};

  constructor(
    readonly controller: Controller,
    /** The key of a reconcile; absent for a `map`. */
    readonly item: Item | undefined,
    /** The object given to a `map` or a filter. */
    readonly argument: KubeObject | undefined,
    readonly startedMs: number,
    readonly origin: Origin | undefined,
  ) {}

  /** The keys that a `map` returned. */
  get keys(): ObjectKey[] {
    return this.outcome === 'returned' && Array.isArray(this.value) ? (this.value as ObjectKey[]) : [];
  }
}

/** Lets the thread that runs a trial be watched from outside, since a module that spins never yields. */
export interface CallMonitor {
  /** Throws to end the trial, if this call is known never to return. */
  enter(call: Call): void;
  leave(): void;
}

export function messageOf(error: unknown): string {
  const message = (error as { message?: unknown } | null | undefined)?.message;
  return typeof message === 'string' ? message : String(error);
}
