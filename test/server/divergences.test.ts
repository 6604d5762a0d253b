import { createHmac } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatReport } from '#reporting';
import { exampleLog, relist } from '../support/cli.js';
import { startServer, type TestServer } from '../support/server.js';
import {
  configMap,
  eventually,
  finished,
  moduleFolder,
  noticesSent,
  replayed,
  startReceiver,
  uploadObjects,
} from '../support/service.js';

// A divergence's id comes from its reconciler's name, so each story has a reconciler of its own.
const modules = moduleFolder([
  'life',
  'muted',
  'expiring',
  'compared',
  'staged',
  'marked',
  'candidate',
  'told',
  'drifting',
]);
const leak = (name: string) => configMap(name, { password: 'hunter2' });
let receiver: Awaited<ReturnType<typeof startReceiver>>;
let server: TestServer;
let logs: Record<'quiet' | 'one' | 'two', string>;

beforeAll(async () => {
  receiver = await startReceiver([503, 307]);
  const env = {
    RELIST_WEBHOOK_URLS: receiver.url,
    RELIST_WEBHOOK_SECRET: 'shared',
    RELIST_PUBLIC_URL: 'https://relist.example',
  };
  server = await startServer({ args: ['--reconcilers', modules.path], env });
  logs = {
    quiet: await uploadObjects(server, [configMap('plain')]),
    one: await uploadObjects(server, [leak('db')]),
    two: await uploadObjects(server, [leak('db'), leak('cache')]),
  };
});
afterAll(async () => {
  await server.stop();
  receiver.stop();
  modules.remove();
});

/** The reconciler's broken invariant, after one more replay. */
async function after(log: string, reconciler: string) {
  expect((await replayed(server, log, reconciler)).status).toBe('succeeded');
  return (await server.get(`divergences?kind=invariant&reconciler=${reconciler.split('@')[0]}`)).body.items[0];
}

async function noticesOf(id: string) {
  await noticesSent(server);
  return receiver.requests.filter(({ body }) => body.divergence?.id === id).map(({ body }) => body.event);
}

test('a notice is signed, and sent again unchanged until the configured URL itself accepts it', async () => {
  const { id } = await after(logs.one, 'life@v1');
  await noticesSent(server);

  const [{ headers, text, body }] = receiver.requests as [(typeof receiver.requests)[0]];
  expect(body).toMatchObject({
    event: 'divergence.new',
    url: `https://relist.example/divergences/${id}`,
    divergence: { id },
  });
  expect(headers['x-relist-signature']).toBe(`sha256=${createHmac('sha256', 'shared').update(text).digest('hex')}`);
  expect(receiver.requests.map((each) => [each.path, each.text, each.headers['x-relist-delivery']])).toEqual(
    Array(3).fill(['/hook', text, headers['x-relist-delivery']]),
  );
  receiver.requests.length = 0;
});

test('a divergence is resolved only by a version that passes its reproduction, and regresses when it is back', async () => {
  const seen = await after(logs.one, 'life@v1');
  expect(seen).toMatchObject({ state: 'open', timesSeen: 2 });
  expect(await after(logs.quiet, 'life@v1')).toMatchObject({ state: 'open', lastSeenAt: seen.lastSeenAt });
  // v3 never gets as far as the invariant.
  expect((await after(logs.quiet, 'life@v3')).state).toBe('open');
  expect(await after(logs.quiet, 'life@v2')).toMatchObject({ state: 'resolved', resolvedBy: 'v2' });
  expect(await noticesOf(seen.id)).toEqual([]);

  expect(await after(logs.one, 'life@v1')).toMatchObject({
    state: 'regressed',
    firstSeenAt: seen.firstSeenAt,
    resolvedAt: null,
  });
  expect((await after(logs.one, 'life@v1')).state).toBe('regressed');
  expect(await noticesOf(seen.id)).toEqual(['divergence.regressed']);
});

test('a version that misses the same keys for another cause resolves nothing', async () => {
  const log = await server.upload(exampleLog('ingress-foreign-class.audit.jsonl'));
  const stateAfter = async (version: string) => {
    await replayed(server, log, `tailscale-ingress@${version}`, { trials: 1 });
    return (await server.get('divergences?cause=early-return')).body.items[0].state;
  };

  expect(await stateAfter('early-return')).toBe('open');
  expect(await stateAfter('no-backend-watch')).toBe('open');
  expect(await stateAfter('fixed')).toBe('resolved');
});

