import type { Bridge } from '#confirm';
import type { TaskName } from './tasks.js';

/** The slots of the memory through which a worker shows which call of the module it is in. */
export const Slot = { beats: 0, inCall: 1, run: 2, call: 3, cancelled: 4 } as const;

export function createHeartbeat(): Int32Array {
  return new Int32Array(new SharedArrayBuffer(4 * Object.keys(Slot).length));
}

/** A call that killed its worker. Trials are repeatable, so another worker can go up to it and stop short. */
export interface FatalCall {
  run: number;
  call: number;
  cause: string;
  /** Completes "The reconcile of … ". */
  what: string;
}

export interface TaskMessage {
  jobId: string;
  /** The job as JSON. Shared memory spares a copy of the log for each task. */
  job: Uint8Array;
  name: TaskName;
  args: unknown[];
  heartbeat: Int32Array;
  fatal?: FatalCall;
  /** Whether to write each call in the journal. */
  isJournaled: boolean;
  /** The line to a real API server, if trials are to run on one. */
  bridge?: Bridge;
}
