import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import type { LogRecord, RecordHead } from '#events';

// Reading one body unpacks its whole block, so blocks are only as large as compression needs.
const BLOCK_BYTES = 32 * 1024;
const BLOCK_RECORDS = 500;
/** A page of heads is many blocks, so each must be small even if its records have no bodies. */
const BLOCK_HEAD_CHARACTERS = 512 * 1024;

export interface PackedBlock {
  heads: Uint8Array;
  bodies: Uint8Array;
}

/** Quality 1 is both faster and smaller than any level of gzip on Kubernetes objects. */
function compress(bytes: Buffer): Uint8Array {
  const params = {
    [constants.BROTLI_PARAM_QUALITY]: 1,
    [constants.BROTLI_PARAM_LGWIN]: 18,
    [constants.BROTLI_PARAM_SIZE_HINT]: bytes.length,
  };
  // A copy, because the result is a view that keeps a larger buffer alive.
  return new Uint8Array(brotliCompressSync(bytes, { params }));
}

/** Bodies are stored as a count, the offset at which each ends, and their text. An absent body is an empty one. */
export function pack(records: LogRecord[]): PackedBlock {
  let end = 4 * (records.length + 1);
  const bytes = Buffer.allocUnsafe(records.reduce((size, { body = '' }) => size + Buffer.byteLength(body), end));
  bytes.writeUInt32LE(records.length);
  records.forEach(({ body = '' }, i) => bytes.writeUInt32LE((end += bytes.write(body, end)), 4 * (i + 1)));
  return { heads: compress(Buffer.from(JSON.stringify(records.map(({ head }) => head)))), bodies: compress(bytes) };
}

export function unpackHeads(packed: Uint8Array): RecordHead[] {
  return JSON.parse(brotliDecompressSync(packed).toString()) as RecordHead[];
}

export function unpackBodies(packed: Uint8Array): (index: number) => string | undefined {
  const bytes = brotliDecompressSync(packed, { chunkSize: BLOCK_BYTES + 8 * 1024 });
  return (index) => {
    const start = index === 0 ? 4 * (bytes.readUInt32LE() + 1) : bytes.readUInt32LE(4 * index);
    return bytes.toString('utf8', start, bytes.readUInt32LE(4 * (index + 1))) || undefined;
  };
}

export function charactersOf(head: RecordHead): number {
  return Object.values(head).reduce<number>((sum, field) => sum + (typeof field === 'string' ? field.length : 0), 0);
}

export function isBlockFull(records: number, bodyBytes: number, headCharacters: number): boolean {
  return records >= BLOCK_RECORDS || bodyBytes >= BLOCK_BYTES || headCharacters >= BLOCK_HEAD_CHARACTERS;
}

export function sizeOf(blocks: PackedBlock[]): number {
  return blocks.reduce((size, { heads, bodies }) => size + heads.length + bodies.length, 0);
}