test('a drift is resolved when the same log, checked again, no longer has it', async () => {
  const log = await uploadObjects(server, [leak('db')]);
  const stateAfter = async (logId: string, drift: boolean) => {
    await replayed(server, logId, 'drifting@v2', { trials: 1, drift });
    return (await server.get('divergences?kind=recorded-drift')).body.items[0].state;
  };
  expect(await stateAfter(log, true)).toBe('open');
  expect(await stateAfter(logs.quiet, true)).toBe('open');

  await server.post(`logs/${log}/events`, configMap('db', { user: 'shop' }));

  expect(await stateAfter(log, false)).toBe('open');
  expect(await stateAfter(log, true)).toBe('resolved');
});

test('a warning notifies nobody', async () => {
  const [warning] = (await server.get('divergences?reconciler=life&severity=warning')).body.items;

  expect(warning.kind).toBe('failing');
  expect(await noticesOf(warning.id)).toEqual([]);
});

test('a mute for one subject holds until the divergence reaches another', async () => {
  const { id } = await after(logs.one, 'muted@v1');
  const muted = await server.patch(`divergences/${id}`, {
    state: 'muted',
    subject: 'shop/db',
    note: 'a test database',
  });
  expect(muted.body).toMatchObject({
    state: 'muted',
    note: 'a test database',
    mutes: [{ subject: { namespace: 'shop', name: 'db' } }],
  });
  expect((await after(logs.one, 'muted@v1')).state).toBe('muted');
  expect((await server.get('divergences?state=muted')).body.items).toMatchObject([{ id }]);
  expect(await noticesOf(id)).toHaveLength(1);

  expect((await after(logs.two, 'muted@v1')).state).toBe('open');
  expect(await noticesOf(id)).toHaveLength(2);
  const mute = async (subject?: string) => (await server.patch(`divergences/${id}`, { state: 'muted', subject })).body;
  expect((await mute('Secret shop/cache')).state).toBe('open');
  expect((await mute('ConfigMap shop/cache')).state).toBe('muted');
  expect((await mute()).state).toBe('muted');
  expect((await server.patch(`divergences/${id}`, { state: 'open' })).body).toMatchObject({ state: 'open', mutes: [] });
});

test('a mute ends at its date', async () => {
  const { id } = await after(logs.one, 'expiring@v1');
  const mute = (until: string) => server.patch(`divergences/${id}`, { state: 'muted', until });
  expect((await mute('2999-01-01')).body).toMatchObject({
    state: 'muted',
    mutes: [{ until: '2999-01-01T00:00:00.000Z' }],
  });

  await eventually(async () => (await mute(new Date(Date.now() + 500).toISOString())).status === 200);

  await eventually(async () => (await server.get('divergences?reconciler=expiring&state=open')).body.items[0]);
  expect((await server.get(`divergences/${id}`)).body).toMatchObject({ state: 'open', mutes: [] });
});

test.each([
  [{ state: 'resolved' }, /only replays/],
  [{ state: 'muted', until: 'soon' }, /^until/],
  [{ state: 'muted', until: '2001-01-01' }, /has passed/],
  [{ state: 'muted', subject: 'a/b/c' }, /^subject/],
])('the patch %j is refused', async (patch, detail) => {
  const [{ id }] = (await server.get('divergences')).body.items;

  expect(await server.patch(`divergences/${id}`, patch)).toMatchObject({
    status: 400,
    body: { detail: expect.stringMatching(detail) },
  });
});

test('a comparison with an old version regresses nothing', async () => {
  await after(logs.one, 'compared@v1');
  const { id } = await after(logs.one, 'compared@v2');
  const request = { logId: logs.one, reconcilers: ['compared@v2', 'compared@v1'], trials: 2 };

  expect((await finished(server, await server.post('comparisons', request), 'comparisons')).summary.regressed).toBe(
    true,
  );
  expect((await server.get(`divergences/${id}`)).body.state).toBe('resolved');
});

test('what only a comparison has seen raises no alert, and is news when a replay sees it', async () => {
  const request = { logId: logs.one, reconcilers: ['candidate@v1', 'candidate@v2'], trials: 2 };
  await finished(server, await server.post('comparisons', request), 'comparisons');
  const gauge = 'relist_divergences{reconciler="candidate"';

  const [seen] = (await server.get('divergences?reconciler=candidate')).body.items;
  expect(seen).toMatchObject({ seenBy: 'comparison', timesSeen: 0 });
  expect((await server.get('/metrics')).body).not.toContain(gauge);

  expect(await after(logs.one, 'candidate@v1')).toMatchObject({ seenBy: 'replay', timesSeen: 1 });
  expect((await server.get('/metrics')).body).toContain(gauge);
  expect(await noticesOf(seen.id)).toEqual(['divergence.new']);
});

