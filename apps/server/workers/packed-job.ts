import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import type { ReplayJob } from '#replay';

export async function packJob(job: ReplayJob): Promise<Uint8Array> {
  return promisify(gzip)(JSON.stringify(job), { level: 1 });
}

export async function unpackJob(packed: Uint8Array): Promise<ReplayJob> {
  return JSON.parse((await promisify(gunzip)(packed)).toString()) as ReplayJob;
}
