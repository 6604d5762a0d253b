import { Readable } from 'node:stream';
import { InputError, LimitError } from '#limits';
import { checkExpansion, formatSize } from '../bounds.js';
import type { Bytes } from './peek.js';

export interface Member {
  name: string;
  bytes: Bytes;
}

// A zip's index is at its end, and a copy on disk would hold Secret values, so it is read in memory.
const MAX_ZIP_BYTES = 256 * 2 ** 20;

export async function* tarMembers(bytes: Bytes, onDamage: () => void): AsyncIterable<Member> {
  const extract = (await import('tar-stream')).extract();
  const source = Readable.from(bytes, { objectMode: false });
  let sourceError: unknown;
  source.on('error', (error) => extract.destroy((sourceError = error))).pipe(extract);
  try {
    for await (const entry of extract) {
      // The reader of a member may stop early, which must not destroy the archive's stream.
      const iterator = entry[Symbol.asyncIterator]();
      const rest = { [Symbol.asyncIterator]: () => ({ next: () => iterator.next() }) } as Bytes;
      if (entry.header.type === 'file') yield { name: entry.header.name, bytes: untilDamage(rest, () => {}) };
      while (!(await iterator.next()).done);
    }
  } catch {
    if (sourceError) throw sourceError;
    onDamage();
  } finally {
    source.destroy();
  }
}

export async function* zipMembers(bytes: Bytes, file: string, onDamage: () => void): AsyncIterable<Member> {
  const { fromBufferPromise } = (await import('yauzl')).default;
  const whole = await readZip(bytes, file);
  try {
    const zip = await fromBufferPromise(whole);
    for await (const entry of zip.eachEntry()) {
      if (entry.fileName.endsWith('/')) continue;
      if (entry.isEncrypted()) throw new InputError(`${file} is encrypted. Unpack it, and give the folder.`);
      checkExpansion(file, entry.compressedSize, entry.uncompressedSize);
      yield { name: entry.fileName, bytes: untilDamage(await zip.openReadStreamPromise(entry), onDamage) };
    }
  } catch (error) {
    if (error instanceof InputError) throw error;
    onDamage();
  }
}

async function readZip(bytes: Bytes, file: string): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let sizeBytes = 0;
  for await (const chunk of bytes) {
    if ((sizeBytes += chunk.length) > MAX_ZIP_BYTES) {
      throw new LimitError(
        `${file} is past the limit of ${formatSize(MAX_ZIP_BYTES)} for a zip archive. Unpack it, or use tar and gzip.`,
      );
    }
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

async function* untilDamage(bytes: Bytes, onDamage: () => void): Bytes {
  try {
    yield* bytes;
  } catch {
    onDamage();
  }
}