test("the incident summary gives an invariant's complaint, no made-up date, and a command that works", async () => {
  const { id } = await after(logs.one, 'told@v1');
  const { body: summary } = await server.get(`divergences/${id}/summary`);
  expect(summary).toContain('- `ConfigMap shop/db`\n  - Complaint: `holds hunter2`\n');
  expect(summary).not.toContain('For how long');

  writeFileSync(
    join(modules.path, `${id}.json`),
    JSON.stringify((await server.get(`divergences/${id}/reproduction`)).body),
  );
  const command = /^relist (.*)$/m.exec(summary)![1]!.split(' ');
  expect(await relist(command, { cwd: modules.path })).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('no-password'),
  });
});

test('the incident summary shows where long values differ, and gives the advice that the terminal gives', async () => {
  const log = await uploadObjects(server, [configMap('long', { text: `${'x'.repeat(5000)}OLD` })]);
  modules.write(
    'long.js',
    `export default { name: 'long', for: { apiVersion: 'v1', kind: 'ConfigMap' }, async reconcile(key, { client }) {
      const found = await client.get({ apiVersion: 'v1', kind: 'ConfigMap' }, key);
      await client.update({ ...found, data: { text: found.data.text.replace('OLD', 'NEW') } });
    } };`,
  );
  const { report } = await replayed(server, log, 'long', { trials: 1, drift: true });

  const { body: summary } = await server.get(`divergences/${report.divergences[0].id}/summary`);

  expect(summary).toMatch(/Should be: `…x+NEW"`\n +- Recorded: `…x+OLD"`/);
  expect(summary).toContain(/usual fix \| (.+)/.exec(formatReport(report))![1]);
});

test.each(['divergences?stat=open', 'replays?schedule=1'])('the misspelt filter in %s is refused', async (path) => {
  expect(await server.get(path)).toMatchObject({
    status: 400,
    body: { detail: expect.stringContaining('Unrecognized') },
  });
});

test("a schedule on the fix does not resolve what the deployed version's schedule still sees", async () => {
  const create = async (reconciler: string) =>
    (
      await server.post('schedules', {
        name: reconciler,
        cron: '0 0 29 2 *',
        replay: { logId: logs.one, reconciler, trials: 1 },
      })
    ).body.id;
  const [deployed, staging] = [await create('staged@v1'), await create('staged@v2')];
  const stateAfter = async (schedule: string) => {
    await finished(server, await server.post(`schedules/${schedule}/run`));
    return (await server.get('divergences?reconciler=staged')).body.items[0].state;
  };

  expect([await stateAfter(deployed), await stateAfter(staging)]).toEqual(['open', 'open']);
  await server.patch(`schedules/${deployed}`, { replay: { logId: logs.one, reconciler: 'staged@v2', trials: 1 } });
  expect(await stateAfter(deployed)).toBe('resolved');
});

test.each([
  ['namespace=shop&cause=no-password&kind=invariant&reconciler=life@v1&state=regressed', 1],
  ['namespace=sho', 0],
  ['namespace=%25', 0],
  ["cause=' OR 1=1 --", 0],
  ['reconciler=life@v2', 0],
  ['kind=crash', 0],
])('the filter %s leaves %i, in all and in one replay', async (filter, count) => {
  const [{ replayId }] = (await server.get('divergences?state=regressed')).body.items;

  expect((await server.get(`divergences?${filter}`)).body.items).toHaveLength(count);
  expect((await server.get(`replays/${replayId}/divergences?${filter}`)).body.items).toHaveLength(count);
});

test("a log's text stays text in the incident summary and in Slack", async () => {
  const password = '```\n# Owned <script>alert(1)</script> <!channel> [link](https://example.com)';
  const { id } = await after(await uploadObjects(server, [configMap('db', { password })], '`<b>name</b>'), 'marked@v1');
  await server.patch(`divergences/${id}`, { state: 'open', note: password });

  const { body, headers } = await server.get(`divergences/${id}/summary`);
  expect(headers.get('content-type')).toBe('text/markdown; charset=utf-8');
  expect(body).toContain('<script>');
  const outsideCode = body.replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/gs, '');
  expect(outsideCode).toContain('Affected:');
  expect(outsideCode).not.toMatch(/Owned|[<[`]/);

  await noticesSent(server);
  const { text } = receiver.requests.at(-1)!.body;
  expect(text).toContain('&lt;!channel&gt;');
  expect(text).toContain("\nLog: '&lt;b&gt;name&lt;/b&gt;```");
  expect(text.match(/```/g)).toHaveLength(2);
});

test('metrics count divergences by state, and runs by outcome', async () => {
  const { body } = await server.get('/metrics');

  expect(body).toContain('relist_divergences{reconciler="life",kind="invariant",severity="error",state="regressed"} 1');
  expect(body).toContain('relist_runs_finished_total{type="comparison",status="succeeded"} 2');
  expect(body).toContain('relist_webhook_attempts_total{outcome="retried"} 2');
});
