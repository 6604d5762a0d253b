import { type Answer, startServer, type TestServer } from '../support/server.js';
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
import { allPages, lines, write } from './audit.js';

type Json = Answer['body'];

/** From v7 to v10 it gives up on a ConfigMap whose child has been deleted, with some seeds. v6 cannot reconcile at all. */
const AGING = `
  const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };
  const ACCOUNT = { apiVersion: 'v1', kind: 'ServiceAccount' };
  import { controllerReference } from 'relist/sdk';
  export default Array.from({ length: 12 }, (_, index) => index + 1).map((number) => ({
    name: 'aging', version: 'v' + number, for: CONFIG_MAP, owns: [ACCOUNT],
    async reconcile(key, { client, random }) {
      if (number === 6) throw new TypeError('not today');
      const parent = await client.get(CONFIG_MAP, key);
      if (!parent || parent.data.lost || (await client.get(ACCOUNT, key))) return;
      if (parent.data.made && number >= 7 && number <= 10 && random.int(0, 1) === 0)
        return void (await client.update({ ...parent, data: { ...parent.data, lost: 'yes' } }));
      await client.create({ ...ACCOUNT, metadata: { ...key, ownerReferences: [controllerReference(parent)] } });
      if (!parent.data.made) await client.update({ ...parent, data: { ...parent.data, made: 'yes' } });
    },
  }));`;
const NOT_LOST = {
  name: 'not-lost',
  for: { apiVersion: 'v1', kind: 'ConfigMap' },
  expression: '!has(object.data.lost)',
};
const NEEDED = { whatIf: true, invariants: [NOT_LOST], to: '2026-01-01T00:05:00Z', seed: 0, perturb: [], trials: 1 };

/** Version 0.1.0 gave `collides` the id that `reads` has. */
const RENAMED = `
  const WIDGET = { apiVersion: 'example.com/v1', kind: 'Widget' };
  const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };
  const one = { namespace: 'shop', name: 'one' };
  const version = (version, act) => ({ name: 'renamed', version, for: WIDGET, async reconcile(key, { client }) {
    const widget = await client.get(WIDGET, key);
    if (widget) await act(widget, client);
  } });
  export default [
    version('reads', async (widget, client) => {
      const value = (await client.get(CONFIG_MAP, one))?.data.value;
      if (widget.status?.value !== value) await client.updateStatus({ ...widget, status: { value } });
    }),
    version('collides', (widget, client) =>
      client.apply({ ...CONFIG_MAP, metadata: one, data: { owner: widget.metadata.name } }, { fieldManager: 'w' })),
    version('fixed', async () => {}),
  ];`;

const leak = (namespace: string, name: string) => ({
  ...configMap(name, { password: 'x' }),
  metadata: { namespace, name },
});
const widget = (name: string) => ({
  apiVersion: 'example.com/v1',
  kind: 'Widget',
  metadata: { namespace: 'shop', name },
});

