// A log in which every line is a write, and what it costs to append to it after a restart.
import { createWriteStream, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { watchPeakMib } from './process-usage.js';
import { get, serve, timed, upload } from './service.js';
import { spread } from './spread.js';

const [FEW, MANY] = [1000, 1_000_000];
const WRITES_PER_OBJECT = 50;
const LINES_PER_CHUNK = 500;
const RESTARTS = 5;
const START_MS = Date.parse('2026-01-05T00:00:00Z');

interface Figures {
  uploadMs: number;
  peakMib: number;
  firstAppendsMs: number[];
}

export async function benchWrites(): Promise<string> {
  const [few, many] = [await measure(FEW), await measure(MANY)];
  const ratios = many.firstAppendsMs.map((ms, restart) => ms / few.firstAppendsMs[restart]!);
  return [
    `${MANY.toLocaleString('en-US')} writes to ${(MANY / WRITES_PER_OBJECT).toLocaleString('en-US')} objects`,
    `  upload: ${(many.uploadMs / 1000).toFixed(1)} s, ${many.peakMib.toFixed(0)} MiB`,
    `  the first append after a restart: ${spread(ratios, 2)} times as long as with ${FEW} writes; ` +
      `${spread(many.firstAppendsMs, 0)} against ${spread(few.firstAppendsMs, 0)} ms`,
  ].join('\n');
}

async function measure(writes: number): Promise<Figures> {
  const folder = mkdtempSync(join(tmpdir(), 'relist-bench-'));
  const [path, data] = [join(folder, 'audit.log'), join(folder, 'data')];
  const objects = writes / WRITES_PER_OBJECT;
  await pipeline(chunksOf(writes, objects), createWriteStream(path));
  let server = await serve(data);
  try {
    const peakMib = watchPeakMib(server.pid);
    const [uploadMs, { id, events }] = await timed(() => upload(server.api, path));
    if (events !== writes) throw new Error(`The server stored ${events} of ${writes} writes.`);
    const figures: Figures = { uploadMs, peakMib: peakMib(), firstAppendsMs: [] };
    for (let restart = 0; restart < RESTARTS; restart++) {
      await server.stop();
      server = await serve(data);
      const request = { method: 'POST', body: lineOf(writes + restart, objects) };
      const [ms, { stored }] = await timed(() => get<{ stored: number }>(`${server.api}/logs/${id}/events`, request));
      if (stored !== 1) throw new Error('The append was not stored.');
      figures.firstAppendsMs.push(ms);
    }
    return figures;
  } finally {
    await server.stop();
    rmSync(folder, { recursive: true });
  }
}

function* chunksOf(writes: number, objects: number): Generator<string> {
  for (let first = 0; first < writes; first += LINES_PER_CHUNK)
    yield Array.from({ length: LINES_PER_CHUNK }, (_, index) => lineOf(first + index, objects)).join('');
}

/** Each ConfigMap is made, and then all are updated in turn. */
function lineOf(nth: number, objects: number): string {
  const index = nth % objects;
  const [namespace, name] = [`team-${index % 100}`, `settings-${index}`];
  const isNew = nth < objects;
  const time = new Date(START_MS + 50 * nth).toISOString();
  const metadata = { namespace, name, uid: `uid-${index}`, resourceVersion: String(nth + 1) };
  const event = {
    apiVersion: 'audit.k8s.io/v1',
    kind: 'Event',
    level: 'RequestResponse',
    auditID: `00000000-0000-4000-8000-${String(nth).padStart(12, '0')}`,
    stage: 'ResponseComplete',
    requestURI: `/api/v1/namespaces/${namespace}/configmaps${isNew ? '' : `/${name}`}`,
    verb: isNew ? 'create' : 'update',
    user: { username: 'deployer' },
    objectRef: { resource: 'configmaps', namespace, name, apiVersion: 'v1' },
    responseStatus: { code: isNew ? 201 : 200 },
    responseObject: { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { revision: String(nth) } },
    requestReceivedTimestamp: time,
    stageTimestamp: time,
  };
  return `${JSON.stringify(event)}\n`;
}
