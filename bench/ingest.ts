import { createReadStream, mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { Report } from '#replay';
import { generateAuditLog } from './audit-log/generate.js';
import { cpuSecondsOf, watchPeakMib } from './process-usage.js';
import { get, serve, timed, upload } from './service.js';

export interface IngestFigures {
  lines: number;
  events: number;
  objects: number;
  logBytes: number;
  databaseBytes: number;
  /** Reading the file and `JSON.parse` of each line, and nothing else. */
  parseMs: number;
  /** From the first byte sent to the 201 with the log's summary. */
  ingestMs: number;
  /** The same two as processor time, which other work on the machine disturbs less. The server's is Linux only. */
  parseCpuMs: number;
  ingestCpuMs?: number;
  /** The server's peak resident memory by the end of the upload, the queries and the replay. Linux only. */
  peakBytes: Record<'upload' | 'queries' | 'replay', number | undefined>;
  /** Of other requests during the upload. */
  requests: number;
  p99Ms: number;
  /** The slowest of ten points across the log, for a page of 1,000 objects. */
  stateMs: number;
  /** Every page of the final state. */
  wholeStateMs: number;
  timelineMs: number;
  /** The first query after a restart, which rebuilds the index. */
  coldStateMs: number;
  /** A calm trial of `tailscale-ingress@fixed`, from the request to the report. */
  replayMs: number;
  replayedEvents: number;
}

async function justParse(path: string): Promise<void> {
  let rest = '';
  for await (const chunk of createReadStream(path, { encoding: 'utf8', highWaterMark: 2 ** 18 })) {
    const lines = (rest + chunk).split('\n');
    rest = lines.pop()!;
    for (const line of lines) JSON.parse(line);
  }
}

/** Asks for the URLs in turn until `work` ends, and gives the latencies, sorted. */
async function latenciesDuring(work: Promise<unknown>, urls: string[]): Promise<number[]> {
  let running = true;
  work.finally(() => (running = false)).catch(() => {});
  const latencies: number[] = [];
  while (running) {
    latencies.push((await timed(() => get(urls[latencies.length % urls.length]!)))[0]);
    await delay(25);
  }
  return latencies.sort((a, b) => a - b);
}

async function countState(log: string): Promise<number> {
  let count = 0;
  for (let cursor: string | null = ''; cursor !== null;) {
    const page: { items: unknown[]; next: string | null } = await get(`${log}/state?limit=1000&cursor=${cursor}`);
    count += page.items.length;
    cursor = page.next;
  }
  return count;
}

/** Gives the number of events that were replayed. */
async function replay(api: string, logId: string): Promise<number> {
  const body = JSON.stringify({ logId, reconciler: 'tailscale-ingress@fixed', trials: 1 });
  const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body };
  let run = await get<{ id: string; status: string; report?: Report }>(`${api}/replays`, request);
  while (run.status === 'queued' || run.status === 'running') run = await get(`${api}/replays/${run.id}?wait=60`);
  if (run.report?.verdict !== 'clean')
    throw new Error(`The replay is not clean: ${JSON.stringify(run).slice(0, 2000)}`);
  return run.report.events.replayed;
}

