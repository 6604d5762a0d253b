import type { ObjectRef } from '#kube';
import type { CelInvariant } from '#replay';

export const DEFAULT_GRACE_SECONDS = 60;

export interface CheckOptions {
  /** Each is a time or a sequence number, and is included. */
  from?: string;
  to?: string;
  namespace?: string[];
  invariants?: CelInvariant[];
  /** How long a rule must stay false to count as broken. */
  graceSeconds?: number;
  /**
   * The log goes on growing, and all but this many of its last records were checked before. Only what happened in
   * those, or still goes on, is reported.
   */
  newRecords?: number;
}

/** A Namespace counts as being in itself. */
export function isChosen({ namespace: chosen }: CheckOptions, { kind, namespace = '', name }: ObjectRef): boolean {
  return !chosen?.length || chosen.includes(kind === 'Namespace' ? name : namespace);
}
