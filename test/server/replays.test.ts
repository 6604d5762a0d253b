import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startServer, type TestServer } from '../support/server.js';
import {
  BULK,
  configMap,
  eventually,
  finished,
  hasEnded,
  moduleFolder,
  PATIENT,
  replayed,
  uploadObjects,
} from '../support/service.js';

const modules = moduleFolder();
const settings = {
  args: ['--reconcilers', modules.path],
  // Here, unlike in other tests, the server chooses its number of threads.
  env: { ...PATIENT, RELIST_THREADS: '', RELIST_CONCURRENT_REPLAYS: '1', RELIST_MAX_QUEUED_REPLAYS: '2' },
};
let first: TestServer;
let server: TestServer;
let logId: string;

beforeAll(async () => {
  modules.write('broken.js', 'export default {{');
  server = first = await startServer(settings);
  logId = await uploadObjects(server, [configMap('db', { password: 'hunter2' })]);
});
afterEach(() => modules.openGate());
afterAll(async () => {
  await server.stop();
  await first.stop();
  modules.remove();
});

async function heldReplay(log = logId) {
  modules.shutGate();
  const accepted = await server.post('replays', { logId: log, reconciler: 'gated', trials: 2 });
  await eventually(async () => (await server.get(`replays/${accepted.body.id}`)).body.progress);
  return accepted;
}

test.each([
  [{ reconciler: 'nonesuch' }, 400, /no reconciler named "nonesuch".*scrubber/],
  [{ reconciler: 'scrubber@v9' }, 400, /no version "v9".*v1/],
  [{ reconciler: undefined, whatIf: true }, 400, /^whatIf: needs a reconciler/],
  [{ logId: 'nonesuch' }, 404, /no log/],
  [{ trials: 0 }, 400, /^trials/],
  [{ trials: 1_000_001 }, 400, /^trials/],
  [{ trails: 5 }, 400, /trails/],
  [{ perturb: ['gremlins'] }, 400, /^perturb/],
  [{ from: 'yesterday' }, 400, /^from/],
  [{ from: '2030-01-02T00:00:00Z', to: '2030-01-01T00:00:00Z' }, 400, /from/],
  [{ invariants: [{ name: 'x', for: { apiVersion: 'v1', kind: 'Service' }, expression: '1 +' }] }, 400, /^invariants/],
  [{ invariants: '/etc/invariants.yaml' }, 400, /^invariants/],
  [{ allowNetwork: true }, 400, /RELIST_ALLOW_NETWORK/],
])('a request with %j is refused, and nothing is stored', async (fields, status, detail) => {
  const answer = await server.post('replays', { logId, reconciler: 'scrubber', ...fields });

  expect(answer).toMatchObject({ status, body: { detail: expect.stringMatching(detail) } });
  expect((await server.get('replays')).body).toEqual({ items: [], next: null });
});

test('a request cannot name a module by its path', async () => {
  const outside = join(server.dataFolder, 'outside.js');
  writeFileSync(
    outside,
    `export default { name: 'outside', version: 'v1', for: { apiVersion: 'v1', kind: 'ConfigMap' }, async reconcile() {} }`,
  );

  for (const reconciler of [outside, join(modules.path, 'scrubber.js'), './scrubber.js', 'scrubber.js'])
    expect((await server.post('replays', { logId, reconciler })).status).toBe(400);
});

test("the folder's modules are listed beside the built-in ones, without their paths", async () => {
  const { items } = (await server.get('reconcilers')).body;

  expect(items).toContainEqual(expect.objectContaining({ name: 'tailscale-ingress', builtIn: true }));
  expect(items).toContainEqual(expect.objectContaining({ name: 'scrubber', versions: ['v1', 'v3', 'v2'] }));
  expect(items).toContainEqual(expect.objectContaining({ name: 'broken', error: expect.any(String) }));
  expect(items.filter((item: object) => 'path' in item)).toEqual([]);
});

test('a replay records the version and seed that it was left to choose', async () => {
  const replay = await replayed(server, logId, 'scrubber', { seed: undefined, perturb: 'none' });

  expect(replay).toMatchObject({ reconciler: 'scrubber@v2', summary: { verdict: 'clean', errors: 0, warnings: 0 } });
  expect(replay.options).toEqual({ trials: 4, perturb: [], seed: replay.report.seed });
});

test('invariants may be sent as the text of their file', async () => {
  const invariants =
    '- { name: short-name, for: { apiVersion: v1, kind: ConfigMap }, expression: object.metadata.name.size() > 2 }';

  const { report } = await replayed(server, logId, 'scrubber@v2', { invariants });

  expect(report.divergences).toMatchObject([{ kind: 'invariant', cause: 'short-name' }]);
});

test("a report warns of the log's damaged lines", async () => {
  const lines = [JSON.stringify(configMap('a')), '{"kind": "Config', JSON.stringify(configMap('b'))];
  const { id, warnings } = (await server.post('logs?name=damaged', lines.join('\n'))).body;

  expect(warnings).toHaveLength(1);
  expect((await replayed(server, id, 'scrubber')).report.warnings).toEqual(warnings);
});

test('a module that cannot load fails its replay with the reason', async () => {
  expect(await replayed(server, logId, 'broken')).toMatchObject({
    status: 'failed',
    report: null,
    error: expect.stringMatching(/broken\.js/),
  });
});

test('a module added while the server runs is found, and its TypeError is a divergence', async () => {
  modules.write(
    'clumsy.js',
    `export default { name: 'clumsy', version: 'v1', for: { apiVersion: 'v1', kind: 'ConfigMap' }, async reconcile(key) { key.spec.ports; } }`,
  );

  expect((await replayed(server, logId, 'clumsy@v1')).report.divergences).toMatchObject([{ kind: 'crash' }]);
});

