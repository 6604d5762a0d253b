import { gunzipSync } from 'node:zlib';
import { limits } from '#limits';

/** JSON in base64, as Pub/Sub delivers it, or gzipped first, as CloudWatch does for Lambda and Kinesis. */
export function decodedJson(text: string): string | undefined {
  if (/^e[wy]/.test(text)) return Buffer.from(text, 'base64').toString();
  if (!text.startsWith('H4sI')) return undefined;
  try {
    return gunzipSync(Buffer.from(text, 'base64'), { maxOutputLength: limits.recordBytes() }).toString();
  } catch {
    return undefined;
  }
}
