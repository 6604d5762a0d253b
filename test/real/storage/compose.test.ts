import { execFileSync } from 'node:child_process';
import { afterAll, expect, test } from '@jest/globals';
import { exampleLog, root } from '../../support/cli.js';
import { startPostgres } from '../../support/postgres.js';
import { startRedis, startWorker } from '../../support/redis.js';
import { startServer } from '../../support/server.js';

interface Service {
  command: string[];
  /** Null for a variable that is passed on only if set. */
  environment: Record<string, string | null>;
  ports?: { host_ip: string }[];
  volumes: { source: string; target: string }[];
  healthcheck: { test: string[] };
}

const POSTGRES_PASSWORD = 'a/b#c?d@e:f%41 g';

const cleanups: (() => Promise<unknown>)[] = [];
afterAll(async () => {
  for (const cleanup of cleanups.reverse()) await cleanup();
});

function started<T extends { stop(): Promise<unknown> }>(part: T): T {
  cleanups.push(() => part.stop());
  return part;
}

function services(...flags: string[]): Record<string, Service> {
  const env = { PATH: process.env.PATH, RELIST_TOKEN: 'compose-token', RELIST_RETAIN_LOGS: '30d', POSTGRES_PASSWORD };
  return JSON.parse(
    execFileSync('docker-compose', [...flags, 'config', '--format=json'], { cwd: root, env }).toString(),
  ).services;
}

/** Runs a service as a plain process, with `addresses` in place of the names that Compose would resolve. */
async function expectToReplay({ command, environment, volumes, healthcheck }: Service, addresses = {}) {
  expect(command).toEqual(['serve']);
  const RELIST_RECONCILERS = volumes.find(({ target }) => target === '/reconcilers')!.source;
  expect(Object.keys(environment)).toEqual(expect.arrayContaining(Object.keys(addresses)));
  expect(environment).toMatchObject({ RELIST_TOKEN: 'compose-token', RELIST_RETAIN_LOGS: '30d' });
  const given = Object.fromEntries(Object.entries(environment).map(([name, value]) => [name, value ?? undefined]));
  const server = started(await startServer({ env: { ...given, ...addresses, RELIST_RECONCILERS } }));
  const [, , ...probe] = healthcheck.test.map((word) => word.replace('http://127.0.0.1:3000', server.url));
  execFileSync(process.execPath, probe);
  const logId = await server.upload(exampleLog('ingress-foreign-class.audit.jsonl'));
  const { id } = (await server.post('replays', { logId, reconciler: 'tailscale-ingress@early-return', trials: 5 }))
    .body;
  expect((await server.get(`replays/${id}?wait=100`)).body).toMatchObject({ report: { verdict: 'diverged' } });
}

test('by default there is the plain service, published on loopback', async () => {
  const { relist, ...others } = services();
  expect([others, relist!.ports]).toEqual([{}, [expect.objectContaining({ host_ip: '127.0.0.1' })]]);
  await expectToReplay(relist!);
});

test('the scale profile replays through PostgreSQL, Redis and a worker, and publishes neither store', async () => {
  const { server, worker, postgres, redis } = services('--profile', 'scale');
  expect([postgres!.ports, redis!.ports, worker!.command]).toEqual([undefined, undefined, ['worker']]);
  expect(worker!.environment.RELIST_REDIS_URL).toBe(server!.environment.RELIST_REDIS_URL);
  const database = started(await startPostgres(postgres!.environment.POSTGRES_PASSWORD!)).createDatabase();
  const RELIST_DATABASE_URL = server!.environment.RELIST_DATABASE_URL!.replace(
    'postgres:5432/relist',
    database.split('@')[1]!,
  );
  const RELIST_REDIS_URL = started(await startRedis()).url;
  started(await startWorker({ RELIST_REDIS_URL }));
  await expectToReplay(server!, { RELIST_DATABASE_URL, RELIST_REDIS_URL });
});
