import type { Memo } from '#oracles';
import type { Expectation, Invariant } from '#sdk';
import type { Choice, Driver, Session } from '#trial';
import type { Reproduction } from '../report.js';

/** All that decides a trial, but for the reconciler and the choices. */
export type Case = Pick<
  Reproduction,
  'events' | 'identities' | 'definitions' | 'invariants' | 'seed' | 'drift' | 'expect' | 'standIns'
>;

/** A case with its choices: what a reproduction holds. */
export type Chosen = Case & Pick<Reproduction, 'choices'>;

/** One version of a reconciler, ready to run. */
export interface Subject {
  driver: Driver;
  /** The rules that its module states. */
  invariants: readonly Invariant[];
  expect: readonly Expectation[];
  /** Unless the replay's options say otherwise. */
  standIns: boolean;
  memo: Memo | undefined;
}

export interface LabSession extends Session {
  /** Told of each run as it starts, so that a call that never returns can be traced to it. */
  beginRun?(fingerprint: number, driver: Driver, given: Case, choices: readonly Choice[]): void;
  /** Reconciles and events so far, as a measure of work that does not depend on the machine. */
  work: number;
}
