// A live log keeps all that ever went wrong, so a schedule's check looks only at what came since its last verdict.
import { createHash } from 'node:crypto';
import type { Run } from '../runs/run.entity.js';
import type { RunOptions } from '../views.js';

/** How far a schedule's checks have got. */
export interface Checked {
  revision: number;
  /** Of the log and of what was sought in it. With another log or other rules, everything is new. */
  key: string;
}

function keyOf(logId: string | null, { namespace, invariants, graceSeconds }: RunOptions): string {
  const sought = JSON.stringify([logId, namespace, invariants, graceSeconds]);
  return createHash('sha256').update(sought).digest('hex');
}

export function checkedBy({ logId, logRevision, options }: Run): Checked | null {
  return options.newRecords === undefined ? null : { revision: logRevision ?? 0, key: keyOf(logId, options) };
}

export function newRecordsIn(
  log: { id: string; revision: number },
  options: RunOptions,
  checked: Checked | null,
): number {
  return log.revision - (checked?.key === keyOf(log.id, options) ? checked.revision : 0);
}
