import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { exampleLog, root } from '../support/cli.js';
import { startServer, type TestServer } from '../support/server.js';
import {
  auditedCreation,
  configMap,
  eventually,
  finished,
  moduleFolder,
  noticesSent,
  PATIENT,
  runsOf,
  startReceiver,
  uploadObjects,
} from '../support/service.js';

const MINUTE = 60_000;
const EVERY_SECOND = '* * * * * *';
const modules = moduleFolder();
let receiver: Awaited<ReturnType<typeof startReceiver>>;
let first: TestServer;
let server: TestServer;
let logId: string;

const start = (dataFolder?: string) =>
  startServer({
    dataFolder,
    args: ['--reconcilers', modules.path],
    env: { ...PATIENT, RELIST_WEBHOOK_URLS: receiver.url },
  });

beforeAll(async () => {
  receiver = await startReceiver();
  server = first = await start();
  logId = await uploadObjects(server, [configMap('plain')]);
});
afterAll(async () => {
  modules.openGate();
  await server.stop();
  await first.stop();
  receiver.stop();
  modules.remove();
});

function request(fields: object, replay: object = { logId }) {
  return {
    name: 'nightly',
    cron: '0 3 * * *',
    paused: true,
    ...fields,
    replay: { reconciler: 'scrubber@v1', trials: 2, ...replay },
  };
}

async function create(fields: object, replay?: object): Promise<string> {
  const { status, body } = await server.post('schedules', request(fields, replay));
  expect({ status, body }).toMatchObject({ status: 201 });
  return body.id;
}

const runNow = async (id: string) => finished(server, await server.post(`schedules/${id}/run`));

async function liveLog(...records: object[]) {
  const { id } = (await server.post('logs?name=feed&live=true')).body;
  await server.post(`logs/${id}/events`, records.map((record) => JSON.stringify(record)).join('\n'));
  return id;
}

test.each([
  [{ cron: 'nightly' }, undefined, /^cron/],
  [{ cron: '61 * * * *' }, undefined, /^cron/],
  [{ cron: '0 0 30 2 *' }, undefined, /never comes/],
  [{ cron: '2999-01-01T00:00:00' }, undefined, /^cron/],
  [{ timezone: 'Mars/Olympus' }, undefined, /^timezone/],
  [{ window: '1 day' }, undefined, /^window/],
  [{ window: '1d' }, { logName: '*', from: '2030-01-01T00:00:00Z' }, /^window/],
  [{ webhook: 'http://127.0.0.1/' }, undefined, /webhook/],
  [{}, {}, /logId or logName/],
  [{}, { logName: '*', reconciler: 'nonesuch' }, /^replay\.reconciler/],
])('a schedule with %j and %j is refused', async (fields, replay, detail) => {
  const answer = await server.post('schedules', request(fields, replay));

  expect(answer).toMatchObject({ status: 400, body: { detail: expect.stringMatching(detail) } });
  expect((await server.get('schedules')).body.items).toEqual([]);
});

test('the next run follows the time zone, and a paused schedule has none', async () => {
  const id = await create({ paused: false, timezone: 'Asia/Kolkata' });

  expect((await server.get(`schedules/${id}`)).body.nextRunAt).toMatch(/T21:30:00.000Z$/);
  expect((await server.patch(`schedules/${id}`, { paused: true })).body.nextRunAt).toBeNull();
  expect((await server.patch(`schedules/${id}`, { cron: 'never' })).status).toBe(400);
  expect((await server.patch(`schedules/${id}`, { paused: false, timezone: 'UTC' })).body.nextRunAt).toMatch(
    /T03:00:00/,
  );
  expect((await server.delete(`schedules/${id}`)).status).toBe(204);
  expect((await server.post(`schedules/${id}/run`)).status).toBe(404);
});

test('a schedule follows the newest log whose name matches, and reports a run of failures once', async () => {
  const id = await create({ name: 'production' }, { logName: 'prod-*.jsonl' });
  expect(await runNow(id)).toMatchObject({ status: 'failed', error: `No log's name matches "prod-*.jsonl".` });
  await runNow(id);
  await noticesSent(server);
  expect(receiver.requests.splice(0)).toMatchObject([
    {
      body: {
        event: 'replay.failed',
        text: expect.stringContaining('the schedule "production" failed'),
        replay: { scheduleId: id },
      },
    },
  ]);

  for (const name of ['prod-1.jsonl', 'prod-2.jsonl', 'staging-3.jsonl'])
    await uploadObjects(server, [configMap('a')], name);

  expect(await runNow(id)).toMatchObject({ status: 'succeeded', logName: 'prod-2.jsonl' });
  expect((await server.get(`schedules/${id}`)).body.lastRun.logName).toBe('prod-2.jsonl');
});

