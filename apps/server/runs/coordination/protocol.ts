import type { Examination } from '#check';
import type { BodyAdvice, Stretch } from '#events';
import type { BatchResult, Comparison, ReconcilerModule, Report, TrialBatch } from '#replay';
import type { EventChunk } from '../../logs/reading/event-chunks.js';
import type { RunOptions, RunProgress } from '../../views.js';

/** With no module it is a check, with one a replay, and with more a comparison. */
export interface EngineTask {
  modules: ReconcilerModule[];
  options: RunOptions;
  threads?: number;
}

/** What the coordinator may ask of the server, which alone talks to the database and to Redis. */
export interface ServerSide {
  kinds(writers?: readonly string[]): Promise<string[]>;
  /** Resolves once every chunk has been passed to `receive`. */
  sendEvents(kinds: readonly string[], stretch?: Stretch): Promise<void>;
  /** The part of a check that needs the whole log. */
  examine(): Promise<Examination>;
  progress(progress: RunProgress): void;
  /** Gives a number by which to ask for the results. */
  distribute(packedJob: Uint8Array, batches: TrialBatch[]): number;
  batchResult(distribution: number, index: number): Promise<BatchResult>;
}

export interface CoordinatorSide {
  run(
    task: EngineTask,
    log: { warnings: string[]; bodyAdvice: BodyAdvice },
    hasWorkers: boolean,
  ): Promise<Report | Comparison>;
  receive(chunk: EventChunk): void;
  residentMb(): number;
}
