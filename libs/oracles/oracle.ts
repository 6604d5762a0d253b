import type { ApiError } from '#kube';
import type { Call, Manager, World } from '#runtime';
import type { Finding } from './finding.js';

/** What an oracle may look at while a trial runs. */
export interface Scene {
  world: World;
  manager: Manager;
  findings: Finding[];
  /** Work out the details that only a report needs. */
  explain: boolean;
}

export interface Oracle {
  /** A filter, `map` or `reconcile` has ended. */
  called?(call: Call): void;
  restarted?(): void;
  /** Something new has come in: an outside event or a timer. */
  stirred?(byEvent: boolean): void;
  /** Every event is handled and the queue is empty. */
  atRest?(): Promise<void> | undefined;
  atEnd?(): Promise<void> | void;
}

const RACES = new Set(['Conflict', 'AlreadyExists', 'NotFound']);

export function isRace(error: ApiError | undefined): boolean {
  return error !== undefined && RACES.has(error.reason);
}

/** Whether the call failed over something that will pass: an injected fault, or a race. */
export function failedByChance(call: Call | undefined): boolean {
  return (
    call?.outcome === 'threw' &&
    call.attempts.some(({ injected, raced, error }) => injected || (raced && isRace(error)))
  );
}
