// An upload goes to a writer as one run of pieces, whatever its files.
import type { Upload, UploadedFile } from '../upload.js';
import type { Piece } from './protocol.js';

const PIECE_BYTES = 256 * 1024;
/** So that the socket is read while a piece is parsed. */
const PIECES_AHEAD = 4;

/** `onBytes` is called whenever something arrives, however little. */
export async function* piecesOf(upload: Upload, onBytes: () => void): AsyncGenerator<Piece, undefined> {
  for await (const { name, bytes } of upload) {
    let file: string | undefined = name;
    let chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of bytes) {
      onBytes();
      chunks.push(chunk);
      size += chunk.length;
      if (size < PIECE_BYTES) continue;
      yield { file, bytes: Buffer.concat(chunks) };
      file = undefined;
      chunks = [];
      size = 0;
    }
    yield { file, bytes: Buffer.concat(chunks) };
  }
}

export async function* filesOf(first: Piece, next: () => Promise<Piece | undefined>): AsyncGenerator<UploadedFile> {
  const ask = (): Promise<Piece | undefined> => {
    const asking = next();
    asking.catch(() => {});
    return asking;
  };
  const asked = Array.from({ length: PIECES_AHEAD }, ask);
  let piece: Piece | undefined = first;
  /** True if the next piece is of the same file. */
  const advance = async (): Promise<boolean> => {
    asked.push(ask());
    piece = await asked.shift();
    return piece !== undefined && piece.file === undefined;
  };
  while (piece?.file !== undefined) {
    let hasMore = true;
    const bytes = async function* (): AsyncGenerator<Uint8Array> {
      while (hasMore && piece) {
        if (piece.bytes.length > 0) yield piece.bytes;
        hasMore = await advance();
      }
    };
    yield { name: piece.file, bytes: bytes() };
    // A reader may stop early, as at the end marker of an archive. The upload must still arrive whole.
    while (hasMore) hasMore = await advance();
  }
}
