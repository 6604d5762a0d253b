import type { BlockSource, Snapshot } from '../store/blocks.js';
import type { EventChunk } from './event-chunks.js';
import type { QuestionName } from './questions.js';

export interface Asking {
  snapshot: Snapshot;
  /** Whether a later snapshot will do, or for a very large log a slightly earlier one. */
  isLatest: boolean;
  name: QuestionName;
  args: unknown[];
}

export interface ReaderSide {
  ask(asking: Asking): Promise<{ answer: unknown; heldRecords: number }>;
}

/** What a reader may ask of the server. */
export interface ServerSide extends BlockSource {
  deliver(recipient: number, chunk: EventChunk): Promise<void> | void;
}
