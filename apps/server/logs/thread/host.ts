import type { KubernetesEvent, Tally } from '#events';
import type { Moved } from '#processes';
import type { Prefix } from '../store/prefix.js';
import type { BlockAddress, BlockHeads, Staging } from '../store/segments.js';
import type { EventChunk } from './event-chunks.js';

/** A segment that is ready to publish: `rest` holds the blocks that are not stored yet. */
export interface Finished {
  rest: Staging;
  records: number;
}

/** What an upload adds to a log besides records. */
export interface Remarks {
  tally: Tally;
  kubernetesEvents: KubernetesEvent[];
}

/**
 * What a log thread may ask of the main thread, which alone talks to clients and to the database. The first call that
 * fails also fails every later one, and the task.
 */
export interface Host {
  heads(prefix: Prefix, after?: { revision: number; number: number }): Promise<BlockHeads[]>;
  bodies(addresses: BlockAddress[]): Promise<Uint8Array[]>;
  stage(staging: Staging): Promise<void>;
  /** The name of the upload's next file, if there is one. */
  nextFile(): Promise<string | undefined>;
  nextBytes(): Promise<Moved<Uint8Array> | undefined>;
  currentPrefix(): Promise<Prefix>;
  /** False if the log has changed since `base`. */
  commitAppend(base: Prefix, segment: Finished, added: Remarks): Promise<boolean>;
  deliver(chunk: EventChunk): Promise<void> | void;
}

export interface MainSide {
  /** Apart from any task, because an index outlives the task that built it. */
  bodies: Host['bodies'];
  callHost(jobId: number, method: keyof Host, args: unknown[]): Promise<unknown>;
}

export interface ThreadSide {
  run(key: string, jobId: number, task: string, input: unknown): Promise<{ result: unknown; heldRecords: number }>;
}
