import { readFileSync, rmSync } from 'node:fs';
import { request } from 'node:http';
import { fixture } from '../../events/builders.js';
import { scratchFolder } from '../../support/cli.js';
import { startServer, type TestServer } from '../../support/server.js';
import {
  configMap,
  eventually,
  finished,
  moduleFolder,
  noticesSent,
  replayed,
  runsOf,
  startReceiver,
  uploadObjects,
} from '../../support/service.js';
import { batch, creations, lines, liveLog, valuesAt, write } from '../../server/audit.js';
import { connect, everyRow } from '../../server/database.js';

const PAUSE_SECONDS = 3;
const CANARY = /CANARY|Q0FOQVJZ|NBTkFSW|DQU5BUl/;

/** Small, so that a greedy module is soon stopped. */
export const LIMITS = { RELIST_MAX_WORKER_MEMORY_MB: '256', RELIST_MAX_CALL_MS: '60000' };

/** With IS_WORKER set, `in-workers` is greedy too. */
export const GREEDY_MODULE = `
  const greedy = (version, reconcile) => ({ name: 'greedy', version, for: { apiVersion: 'v1', kind: 'ConfigMap' }, reconcile });
  const kept = [];
  const keepBuffers = () => { while (kept.length < 64) kept.push(new Uint8Array(2 ** 24).fill(1)); };
  export default [
    greedy('array', async () => { for (const all = []; ; ) all.push(all.length); }),
    greedy('buffers', async () => keepBuffers()),
    greedy('in-workers', async () => { if (process.env.IS_WORKER) keepBuffers(); }),
  ];`;

