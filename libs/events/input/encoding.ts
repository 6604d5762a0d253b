import { isAscii, isUtf8 } from 'node:buffer';
import { StringDecoder } from 'node:string_decoder';
import { asBuffer, peek, type Bytes } from './peek.js';

const SIGNATURES: [RegExp, string][] = [
  [/^28b52ffd/, 'compressed with zstd. Decompress it, or use gzip'],
  [/^425a683[1-9]/, 'compressed with bzip2. Decompress it, or use gzip'],
  [/^fd377a585a00/, 'compressed with xz. Decompress it, or use gzip'],
  [/^377abcaf271c/, 'a 7-Zip archive. Unpack it, or use tar or zip'],
  [/^6b387300/, 'Kubernetes protobuf. Ask for JSON instead'],
  [/^(fffe0000|0000feff)/, 'UTF-32. Save it as UTF-8'],
];

export type Decoded = { text: AsyncIterable<string> } | { seemsToBe: string };

/** UTF-8 or UTF-16, with or without a byte-order mark. */
export async function decode(input: Bytes, onInvalid: () => void): Promise<Decoded> {
  const { start, bytes } = await peek(input, 512);
  const signature = SIGNATURES.find(([pattern]) => pattern.test(start.toString('hex', 0, 8)));
  if (signature) return { seemsToBe: signature[1] };
  const utf16 = utf16Order(start);
  return { text: utf16 ? decodeUtf16(bytes, utf16) : decodeUtf8(bytes, onInvalid) };
}

function utf16Order([a, b, c, d]: Buffer): 'utf-16le' | 'utf-16be' | undefined {
  if ((a === 0xff && b === 0xfe) || (a && b === 0 && c && d === 0)) return 'utf-16le';
  if ((a === 0xfe && b === 0xff) || (a === 0 && b && c === 0 && d)) return 'utf-16be';
  return undefined;
}

async function* decodeUtf16(bytes: Bytes, encoding: string): AsyncIterable<string> {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of bytes) yield decoder.decode(chunk, { stream: true });
  yield decoder.decode();
}

async function* decodeUtf8(bytes: Bytes, onInvalid: () => void): AsyncIterable<string> {
  let carried: Buffer = Buffer.alloc(0);
  let valid = true;
  for await (const chunk of bytes) {
    const buffer = carried.length > 0 ? Buffer.concat([carried, chunk]) : asBuffer(chunk);
    const whole = buffer.subarray(0, lastBoundary(buffer));
    carried = Buffer.from(buffer.subarray(whole.length));
    // Nearly every chunk is ASCII, which only needs copying.
    if (isAscii(whole)) yield whole.toString('latin1');
    else {
      if (valid && !(valid = isUtf8(whole))) onInvalid();
      yield whole.toString();
    }
  }
  yield new StringDecoder().end(carried);
}

/** Before a last character that may go on in the next chunk. */
function lastBoundary(buffer: Buffer): number {
  for (let index = buffer.length - 1; index >= Math.max(0, buffer.length - 3); index--) {
    if (buffer[index]! < 0x80) break;
    if (buffer[index]! >= 0xc0) return index;
  }
  return buffer.length;
}