test('while a module holds its thread, the API answers, the queue fills to its limit, and cancelling frees it', async () => {
  const held = await heldReplay();
  const submit = () => server.post('replays', { logId, reconciler: 'scrubber', trials: 1 });
  const [dropped, waiting, refused] = [await submit(), await submit(), await submit()];

  expect(refused).toMatchObject({
    status: 429,
    body: { detail: expect.stringContaining('RELIST_MAX_QUEUED_REPLAYS') },
  });
  expect((await server.get(`replays/${held.body.id}?wait=0.1`)).body.status).toBe('running');
  expect((await server.post(`replays/${dropped.body.id}/cancel`)).body).toMatchObject({
    status: 'cancelled',
    startedAt: null,
  });
  expect((await server.post(`replays/${held.body.id}/cancel`)).body.status).toBe('cancelled');
  expect((await finished(server, waiting)).status).toBe('succeeded');
  expect((await server.post(`replays/${waiting.body.id}/cancel`)).body.status).toBe('succeeded');
  expect((await server.get('replays?status=cancelled')).body.items).toHaveLength(2);
});

test('a large log gives the divergences of its relevant part, and its replay can be cancelled or fail', async () => {
  const large = await uploadObjects(server, [configMap('db', { password: 'hunter2' }), ...BULK]);
  const held = await heldReplay(large);
  await eventually(() => modules.waitersOf(server)[0]);
  await server.post(`replays/${held.body.id}/cancel`);

  const { report } = await replayed(server, large, 'scrubber@v1');
  expect(report.divergences).toHaveLength(1);
  expect(report.divergences).toEqual((await replayed(server, logId, 'scrubber@v1')).report.divergences);
  expect((await replayed(server, large, 'scrubber', { from: '2030-01-01T00:00:00Z' })).error).toMatch(
    /^`from` and `to` need a log with times/,
  );
});

test.each(['pid', 'parentPid'] as const)('a replay outlasts one kill of its %s, and has no finding', async (which) => {
  const held = await heldReplay();
  process.kill((await eventually(() => modules.waitersOf(server)[0]))[which], 'SIGKILL');
  await eventually(() => modules.waitersOf(server).length === 2);
  modules.openGate();

  expect(await finished(server, held)).toMatchObject({ status: 'succeeded', summary: { verdict: 'clean' } });
});

test('a replay whose process is killed three times fails with the cause', async () => {
  const held = await heldReplay();
  const killed = new Set<number>();
  while (killed.size < 3) {
    const { parentPid } = await eventually(() => modules.waitersOf(server).find((one) => !killed.has(one.parentPid)));
    killed.add(parentPid);
    process.kill(parentPid, 'SIGKILL');
  }

  expect(await finished(server, held)).toMatchObject({
    status: 'failed',
    error: expect.stringMatching(/3 tries.*killed by SIGKILL/),
  });
});

test('a queued replay sees a live log as it was when the replay was asked for', async () => {
  const live = (await server.post('logs?name=live&live=true')).body.id;
  await server.post(`logs/${live}/events`, JSON.stringify(configMap('plain')));
  await heldReplay();
  const accepted = await server.post('replays', { logId: live, reconciler: 'scrubber@v1', trials: 1 });
  await server.post(`logs/${live}/events`, JSON.stringify(configMap('db', { password: 'x' })));
  modules.openGate();

  expect(await finished(server, accepted)).toMatchObject({ logRevision: 1, summary: { verdict: 'clean' } });
  expect(await replayed(server, live, 'scrubber@v1')).toMatchObject({
    logRevision: 2,
    summary: { verdict: 'diverged' },
  });
});

test('a replay whose log is deleted while it waits fails, and says so', async () => {
  const doomed = await uploadObjects(server, [configMap('plain')]);
  await heldReplay();
  const accepted = await server.post('replays', { logId: doomed, reconciler: 'scrubber' });
  await server.delete(`logs/${doomed}`);
  modules.openGate();

  expect(await finished(server, accepted)).toMatchObject({ status: 'failed', error: expect.stringContaining(doomed) });
});

test('lists are paged newest first, and a deleted replay is gone', async () => {
  const all = (await server.get('replays')).body.items;
  const page = (await server.get('replays?limit=2')).body;
  expect([...page.items, ...(await server.get(`replays?cursor=${page.next}`)).body.items]).toEqual(all);

  expect((await server.delete(`replays/${all[0].id}`)).status).toBe(204);
  expect((await server.get(`replays/${all[0].id}`)).status).toBe(404);
});

test('the OpenAPI document describes the requests', async () => {
  const { paths } = (await server.get('/openapi.json')).body;
  const fields = (path: string) =>
    Object.keys(paths[`/api/v1/${path}`].post.requestBody.content['application/json'].schema.properties);

  expect(fields('replays')).toEqual(expect.arrayContaining(['logId', 'reconciler', 'trials', 'perturb']));
  expect(fields('comparisons')).toContain('upgrade');
  expect(fields('schedules')).toContain('cron');
});

test.each(['SIGKILL', 'SIGTERM'] as const)(
  'a replay cut short by %s leaves no process, and runs again',
  async (signal) => {
    const held = await heldReplay();
    const { pid, parentPid } = await eventually(() => modules.waitersOf(server)[0]);
    await server.kill(signal);
    await eventually(() => hasEnded(pid) && hasEnded(parentPid));
    modules.openGate();
    server = await startServer({ ...settings, dataFolder: first.dataFolder });

    expect(await finished(server, held)).toMatchObject({
      status: 'succeeded',
      report: { seed: held.body.options.seed },
    });
  },
);
