import type { KubernetesEvent, Tally } from '#events';
import type { BlockCursor, BlockSource, Draft, KeyBucket, Prefix, Staging } from '../store/blocks.js';

/** Some bytes of an upload. The first piece of each file has its name. */
export interface Piece {
  file?: string;
  bytes: Uint8Array;
}

export interface Reading {
  secretKey: string;
  keepSecrets: boolean;
  sourceCluster?: string;
  isAppend: boolean;
}

export interface Keyed {
  draft: Draft;
  keys: KeyBucket[];
}

export interface Received extends Keyed {
  tally: Tally;
  kubernetesEvents: KubernetesEvent[];
}

/** The keys of a log as far as one of its blocks. */
export interface KeysSoFar {
  generation: number;
  through?: BlockCursor;
  keys: KeyBucket[];
}

/** A writer keeps nothing between calls. Each `segmentId` is a new one, for the draft that the call makes. */
export interface WriterSide {
  /** Reads an upload. A record that several of its files hold is kept once. The keys are those of a log of it alone. */
  receive(segmentId: string, first: Piece, reading: Reading): Promise<Received>;
  /** The draft less what the log has, which may be the draft itself, and the log's keys that it changes. */
  withoutKnown(segmentId: string, draft: Draft, logId: string): Promise<Keyed>;
  /** The records of a prefix at these positions, which ascend. */
  copy(segmentId: string, prefix: Prefix, positions: Uint32Array): Promise<Draft>;
  keysOf(prefix: Prefix, earlier?: KeysSoFar): Promise<KeysSoFar>;
  residentMb(): number;
}

/** What a writer may ask of the server. */
export interface ServerSide extends BlockSource {
  /** Of the upload that is being received into that segment. Undefined at its end. */
  nextPiece(segmentId: string): Promise<Piece | undefined>;
  stage(staging: Staging): Promise<void>;
  keys(logId: string, numbers: number[]): Promise<KeyBucket[]>;
}
