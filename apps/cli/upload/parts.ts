import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { basename, relative, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { pack } from 'tar-stream';
import { filesIn, isDocumentation, printable } from '#events';

/** One file of the form. */
export interface Part {
  name: string;
  /** A pipe cannot be read twice, so it can be neither hashed beforehand nor sent again. */
  isRepeatable: boolean;
  open(): AsyncIterable<Uint8Array>;
}

export async function partsOf(paths: readonly string[]): Promise<Part[]> {
  const parts: Part[] = [];
  for (const path of paths) {
    if (isDocumentation(path) && !paths.every(isDocumentation))
      console.error(`warning: Not sent: ${printable(path)} is documentation.`);
    else parts.push(await partOf(path));
  }
  return parts;
}

async function partOf(path: string): Promise<Part> {
  if (path === '-') return { name: 'stdin', isRepeatable: false, open: () => process.stdin };
  const found = await stat(path);
  const name = basename(resolve(path));
  // In an archive, as in a folder, a file that is no log is passed over. In a form it refuses the upload.
  if (found.isDirectory()) return { name, isRepeatable: true, open: () => archiveOf(path) };
  return { name, isRepeatable: found.isFile(), open: () => createReadStream(path) };
}

/** Holds no times, so the same files give the same bytes. */
function archiveOf(folder: string): AsyncIterable<Uint8Array> {
  const archive = pack();
  const fill = async (): Promise<void> => {
    for await (const path of filesIn(folder)) {
      const { size } = await stat(path);
      if (size === 0) continue;
      const entry = archive.entry({ name: relative(folder, path), size, mtime: new Date(0) });
      // A log that is being written may have grown meanwhile.
      await pipeline(createReadStream(path, { end: size - 1 }), entry);
    }
    archive.finalize();
  };
  fill().catch((error: Error) => archive.destroy(error));
  return archive as AsyncIterable<Uint8Array>;
}

/** The body of a `multipart/form-data` request, which `FormData` would hold in memory whole. */
export async function* formOf(parts: Part[], boundary: string): AsyncIterable<string | Uint8Array> {
  for (const part of parts) {
    const name = encodeURIComponent(part.name).replace(/['()*]/g, (sign) => `%${sign.charCodeAt(0).toString(16)}`);
    yield `--${boundary}\r\nContent-Disposition: form-data; name="file"; filename*=utf-8''${name}\r\n\r\n`;
    yield* part.open();
    yield '\r\n';
  }
  yield `--${boundary}--\r\n`;
}