/** A divergence's history and its investigation over HTTP, on whichever database `databaseEnv` names. */
export function describeLife(databaseEnv: () => NodeJS.ProcessEnv): void {
  // A divergence's id comes from its reconciler's name, so each story has a reconciler of its own.
  const modules = moduleFolder(['seen', 'doubted', 'noted', 'orphaned', 'pinned']);
  let receiver: Awaited<ReturnType<typeof startReceiver>>;
  let server: TestServer;
  let logs: Record<'shop' | 'bank' | 'quiet', string>;

  beforeAll(async () => {
    modules.write('aging.js', AGING);
    modules.write('renamed.js', RENAMED);
    receiver = await startReceiver();
    const env = { ...databaseEnv(), RELIST_WEBHOOK_URLS: receiver.url };
    server = await startServer({ args: ['--reconcilers', modules.path], env });
    logs = {
      shop: await uploadObjects(server, [leak('shop', 'db'), leak('shop', 'cache')], 'shop'),
      bank: await uploadObjects(server, [leak('bank', 'vault')], 'bank'),
      quiet: await uploadObjects(server, [configMap('plain')], 'quiet'),
    };
  });
  afterAll(async () => {
    await server.stop();
    receiver.stop();
    modules.remove();
  });

  const get = async (path: string): Promise<Json> => (await server.get(path)).body;
  const idsOf = async (filter: string) => (await get(`divergences?${filter}`)).items.map(({ id }: Json) => id);
  const historyOf = async (id: string) => (await allPages<Json>(server, `divergences/${id}/history?limit=2`)).reverse();
  const typesOf = async (id: string) => (await historyOf(id)).map(({ type }) => type);
  const replay = (log: string, reconciler: string, options = {}) =>
    replayed(server, log, reconciler, { trials: 1, ...options });
  const found = async (log: string, reconciler: string, options = {}): Promise<string> =>
    (await replay(log, reconciler, options)).report.divergences[0].id;
  const traced = async (path: string, body?: object) => finished(server, await server.post(path, body), 'traces');

  test('a sighting in another log leaves the first in place, and filters find either', async () => {
    const first = await replay(logs.shop, 'seen@v1', { seed: 3 });
    const id = await found(logs.bank, 'seen@v1');

    expect(await allPages(server, `divergences/${id}/sightings?limit=1`)).toMatchObject([
      { logId: logs.bank, logName: 'bank', subjects: [{ name: 'vault' }], subjectCount: 1 },
      { logId: logs.shop, replayId: first.id, reconciler: { version: 'v1' }, options: { seed: 3 }, subjectCount: 2 },
    ]);
    for (const filter of ['namespace=shop', 'namespace=bank', `logId=${logs.shop}`, 'logId=name:bank', 'whatIf=false'])
      expect(await idsOf(`reconciler=seen@v1&${filter}`)).toEqual([id]);
    for (const filter of ['namespace=shop&logId=name:bank', 'whatIf=true'])
      expect(await idsOf(`reconciler=seen&${filter}`)).toEqual([]);

    await server.delete(`replays/${first.id}`);
    expect((await get(`divergences/${id}/sightings`)).items[1]).toMatchObject({ replayDeleted: true, subjectCount: 2 });
    expect((await get(`divergences/${id}?replayId=${first.id}`)).detail).toContain('has been deleted');
  });

  test('an inconclusive replay resolves nothing, and another says what it resolved', async () => {
    const id = await found(logs.shop, 'doubted@v1');
    const unrelated = await uploadObjects(server, [widget('a')]);

    expect(await replay(unrelated, 'doubted@v2')).toMatchObject({ summary: { verdict: 'inconclusive' }, resolved: [] });
    expect((await get(`divergences/${id}`)).state).toBe('open');

    const fixing = await replay(logs.quiet, 'doubted@v2');
    expect(fixing.resolved).toEqual([{ id, kind: 'invariant', cause: 'no-password', summary: expect.any(String) }]);
    await replay(logs.bank, 'doubted@v1');
    expect(await historyOf(id)).toMatchObject([
      { type: 'opened', reason: 'A replay of "shop" through doubted@v1 saw it first.' },
      { type: 'resolved', reason: 'doubted@v2 passed the reproduction.', run: { id: fixing.id, deleted: false } },
      { type: 'regressed', reason: 'A replay of "bank" through doubted@v1 saw it again.' },
    ]);
  });

  describe('mutes', () => {
    let id: string;
    const patch = async (body: object) => (await server.patch(`divergences/${id}`, body)).body;
    beforeAll(async () => void (id = await found(logs.shop, 'noted@v1')));

    test('the Markdown has the notes of the mutes in force, and the history has them all', async () => {
      await patch({ state: 'muted', note: 'first thought' });
      await patch({ state: 'muted', note: 'second thought' });
      expect(await get(`divergences/${id}/summary`)).toMatch(/^(?!.*first thought).*second thought/s);

      expect(await patch({ state: 'open' })).toMatchObject({ note: null, mutes: [] });
      expect(await get(`divergences/${id}/summary`)).not.toContain('thought');
      expect((await historyOf(id)).slice(1)).toMatchObject([
        { type: 'muted', note: 'first thought', run: null },
        { type: 'muted', note: 'second thought' },
        { type: 'unmuted', reason: 'A request unmuted the whole divergence.' },
      ]);
    });

    test("a mute's end is in the history once it has come, and not if it was lifted before", async () => {
      await patch({ state: 'muted', subject: 'shop/db', until: '2999-01-01' });
      await eventually(
        async () => (await patch({ state: 'muted', until: new Date(Date.now() + 500), note: 'brief' })).id,
      );

      await eventually(async () => (await typesOf(id)).at(-1) === 'mute-ended');
      expect(await get(`divergences/${id}`)).toMatchObject({ state: 'open', note: null });
      await patch({ state: 'open' });
      expect((await typesOf(id)).filter((type) => type === 'mute-ended')).toHaveLength(1);
    });

    test('the muted filter lists one that is muted for one object, or is resolved', async () => {
      expect(await idsOf('reconciler=noted&state=muted')).toEqual([]);
      expect((await patch({ state: 'muted', subject: 'shop/db' })).state).toBe('open');
      expect(await idsOf('reconciler=noted&state=muted')).toEqual([id]);
      expect(await idsOf('reconciler=noted&state=open')).toEqual([id]);

      await patch({ state: 'open' });
      await replay(logs.quiet, 'noted@v2');
      expect((await patch({ state: 'muted' })).state).toBe('resolved');
      expect(await idsOf('reconciler=noted&state=muted')).toEqual([id]);
      expect(await idsOf('reconciler=noted&state=resolved')).toEqual([id]);
    });
  });

  describe('a finding that needs what-if, a rule, a window and a seed', () => {
    let log: string;
    let id: string;
    beforeAll(async () => {
      log = (await server.post('logs?name=aging', lines([write(1, 'create', 'web'), write(600, 'delete', 'web')]))).body
        .id;
      const idWith = async (seed: number): Promise<string | undefined> => {
        const { report } = await replay(log, 'aging@v9', { ...NEEDED, seed });
        return report.divergences.find(({ kind }: Json) => kind === 'invariant')?.id;
      };
      // Takes the first seed that shows it after one that does not.
      while (await idWith(NEEDED.seed)) NEEDED.seed++;
      id = await eventually(() => idWith(++NEEDED.seed));
    });

    test.each([{ whatIf: false }, { invariants: [] }, { to: undefined }])('is lost with %p', async (lack) => {
      const { report } = await replay(log, 'aging@v9', { ...NEEDED, ...lack });

      expect(report.divergences.map((divergence: Json) => divergence.id)).not.toContain(id);
    });

    test('is traced through twelve versions to the right one, and no state changes', async () => {
      const trace = await traced(`divergences/${id}/traces`);

      const marks = trace.summary.versions.map(({ presence }: Json) => presence[0]).join('');
      expect(marks).toBe('aaaaauppppaa');
      expect(trace.summary.versions[5].reason).toContain('not today');
      expect(trace.summary).toMatchObject({
        introduced: { in: 'aging@v7', after: 'aging@v5', unknown: ['aging@v6'] },
        fixedIn: 'aging@v11',
        resolved: false,
      });
      expect(trace).toMatchObject({ options: NEEDED, progress: { done: 12, total: 12 }, isFixCheck: false });
      expect((await get(`traces?divergenceId=${id}`)).items).toMatchObject([{ id: trace.id, divergenceId: id }]);
      expect(await typesOf(id)).toEqual(['opened']);
    });

    test('is seen again in its whole log with nothing retyped, until the version is fixed', async () => {
      const again = await finished(server, await server.post(`divergences/${id}/replays`, { version: 'v10' }));
      expect(again).toMatchObject({ reconciler: 'aging@v10', options: NEEDED });
      expect(again.report.divergences).toContainEqual(expect.objectContaining({ id }));

      const fixed = await finished(server, await server.post(`divergences/${id}/replays`));
      expect(fixed).toMatchObject({ reconciler: 'aging@v12', summary: { verdict: 'clean' } });
      expect(fixed.resolved).toContainEqual(expect.objectContaining({ id }));
    });

    test('is outranked by a real sighting, before or after it', async () => {
      const real = await uploadObjects(server, [configMap('web', { lost: 'yes' })], 'real');
      await replay(log, 'aging@v9', NEEDED);
      expect(await get(`divergences/${id}`)).toMatchObject({ state: 'regressed', whatIf: true, logId: log });

      await replay(real, 'aging@v9', { invariants: [NOT_LOST] });
      const { id: replayId } = await replay(log, 'aging@v8', NEEDED);

      expect(await get(`divergences/${id}`)).toMatchObject({ whatIf: false, logName: 'real' });
      expect(await idsOf('reconciler=aging@v8&whatIf=true&kind=invariant')).toEqual([id]);
      // v12 passes the what-if's reproduction, but leaves a ConfigMap that is lost already as it is.
      const check = await traced(`divergences/${id}/fix-checks`, { replayId });
      expect(check.summary).toMatchObject({ versions: [{ presence: 'absent' }], resolved: false });
    });

    test('a version that does not exist is refused, beside its field', async () => {
      const { status, body } = await server.post(`divergences/${id}/traces`, { versions: ['v1', 'v13'] });

      expect([status, body.errors]).toEqual([400, [{ field: 'versions.1', message: expect.stringContaining('v12') }]]);
    });

    test('a comparison of twelve versions shows its options, and can be run again and deleted', async () => {
      const reconcilers = Array.from({ length: 12 }, (_, index) => `aging@v${index + 1}`);
      const accepted = await server.post('comparisons', { logId: log, reconcilers, ...NEEDED });
      const first = await finished(server, accepted, 'comparisons');
      expect(first.report.introduced).toContainEqual({ id, version: 'v7' });

      const again = await server.post(`comparisons/${first.id}/rerun`);
      expect(again).toMatchObject({ status: 202, body: { reconcilers, options: NEEDED, logId: log } });
      for (const each of [first, again.body]) expect((await server.delete(`comparisons/${each.id}`)).status).toBe(204);
      expect((await get('comparisons')).items).toEqual([]);
      const { items } = await get(`divergences/${id}/sightings?limit=4`);
      expect(items.map(({ reconciler }: Json) => reconciler.version)).toEqual(['v10', 'v9', 'v8', 'v7']);
    });
  });

  test('a deleted log is named as such everywhere, and a fix is still checked without it', async () => {
    const log = await uploadObjects(server, [leak('shop', 'db')], 'night-2');
    const { id: replayId, report } = await replay(log, 'orphaned@v1');
    const [{ id }] = report.divergences;
    const request = { name: 'fixed log', cron: '@daily', paused: true, replay: { logId: log } };
    const schedule = (await server.post('schedules', request)).body;
    expect(await get(`logs/${log}/usage`)).toEqual({
      replays: 1,
      comparisons: 0,
      divergences: 1,
      unfinishedRuns: 0,
      schedules: [{ id: schedule.id, name: 'fixed log', nextLog: null }],
    });

    await server.delete(`logs/${log}`);

    expect(await get(`logs/${log}`)).toMatchObject({ status: 404, deleted: { name: 'night-2' } });
    for (const path of [`replays/${replayId}`, `divergences/${id}`])
      expect(await get(path)).toMatchObject({ logName: 'night-2', logDeleted: true });
    expect((await get(`divergences/${id}/sightings`)).items).toMatchObject([{ logDeleted: true }]);
    expect(await get(`schedules/${schedule.id}`)).toMatchObject({ log: null, warnings: [{ field: 'replay.logId' }] });
    expect(await get(`divergences/${id}/summary`)).toContain('since deleted');
    expect((await server.post(`divergences/${id}/replays`)).status).toBe(409);

    const failed = await traced(`divergences/${id}/fix-checks`, { version: 'v3' });
    expect(failed.summary).toMatchObject({ versions: [{ presence: 'unknown' }], resolved: false });
    const fixed = await traced(`divergences/${id}/fix-checks`);
    expect(fixed.summary).toMatchObject({ versions: [{ reconciler: 'orphaned@v2' }], resolved: true });
    expect((await historyOf(id)).at(-1)).toMatchObject({ type: 'resolved', run: { id: fixed.id, type: 'trace' } });
  });

  test('a schedule says which log its name matches now, and that its pinned version has gone', async () => {
    const older = await uploadObjects(server, [configMap('a')], 'prod-1');
    const newer = await uploadObjects(server, [configMap('a')], 'prod-2');
    await uploadObjects(server, [configMap('a')], 'staging');
    const pinned = { logName: 'prod-*', reconciler: 'pinned@v1' };
    const { body: schedule } = await server.post('schedules', { name: 'prod', cron: '@daily', replay: pinned });
    expect(schedule).toMatchObject({ log: { id: newer, name: 'prod-2' }, warnings: [] });
    expect((await get('logs?matches=prod-*')).items).toMatchObject([{ id: newer }, { id: older }]);
    expect((await get(`logs/${newer}/usage`)).schedules).toMatchObject([{ nextLog: { id: older } }]);

    modules.write(
      'pinned.js',
      "export default { name: 'pinned', version: 'v9', for: { apiVersion: 'v1', kind: 'Pod' }, reconcile() {} };",
    );
    await eventually(async () => (await get(`schedules/${schedule.id}`)).warnings[0]);

    const edited = await server.patch(`schedules/${schedule.id}`, { replay: { ...pinned, trials: 5 } });
    expect(edited.body).toMatchObject({
      replay: { reconciler: 'pinned@v1', trials: 5 },
      warnings: [{ field: 'replay.reconciler', message: 'pinned has no version "v1". Its versions are v9.' }],
    });
  });

  test.each([
    ['cron', { cron: '61 * * * *' }],
    ['timezone', { timezone: 'Mars/Olympus' }],
    ['replay.reconciler', { replay: { logName: 'x', reconciler: 'nonesuch' } }],
    ['replay.from', { replay: { logName: 'x', from: '2026-02-01T00:00Z', to: '2026-01-01T00:00Z' } }],
    ['replay.drift', { replay: { logName: 'x', drift: true } }],
  ])("a refusal names the field %s, for a form's sake", async (field, fault) => {
    const { body } = await server.post('schedules', { name: 'x', cron: '@daily', replay: { logName: 'x' }, ...fault });

    expect(body).toMatchObject({ status: 400, errors: [{ field }] });
  });

  test('a divergence with a new id keeps the mute of its former one, and does not resolve that', async () => {
    const edits = [configMap('one', { value: '1' }), widget('a'), configMap('one', { value: '2' })];
    const former = await found(await uploadObjects(server, edits), 'renamed@reads');
    await server.patch(`divergences/${former}`, { state: 'muted', note: 'known' });

    const { report, resolved } = await replay(
      await uploadObjects(server, [widget('a'), widget('b')]),
      'renamed@collides',
    );

    const [{ id, formerIds }] = report.divergences;
    expect([formerIds, resolved]).toEqual([[former], []]);
    expect(await get(`divergences/${id}`)).toMatchObject({ kind: 'collision', state: 'muted', note: 'known' });
    expect((await get(`divergences/${former}`)).laterIds).toEqual([id]);
    expect(await typesOf(id)).toEqual(['renamed']);
    await noticesSent(server);
    expect(receiver.requests.filter(({ body }) => body.divergence?.id === id)).toEqual([]);

    await server.patch(`divergences/${former}`, { state: 'open' });
    expect((await get(`divergences/${id}`)).state).toBe('open');
  });
}
