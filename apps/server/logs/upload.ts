import { on } from 'node:events';
import type { Readable } from 'node:stream';
import busboy from 'busboy';
import type { Request } from 'express';
import { InputError, LimitError, limits } from '#limits';

export interface UploadedFile {
  name: string;
  bytes: AsyncIterable<Uint8Array>;
}

/** Each file must be read to its end before the next is asked for. */
export type Upload = AsyncIterable<UploadedFile> | Iterable<UploadedFile>;

const MAX_FILES = 10_000;
const MAX_NAME_LENGTH = 200;
const DRAIN_MS = 30_000;

export function hasBody({ headers }: Request): boolean {
  return headers['transfer-encoding'] !== undefined || Number(headers['content-length']) > 0;
}

/** Leaves the stream open when the reader stops early, so that the client can still be told why. */
async function* bytesOf(stream: Readable): AsyncGenerator<Uint8Array> {
  try {
    yield* stream.iterator({ destroyOnReturn: false });
  } catch (error) {
    throw cutShort(error);
  }
}

function cutShort(error: unknown): InputError {
  if (error instanceof InputError) return error;
  return new InputError(`The upload is incomplete or malformed (${(error as Error).message}), so nothing was stored.`);
}

async function* partsOf(request: Request, onField: (name: string, value: string) => void): AsyncIterable<UploadedFile> {
  try {
    const form = busboy({
      headers: request.headers,
      defParamCharset: 'utf8',
      preservePath: true,
      fileHwm: 2 ** 20,
      limits: { parts: MAX_FILES + 1, fieldSize: 4 * MAX_NAME_LENGTH },
    });
    form.on('error', () => {});
    form.on('file', (_field, stream) => stream.on('error', () => {}));
    form.on('partsLimit', () => form.destroy(new LimitError(`An upload holds at most ${MAX_FILES} files.`)));
    form.on('field', (name, value) => {
      try {
        onField(name, value);
      } catch (error) {
        form.destroy(error as Error);
      }
    });
    const files = on(form, 'file', { close: ['close'] });
    if (request.destroyed) throw new Error('aborted');
    request.once('error', (error) => form.destroy(error)).pipe(form);
    for await (const [field, stream, { filename }] of files as AsyncIterable<[string, Readable, busboy.FileInfo]>)
      yield {
        name: (filename || field || 'upload').replaceAll('\0', '').slice(-MAX_NAME_LENGTH),
        bytes: bytesOf(stream),
      };
  } catch (error) {
    throw cutShort(error);
  }
}

export function refuseField(name: string): never {
  throw new InputError(`The form's part "${name}" is not a file. Send a log as a file, and options in the query.`);
}

/** The files of a request: each part of a form, or else the body itself under the name given. */
export function uploadOf(
  request: Request,
  name: string,
  onField: (name: string, value: string) => void = refuseField,
): Upload {
  // A client that is still sending would miss the answer if the connection closed now.
  request.res?.once('finish', () => {
    if (request.complete) return;
    const timer = setTimeout(() => request.destroy(), DRAIN_MS).unref();
    request
      .unpipe()
      .removeAllListeners('readable')
      .on('data', () => {})
      .once('close', () => clearTimeout(timer))
      .resume();
  });
  if (Number(request.headers['content-length']) > limits.uploadBytes())
    throw new LimitError(`The upload is larger than ${limits.uploadBytes()} bytes. Raise RELIST_MAX_UPLOAD_BYTES.`);
  return request.is('multipart/form-data') ? partsOf(request, onField) : [{ name, bytes: bytesOf(request) }];
}
