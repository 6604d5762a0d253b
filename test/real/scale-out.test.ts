import { join } from 'node:path';
import type { Report } from '#replay';
import { exampleLog, relist, root } from '../support/cli.js';
import { startPostgres } from '../support/postgres.js';
import { startRedis, startWorker } from '../support/redis.js';
import { startServer } from '../support/server.js';
import {
  BULK,
  configMap,
  eventually,
  finished,
  moduleFolder,
  noticesSent,
  PATIENT,
  replayed,
  runsOf,
  startReceiver,
  uploadObjects,
} from '../support/service.js';

let postgres: Awaited<ReturnType<typeof startPostgres>>;
let modules: ReturnType<typeof moduleFolder>;
const started: { stop(): unknown }[] = [];

async function kept<T extends { stop(): unknown }>(starting: Promise<T>): Promise<T> {
  const running = await starting;
  started.push(running);
  return running;
}

const QUICK = { ...PATIENT, RELIST_LEASE: '5s' };
const server = (env: NodeJS.ProcessEnv) =>
  kept(startServer({ args: ['--reconcilers', modules.path], env: { ...QUICK, ...env } }));
const worker = (url: string) =>
  kept(
    startWorker({ ...QUICK, RELIST_REDIS_URL: url, IS_WORKER: '1', RELIST_THREADS: '1', RELIST_LOG_LEVEL: 'debug' }),
  );
const untimed = (report: Report) => ({ ...report, timing: null });

beforeAll(async () => void (postgres = await startPostgres()));
afterAll(() => postgres.stop());
beforeEach(() => void (modules = moduleFolder()));
afterEach(async () => {
  modules.openGate();
  for (const running of started.splice(0).reverse()) await running.stop();
  modules.remove();
});

test('two workers share a replay, and with one killed in mid-batch the report is the same as from one process', async () => {
  const builtIn = JSON.stringify(join(root, 'dist/libs/reconcilers/tailscale-ingress/index.js'));
  modules.write(
    'held.js',
    `import versions from ${builtIn};
    import gated from './gated.js';
    const faulty = versions.find(({ version }) => version === 'early-break');
    export default { ...faulty, name: 'held', async reconcile(key, ctx) {
      if (process.env.IS_WORKER) await gated.reconcile();
      return faulty.reconcile(key, ctx);
    } };`,
  );
  const file = 'ingress-foreign-class.audit.jsonl';
  const args = [
    'replay',
    file,
    '--reconciler',
    join(modules.path, 'held.js'),
    '--trials',
    '60',
    '--seed',
    '7',
    '--json',
  ];
  const redis = await kept(startRedis());
  const [alone, api, victim, survivor] = await Promise.all([
    relist(args, { cwd: exampleLog('.') }),
    server({ RELIST_DATABASE_URL: postgres.createDatabase(), RELIST_REDIS_URL: redis.url }),
    worker(redis.url),
    worker(redis.url),
  ]);

  // Only the workers have IS_WORKER, so only they stop at the gate, each inside a batch.
  modules.shutGate();
  const logId = await api.upload(exampleLog(file));
  const accepted = await api.post('replays', { logId, reconciler: 'held', trials: 60, seed: 7 });
  await eventually(() => modules.waitersOf(victim)[0] && modules.waitersOf(survivor)[0]);
  await victim.stop();
  modules.openGate();

  const { report } = await finished(api, accepted);
  expect(untimed(report)).toEqual(untimed(JSON.parse(alone.stdout)));
  expect(report.divergences).toMatchObject([{ cause: 'early-return' }]);
  expect(survivor.output()).toContain('batch of a lost worker queued again');
  expect(await survivor.stop('SIGTERM')).toBe(0);
}, 240_000);