test('a scheduled run that cannot judge is reported like a failure', async () => {
  const id = await create({}, { logId, reconciler: 'flagger-services' });

  expect((await runNow(id)).summary.verdict).toBe('inconclusive');
  await noticesSent(server);
  expect(receiver.requests.splice(0)).toMatchObject([
    { body: { event: 'replay.failed', error: expect.stringContaining('inconclusive') } },
  ]);
});

test('a window starts from the state at its start', async () => {
  const feed = await liveLog(
    auditedCreation(configMap('old', { password: 'x' }), 90 * MINUTE),
    auditedCreation(configMap('new'), MINUTE),
  );

  const run = await runNow(await create({ window: '1h', maxSilence: '2h' }, { logId: feed }));

  expect(run.report.divergences).toMatchObject([{ subjects: [{ name: 'old' }] }]);
  expect(Date.parse(run.createdAt) - Date.parse(run.options.from)).toBeCloseTo(60 * MINUTE, -4);
});

test.each([
  ['has gone quiet', [200, 190], /gone quiet/],
  ['has a gap', [200, 1], /has a gap/],
])('a feed that %s fails the run', async (_what, minutesAgo, error) => {
  const feed = await liveLog(
    ...minutesAgo.map((minutes) => auditedCreation(configMap(`at-${minutes}`), minutes * MINUTE)),
  );

  expect(await runNow(await create({ window: '24h' }, { logId: feed }))).toMatchObject({
    status: 'failed',
    error: expect.stringMatching(error),
  });
  expect((await runNow(await create({ window: '24h', maxSilence: 'off' }, { logId: feed }))).status).toBe('succeeded');
});

test('an idle cluster, whose feed holds only reads, has no gap', async () => {
  const read = (minutes: number) => ({
    ...auditedCreation(configMap(`read-${minutes}`), minutes * MINUTE),
    verb: 'list',
    level: 'Metadata',
    responseStatus: { code: 200 },
    responseObject: undefined,
  });
  const feed = await liveLog(auditedCreation(configMap('old'), 200 * MINUTE), ...[160, 120, 80, 40, 1].map(read));

  expect(await runNow(await create({ window: '24h' }, { logId: feed }))).toMatchObject({ status: 'succeeded' });
});

test('runs never overlap', async () => {
  modules.shutGate();
  const slow = await create({ cron: EVERY_SECOND, paused: false }, { logId, reconciler: 'gated' });
  const clock = await create({ cron: EVERY_SECOND, paused: false });
  await eventually(async () => (await runsOf(server, clock)).length >= 3);

  expect(await runsOf(server, slow)).toMatchObject([{ status: 'running' }]);
  expect((await server.post(`schedules/${slow}/run`)).status).toBe(409);
  for (const id of [slow, clock]) await server.delete(`schedules/${id}`);
  modules.openGate();
});

test('a schedule survives a restart, uses a fresh seed each time, and tells of a divergence once', async () => {
  const ingresses = await server.upload(exampleLog('ingress-foreign-class.audit.jsonl'));
  const id = await create(
    { cron: EVERY_SECOND, paused: false },
    { logId: ingresses, reconciler: 'tailscale-ingress@early-return' },
  );
  await eventually(async () => (await runsOf(server, id, 'succeeded')).length >= 2);
  await noticesSent(server);

  await server.kill();
  const downAt = new Date().toISOString();
  server = await start(first.dataFolder);
  await eventually(
    async () => (await runsOf(server, id, 'succeeded')).filter(({ createdAt }) => createdAt > downAt).length >= 2,
  );
  await noticesSent(server);

  const runs = await runsOf(server, id);
  expect(new Set(runs.map(({ options }) => options.seed)).size).toBe(runs.length);
  // Missed ticks are not made up one by one: no two runs belong to the same second.
  expect(new Set(runs.map(({ createdAt }) => createdAt.slice(0, 19))).size).toBe(runs.length);
  const notices = receiver.requests.filter(({ body }) => body.replay.scheduleId === id);
  expect(notices).toMatchObject([
    { body: { event: 'divergence.new', text: expect.stringContaining('ingress-tailscale-1') } },
  ]);
});

test('every metric in the example alert rules exists', async () => {
  const used = readFileSync(join(root, 'examples/prometheus/alerts.yaml'), 'utf8').match(/relist_\w+/g)!;
  const { body } = await server.get('/metrics');

  for (const name of used) expect(body).toMatch(new RegExp(`^${name}[{ ]`, 'm'));
});
