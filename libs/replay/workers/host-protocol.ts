import type { Answerer } from '#confirm';
import type { Description } from '../modules/evaluate.js';
import type { FatalCall, TaskMessage } from './heartbeat.js';
import type { Outcome } from './tasks.js';

export interface HostSettings {
  threads: number;
  /** For one call of the user's code. */
  callMs: number;
  /** For each thread. */
  heapMb: number;
  /** For the whole process. */
  residentMb: number;
  isJournaled: boolean;
  usesRealCluster: boolean;
}

export type HostTask = Pick<TaskMessage, 'jobId' | 'name' | 'args' | 'fatal'>;

/** A death that is not known to be a call's doing. `suspect` is the call that was running. */
export interface Unexplained {
  death: string;
  suspect?: FatalCall;
}

export type Failure = { fatal: FatalCall } | Unexplained;

/** How one try at a task ended. */
export type Attempt<T> = { value: T } | Failure;

/** What a pool may ask of the process that holds its threads. That process serves one pool at a time. */
export interface HostSide {
  open(settings: HostSettings): void;
  /** A job's JSON comes in pieces, so that it is never in memory twice. */
  addToJob(jobId: string, totalBytes: number, offset: number, piece: Uint8Array): void;
  forgetJob(jobId: string): void;
  describe(code: string, digest: string): Promise<Attempt<Description[]>>;
  run(task: HostTask): Promise<Attempt<Outcome<unknown>>>;
  /** Asks the running tasks to stop the programs that they started, and to fail. */
  cancel(): void;
  /** Ends the threads, and gives the resident size in MB that is left. */
  close(): Promise<number>;
}

export interface PoolSide {
  askRealCluster: Answerer;
}
