import { createGunzip } from 'node:zlib';
import { limits } from '#limits';
import { checkExpansion } from '../bounds.js';
import type { Bytes } from './peek.js';

// Deflate expands by at most 1,032 times, which bounds what one piece can put in memory.
const PIECE_BYTES = 32 * 1024;

/** Unlike a piped stream, gives everything that comes before a damaged or missing end. */
export async function* gunzip(bytes: Bytes, file: string, onDamage: () => void): Bytes {
  const output: Buffer[] = [];
  const stream = createGunzip({ chunkSize: 256 * 1024 }).on('data', (chunk: Buffer) => output.push(chunk));
  let [damaged, closed] = [false, false];
  let [packedBytes, unpackedBytes] = [0, 0];
  let wake = (): void => {};
  stream.on('error', () => (damaged = true));
  stream.on('close', () => {
    closed = true;
    wake();
  });
  const until = (start: (done: () => void) => void): Promise<void> =>
    new Promise((resolve) => (closed ? resolve() : start((wake = resolve))));
  try {
    for await (const chunk of bytes) {
      for (let offset = 0; offset < chunk.length && !closed; offset += PIECE_BYTES) {
        await until((done) => stream.write(chunk.subarray(offset, offset + PIECE_BYTES), () => done()));
        packedBytes += Math.min(PIECE_BYTES, chunk.length - offset);
        for (const { length } of output) unpackedBytes += length;
        checkExpansion(file, packedBytes, unpackedBytes);
        // Each stretch is judged alone, so that an ordinary start does not hide a bomb.
        if (unpackedBytes > limits.recordBytes()) [packedBytes, unpackedBytes] = [0, 0];
        yield* output.splice(0);
      }
    }
    await until(() => stream.end());
    yield* output.splice(0);
    if (damaged) onDamage();
  } finally {
    stream.destroy();
  }
}