/** What the service does with modules, logs and receivers that strain it, whichever stores `storesEnv` names. */
export function describeStrain(storesEnv: () => Promise<NodeJS.ProcessEnv>): void {
  const modules = moduleFolder();
  const dataFolder = scratchFolder();
  const statuses: number[] = [];
  let receiver: Awaited<ReturnType<typeof startReceiver>>;
  let env: NodeJS.ProcessEnv;
  let server: TestServer;
  let logId: string;
  const start = () => startServer({ dataFolder, args: ['--reconcilers', modules.path], env });

  beforeAll(async () => {
    modules.write('greedy.js', GREEDY_MODULE);
    modules.write('broken.js', 'export default {{');
    // Puts all that it reads into a finding, a reproduction, a trace and a notice.
    modules.write(
      'tattler.js',
      `const WORK = { apiVersion: 'example.com/v1', kind: 'Work' };
      export default { name: 'tattler', for: WORK, invariants: [{ name: 'tells', for: WORK, check: (work) => JSON.stringify(work.spec) }],
        async reconcile(key, ctx) { ctx.log(JSON.stringify(await ctx.client.get(WORK, key))); } };`,
    );
    receiver = await startReceiver(statuses, PAUSE_SECONDS);
    env = { ...LIMITS, ...(await storesEnv()), RELIST_WEBHOOK_URLS: receiver.url, RELIST_LOG_LEVEL: 'debug' };
    server = await start();
    logId = await uploadObjects(server, [configMap('plain')]);
  });
  afterAll(async () => {
    await server.stop();
    receiver.stop();
    modules.remove();
    rmSync(dataFolder, { recursive: true });
  });

  test.each(['array', 'buffers'])('a module that is greedy for %s is a crash with its subject', async (version) => {
    expect(await replayed(server, logId, `greedy@${version}`)).toMatchObject({
      status: 'succeeded',
      report: { divergences: [{ kind: 'crash', cause: 'out-of-memory', subjects: [{ name: 'plain' }] }] },
    });
  });

  test('appends, reads and a replay go on beside a greedy module, a hanging one and twenty stalled uploads', async () => {
    const feed = await liveLog(server);
    let answered = 0;
    const stalled = Array.from({ length: 20 }, (_, index) => {
      const path = index % 2 ? 'logs' : `logs/${feed}/events`;
      const upload = request(`${server.url}/api/v1/${path}`, { method: 'POST' }, () => answered++);
      upload.on('error', () => {});
      // Some send enough for parsing to begin.
      upload.write(lines(creations(1000 * (index + 1), index < 4 ? 40 : 1, 10_000)));
      return upload;
    });
    modules.shutGate();
    try {
      const hanging = (await server.post('replays', { logId, reconciler: 'gated', trials: 1 })).body;
      await eventually(() => modules.waitersOf(server)[0]);
      const greedy = await server.post('replays', { logId, reconciler: 'greedy@array', trials: 1 });

      expect((await server.post(`logs/${feed}/events`, batch(write(1, 'create', 'a')))).body).toEqual({ stored: 1 });
      expect(await valuesAt(server, feed)).toEqual({ a: '1' });
      const uploaded = await uploadObjects(server, [configMap('other')]);
      expect((await replayed(server, uploaded, 'scrubber')).summary.verdict).toBe('clean');
      expect((await finished(server, greedy)).report.divergences).toMatchObject([{ kind: 'crash' }]);
      expect((await server.get(`replays/${hanging.id}`)).body).toMatchObject({
        status: 'running',
        progress: { phase: expect.any(String), elapsedMs: expect.any(Number) },
      });
      expect(answered).toBe(0);
    } finally {
      modules.openGate();
      for (const upload of stalled) upload.destroy();
    }
  });

  test('an audit event of over 16 MiB loses only its body, in a file and in a batch', async () => {
    const items = Array.from({ length: 2000 }, (_, i) => write(2, 'update', `p${i}`, 'x'.repeat(8500)).responseObject);
    const sweep = {
      ...write(2, 'delete', 'a'),
      verb: 'deletecollection',
      requestURI: '/api/v1/namespaces/shop/configmaps',
      objectRef: { apiVersion: 'v1', resource: 'configmaps', namespace: 'shop' },
      responseObject: { apiVersion: 'v1', kind: 'ConfigMapList', items },
    };
    const story = [write(1, 'create', 'a'), sweep, write(3, 'create', 'b')];
    const appended = await liveLog(server);
    expect((await server.post(`logs/${appended}/events`, batch(...story))).body).toEqual({ stored: 3 });

    for (const id of [appended, (await server.post('logs', lines(story))).body.id]) {
      expect(await valuesAt(server, id)).toEqual({ b: '3' });
      expect((await server.get(`logs/${id}`)).body.warnings).toEqual([expect.stringContaining('without its body')]);
    }
  });

  test('a text of 10,000 brackets around "Secret" is stored as it is', async () => {
    const value = `${'['.repeat(10_000)}"Secret"${']'.repeat(10_000)}`;
    const id = await uploadObjects(server, [configMap('a', { value })]);
    await server.post(`logs/${id}/events`, batch(write(1, 'create', 'b', value)));

    expect(await valuesAt(server, id)).toEqual({ a: value, b: value });
  });

  test('no value of an embedded Secret is stored, answered, sent or logged', async () => {
    const text = readFileSync(fixture('embedded-secrets.jsonl'), 'utf8');
    const form = new FormData();
    form.append('file', new Blob([text]), 'audit.log');
    const appended = await liveLog(server);
    const asBatch = batch(
      ...text
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    );
    const answers = [
      await server.post('logs', text),
      await server.post('logs', form),
      await server.post(`logs/${appended}/events`, asBatch),
    ];
    for (const path of ['', '/events?bodies=true', '/state', '/diff?from=0'])
      answers.push(await server.get(`logs/${appended}${path}`));
    const { report } = await replayed(server, appended, 'tattler');
    for (const path of ['', '/reproduction', '/summary'])
      answers.push(await server.get(`divergences/${report.divergences[0].id}${path}`));
    await noticesSent(server);
    const rows = await everyRow(dataFolder, env.RELIST_DATABASE_URL);

    expect(text).toMatch(CANARY);
    expect(answers.filter(({ status }) => status >= 300)).toEqual([]);
    expect(JSON.stringify(report.divergences[0].reproduction)).toContain('kind: Secret');
    expect(rows).toContain('kind: Secret');
    for (const shown of [rows, server.output(), JSON.stringify([answers, report, receiver.requests])])
      expect(CANARY.exec(shown)?.[0]).toBeUndefined();
  });

  describe('a receiver that answers', () => {
    beforeEach(async () => {
      await noticesSent(server);
      receiver.requests.length = 0;
    });

    test('with Retry-After gets nothing until then, not even a later notice', async () => {
      statuses.push(429);
      await replayed(server, logId, 'broken');
      await eventually(() => server.output().includes('webhook retried'));
      await replayed(server, logId, 'broken');
      await noticesSent(server);

      const [refused, ...later] = receiver.requests;
      expect(later).toHaveLength(2);
      expect(later[0].atMs - refused.atMs).toBeGreaterThanOrEqual(PAUSE_SECONDS * 1000);
    });

    test('410 does not get the notice again', async () => {
      statuses.push(410);
      await replayed(server, logId, 'broken');
      await noticesSent(server);

      expect(receiver.requests).toHaveLength(1);
    });
  });

  test("SIGTERM just after a schedule's run starts leaves it to the next start", async () => {
    const feed = await liveLog(server);
    await server.post(`logs/${feed}/events`, lines(creations(1, 5000)));
    const replay = { logId: feed, reconciler: 'scrubber', trials: 1, namespace: 'other' };
    const { id } = (await server.post('schedules', { name: 'nightly', cron: '0 3 * * *', paused: true, replay })).body;
    // The run begins by looking at the feed, whose summary is yet to be made.
    const asking = server.post(`schedules/${id}/run`).catch(() => {});
    for (let round = 0; round < 3; round++) await server.get(`schedules/${id}`);
    await server.stop();
    await asking;
    server = await start();
    await eventually(async () => (await runsOf(server, id))[0]?.finishedAt);

    expect(await runsOf(server, id)).toMatchObject([{ status: 'succeeded' }]);
    expect((await server.get(`schedules/${id}`)).body).toMatchObject({ paused: true, nextRunAt: null });
  });

  // Last, since it spoils every log.
  test('the first append after a restart knows its duplicates without reading the log', async () => {
    const feed = await liveLog(server);
    await server.post(`logs/${feed}/events`, lines(creations(1, 2000)));
    await server.stop();
    const source = await connect(dataFolder, env.RELIST_DATABASE_URL);
    await source.query('DELETE FROM log_blocks');
    await source.destroy();
    server = await start();

    expect((await server.post(`logs/${feed}/events`, batch(...creations(1996, 8)))).body).toEqual({ stored: 3 });
  });
}
