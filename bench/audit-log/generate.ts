import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import type { KubeObject } from '#kube';
import { Traffic } from './traffic.js';

const LINES_PER_CHUNK = 500;

/** Writes a day's audit log of that many lines, and gives the objects that the cluster holds at its end. */
export async function generateAuditLog(path: string, lines: number, seed = 1): Promise<KubeObject[]> {
  const traffic = new Traffic(lines, seed);
  function* chunks(): Generator<string> {
    for (let left = lines; left > 0; left -= LINES_PER_CHUNK)
      yield Array.from({ length: Math.min(left, LINES_PER_CHUNK) }, () => `${traffic.nextLine()}\n`).join('');
  }
  await pipeline(chunks, createWriteStream(path));
  return [...traffic.objects.values()];
}
