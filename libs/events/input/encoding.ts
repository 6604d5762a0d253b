import { asBuffer, peek, type Bytes } from './peek.js';

const SIGNATURES: [RegExp, string][] = [
  [/^28b52ffd/, 'compressed with zstd. Decompress it, or use gzip'],
  [/^425a683[1-9]/, 'compressed with bzip2. Decompress it, or use gzip'],
  [/^fd377a585a00/, 'compressed with xz. Decompress it, or use gzip'],
  [/^377abcaf271c/, 'a 7-Zip archive. Unpack it, or use tar or zip'],
  [/^6b387300/, 'Kubernetes protobuf. Ask for JSON instead'],
  [/^(fffe0000|0000feff)/, 'UTF-32. Save it as UTF-8'],
];

/** What the decoder puts for bytes that it cannot read. */
const REPLACEMENT = '\ufffd';

export type Decoded = { text: AsyncIterable<string> } | { seemsToBe: string };

/** UTF-8 or UTF-16, with or without a byte-order mark. */
export async function decode(input: Bytes, onInvalid: () => void): Promise<Decoded> {
  const { start, bytes } = await peek(input, 512);
  const signature = SIGNATURES.find(([pattern]) => pattern.test(start.toString('hex', 0, 8)));
  if (signature) return { seemsToBe: signature[1] };
  return { text: decodeAs(utf16Order(start) ?? 'utf-8', bytes, onInvalid) };
}

function utf16Order([a, b, c, d]: Buffer): 'utf-16le' | 'utf-16be' | undefined {
  if ((a === 0xff && b === 0xfe) || (a && b === 0 && c && d === 0)) return 'utf-16le';
  if ((a === 0xfe && b === 0xff) || (a === 0 && b && c === 0 && d)) return 'utf-16be';
  return undefined;
}

async function* decodeAs(encoding: string, bytes: Bytes, onInvalid: () => void): AsyncIterable<string> {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of bytes) {
    const text = decoder.decode(chunk, { stream: true });
    if (encoding === 'utf-8' && text.includes(REPLACEMENT) && !asBuffer(chunk).includes(REPLACEMENT)) onInvalid();
    yield text;
  }
  yield decoder.decode();
}