/** Uploads a generated log to a real `relist serve`, and checks that the state it gives back is complete. */
export async function benchIngest(lines = 1_000_000): Promise<IngestFigures> {
  const folder = mkdtempSync(join(tmpdir(), 'relist-bench-'));
  const [path, data] = [join(folder, 'audit.log'), join(folder, 'data')];
  let server: Awaited<ReturnType<typeof serve>> | undefined;
  try {
    const objects = (await generateAuditLog(path, lines)).length;
    const usage = process.cpuUsage();
    const [parseMs] = await timed(() => justParse(path));
    const { user, system } = process.cpuUsage(usage);
    const { api, pid } = (server = await serve(data));
    const peakMib = watchPeakMib(pid);
    const other = (await (await fetch(`${api}/logs/example`, { method: 'POST' })).json()) as { id: string };

    const cpuMsBefore = 1000 * cpuSecondsOf(pid);
    const uploading = timed(() => upload(api, path));
    const others = [`${api}/logs`, `${api}/logs/${other.id}`, `${api}/logs/${other.id}/events?limit=20`];
    const latencies = await latenciesDuring(uploading, others);
    const [ingestMs, { id, events, records }] = await uploading;
    const uploadPeak = peakMib() * 2 ** 20;
    const cpu = {
      parseCpuMs: (user + system) / 1000,
      ingestCpuMs: 1000 * cpuSecondsOf(pid) - cpuMsBefore || undefined,
    };
    const databaseBytes = readdirSync(data).reduce((sum, file) => sum + statSync(join(data, file)).size, 0);

    const log = `${api}/logs/${id}`;
    let stateMs = 0;
    for (let tenth = 1; tenth <= 10; tenth++) {
      const [tookMs] = await timed(() => get(`${log}/state?limit=1000&at=${Math.floor((events * tenth) / 10)}`));
      stateMs = Math.max(stateMs, tookMs);
    }
    const [wholeStateMs, rebuilt] = await timed(() => countState(log));
    if (records !== lines || rebuilt < objects)
      throw new Error(`The server read ${records} of ${lines} lines, and rebuilt ${rebuilt} of ${objects} objects.`);
    const [timelineMs] = await timed(() => get(`${log}/timeline`));
    const queriesPeak = peakMib() * 2 ** 20;
    const [replayMs, replayedEvents] = await timed(() => replay(api, id));
    const peakBytes = { upload: uploadPeak, queries: queriesPeak, replay: peakMib() * 2 ** 20 };

    await server.stop();
    const restarted = (server = await serve(data));
    const [coldStateMs] = await timed(() => get(`${restarted.api}/logs/${id}/state?limit=1000`));
    const sizes = { lines, events, objects, logBytes: statSync(path).size, databaseBytes, peakBytes };
    const others99 = { requests: latencies.length, p99Ms: latencies[Math.ceil(latencies.length * 0.99) - 1] ?? 0 };
    const queries = { stateMs, wholeStateMs, timelineMs, coldStateMs, replayMs, replayedEvents };
    return { ...sizes, parseMs, ingestMs, ...cpu, ...others99, ...queries };
  } finally {
    await server?.stop();
    rmSync(folder, { recursive: true, force: true });
  }
}

/** A line for each figure, with its target where it has one. */
export function formatIngest(figures: IngestFigures): string {
  const { lines, events, objects, logBytes, databaseBytes, parseMs, ingestMs, peakBytes } = figures;
  const mib = (bytes?: number): string => (bytes ? `${Math.round(bytes / 2 ** 20)} MiB` : 'not measured here');
  const ms = (duration: number): string => `${Math.round(duration)} ms`;
  const ratio = (own: number, base: number): string => `${(own / base).toFixed(2)} (${ms(own)} / ${ms(base)})`;
  const rows = [
    ['ingest / read and parse', ratio(ingestMs, parseMs), 'at most 3'],
    ['peak memory', mib(peakBytes.upload), 'under 512 MiB'],
    ['database / log', `${(databaseBytes / logBytes).toFixed(3)} (${mib(databaseBytes)})`, 'under 0.5'],
    ['other requests, p99', `${ms(figures.p99Ms)} (of ${figures.requests})`, 'under 100 ms'],
    ['state, 1,000 objects', ms(figures.stateMs), 'under 1000 ms'],
    [
      'ingest / parse, as CPU time',
      figures.ingestCpuMs ? ratio(figures.ingestCpuMs, figures.parseCpuMs) : 'not measured here',
    ],
    ['state, every object', ms(figures.wholeStateMs)],
    ['state, first after restart', ms(figures.coldStateMs)],
    ['timeline', ms(figures.timelineMs)],
    ['calm replay', `${ms(figures.replayMs)} (${figures.replayedEvents} events)`],
    ['peak memory after the queries', mib(peakBytes.queries)],
    ['peak memory after the replay', mib(peakBytes.replay)],
  ];
  return [
    `Ingest of ${lines} audit lines (${mib(logBytes)}, ${events} events, ${objects} objects at the end)`,
    ...rows.map(([name, value, target]) =>
      `  ${name!.padEnd(32)}${value!.padEnd(32)}${target ? `target: ${target}` : ''}`.trimEnd(),
    ),
  ].join('\n');
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  console.log(formatIngest(await benchIngest(Number(process.argv[2]) || undefined)));