test('a replay of a large log outlasts a Redis that restarts with nothing, and waits for its first worker', async () => {
  const redis = await kept(startRedis());
  const api = await server({ RELIST_REDIS_URL: redis.url });
  const logId = await uploadObjects(api, [configMap('db', { password: 'x' }), ...BULK]);
  const accepted = await api.post('replays', { logId, reconciler: 'scrubber@v1', trials: 300 });
  await eventually(() => api.output().includes('no worker is connected'));

  await redis.stop();
  await kept(startRedis(redis.port));
  await worker(redis.url);

  expect((await finished(api, accepted)).report.divergences).toMatchObject([
    { cause: 'no-password', trialsAffected: 300 },
  ]);
});

test("workers skip a cancelled replay's batches, and the server stops while Redis is away", async () => {
  const redis = await kept(startRedis());
  const api = await server({ RELIST_REDIS_URL: redis.url });
  const logId = await uploadObjects(api, [configMap('plain')]);
  const { id } = (await api.post('replays', { logId, reconciler: 'scrubber', trials: 100_000 })).body;
  await eventually(() => api.output().includes('no worker is connected'));
  await api.post(`replays/${id}/cancel`);

  const late = await worker(redis.url);
  expect((await replayed(api, logId, 'scrubber', { trials: 50 })).status).toBe('succeeded');
  expect(new Set(late.output().match(/relist-job-[a-z\d]+/g)).size).toBe(1);

  await redis.stop();
  await api.post('replays', { logId, reconciler: 'scrubber' });
  expect(await api.kill('SIGTERM')).toBe(0);
});

test('two servers on one database fire a schedule once, and notify once', async () => {
  const receiver = await kept(startReceiver());
  const env = { RELIST_DATABASE_URL: postgres.createDatabase(), RELIST_WEBHOOK_URLS: receiver.url };
  const [one, two] = await Promise.all([server(env), server(env)]);
  const logId = await uploadObjects(one, [configMap('db', { password: 'x' })]);
  const request = { name: 'often', cron: '* * * * * *', replay: { logId, reconciler: 'scrubber@v1', trials: 1 } };
  const ids: string[] = [
    (await one.post('schedules', request)).body.id,
    (await two.post('schedules', request)).body.id,
  ];

  for (const id of ids) {
    await eventually(async () => (await runsOf(two, id, 'succeeded')).length >= 5);
    await one.patch(`schedules/${id}`, { paused: true });
    const runs = await runsOf(one, id);
    expect(new Set(runs.map(({ createdAt }) => createdAt.slice(0, 19))).size).toBe(runs.length);
  }
  await noticesSent(one);
  expect(receiver.requests).toMatchObject([{ body: { event: 'divergence.new' } }]);

  const [{ id }] = (await two.get('divergences?state=open&namespace=shop')).body.items;
  expect((await one.patch(`divergences/${id}`, { state: 'muted' })).body.state).toBe('muted');
  expect((await two.get('divergences?state=muted')).body.items).toHaveLength(1);
});

test('a server takes over the replay of one that froze, whose late result is dropped', async () => {
  const env = { RELIST_DATABASE_URL: postgres.createDatabase() };
  const frozen = await server(env);
  const logId = await uploadObjects(frozen, [configMap('plain')]);
  modules.shutGate();
  const accepted = await frozen.post('replays', { logId, reconciler: 'gated', trials: 1 });
  await eventually(() => modules.waitersOf(frozen)[0]);
  const other = await server(env);

  process.kill(frozen.pid, 'SIGSTOP');
  let replay;
  try {
    modules.openGate();
    replay = await finished(other, accepted);
  } finally {
    process.kill(frozen.pid, 'SIGCONT');
  }

  expect(replay.status).toBe('succeeded');
  await replayed(frozen, logId, 'gated');
  expect((await frozen.get(`replays/${replay.id}`)).body).toEqual(replay);
});

test('a worker says what it lacks', async () => {
  const unset = await relist(['worker'], { env: { RELIST_REDIS_URL: '' } });
  const redis = await startRedis();
  await redis.stop();
  const absent = await relist(['worker'], { env: { RELIST_REDIS_URL: redis.url } });

  expect(unset).toMatchObject({ code: 2, stderr: expect.stringContaining('Set RELIST_REDIS_URL') });
  expect(absent).toMatchObject({ code: 2, stderr: expect.stringContaining('Cannot connect to Redis') });
});
