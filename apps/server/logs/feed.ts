import { Moved } from '#processes';
import { Turns } from '../database/turns.js';
import type { Upload, UploadedFile } from './upload.js';

const PIECE_BYTES = 512 * 1024;

/** Hands an upload to a log thread as fast as the thread asks for it, and no faster. */
export class Feed {
  private readonly turns = new Turns();
  private readonly files: AsyncIterator<UploadedFile>;
  private chunks?: AsyncIterator<Uint8Array>;

  constructor(upload: Upload) {
    this.files = (async function* () {
      yield* upload;
    })();
  }

  nextFile(): Promise<string | undefined> {
    return this.turns.take(async () => {
      // A reader may stop early, as at the end marker of an archive. The upload must still arrive whole.
      while (this.chunks && !(await this.chunks.next()).done);
      const { done, value } = await this.files.next();
      this.chunks = done ? undefined : value.bytes[Symbol.asyncIterator]();
      return done ? undefined : value.name;
    });
  }

  nextBytes(): Promise<Moved<Uint8Array> | undefined> {
    return this.turns.take(async () => {
      const parts: Uint8Array[] = [];
      let size = 0;
      while (this.chunks && size < PIECE_BYTES) {
        const { done, value } = await this.chunks.next();
        if (done) break;
        parts.push(value);
        size += value.length;
      }
      if (size === 0) return undefined;
      const piece = Buffer.allocUnsafeSlow(size);
      parts.reduce((offset, part) => (piece.set(part, offset), offset + part.length), 0);
      return new Moved(piece, [piece.buffer]);
    });
  }
}
