export type Bytes = AsyncIterable<Uint8Array>;

export const asBuffer = (chunk: Uint8Array): Buffer => Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);

/** The first bytes of a stream, and the whole stream again. */
export async function peek(bytes: Bytes, sizeBytes: number): Promise<{ start: Buffer; bytes: Bytes }> {
  const iterator = bytes[Symbol.asyncIterator]();
  const chunks: Uint8Array[] = [];
  let [length, done] = [0, false];
  while (length < sizeBytes && !done) {
    const next = await iterator.next();
    if (next.done) done = true;
    else length += chunks[chunks.push(next.value) - 1]!.length;
  }
  async function* again(): Bytes {
    try {
      yield* chunks.splice(0);
      if (!done) yield* { [Symbol.asyncIterator]: () => iterator };
    } finally {
      await iterator.return?.();
    }
  }
  return { start: Buffer.concat(chunks, Math.min(length, sizeBytes)), bytes: again() };
}
