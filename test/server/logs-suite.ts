import { readFileSync } from 'node:fs';
import { request as httpRequest } from 'node:http';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { type HistoryEvent, readHistory } from '#events';
import { at, audit, fixture, jsonLines, kubernetesEvent, stored } from '../events/builders.js';
import { exampleLog } from '../support/cli.js';
import { startServer, type TestServer } from '../support/server.js';
import { allPages, batch, creations, lines, liveLog, timeOf, valuesAt, write } from './audit.js';
import { eventually, rowCounts } from './database.js';

const INGRESS_LOG = exampleLog('ingress-foreign-class.audit.jsonl');
const PNG = Buffer.from('89504e470d0a1a0a0000000d494844520000000100000001', 'hex');
const MAX_UPLOAD_BYTES = 16 * 2 ** 20;
/** More than a thread holds back, so that some of it is in the database before the upload ends. */
const large = lines(creations(1, 90, 80_000)) + lines(creations(100, 50, 80_000));
const asJson = <T>(value: T): T => JSON.parse(JSON.stringify(value));

function form(files: Record<string, string | Buffer>) {
  const data = new FormData();
  for (const [name, content] of Object.entries(files)) data.append('file', new Blob([content as string]), name);
  return data;
}

/** What logs do, whichever database holds them. */
export function describeLogs(newDatabaseUrl: () => string | undefined): void {
  let server: TestServer;
  let databaseUrl: string | undefined;
  const rows = () => rowCounts(server.dataFolder, databaseUrl);

  beforeAll(async () => {
    databaseUrl = newDatabaseUrl();
    const env = { RELIST_DATABASE_URL: databaseUrl, RELIST_MAX_UPLOAD_BYTES: `${MAX_UPLOAD_BYTES}` };
    server = await startServer({ env });
  });
  afterAll(() => server.stop());

  describe('what changed', () => {
    const map = (name: string, version: number) => stored(name, version, { data: { a: `${version}` } });
    const log = jsonLines(
      ['a', 'b'].flatMap((name) => [audit(1, 'create', map(name, 1)), audit(60, 'update', map(name, 2))]),
    );

    test('is a diff in pages, or Markdown', async () => {
      const { id } = (await server.post('logs', log)).body;
      const changes = [{ path: 'data.a', before: '1', after: '2', actor: 'admin' }];
      expect(await allPages(server, `logs/${id}/diff?from=${at(30)}&limit=1`)).toMatchObject(
        ['a', 'b'].map((name) => ({ change: 'changed', ref: { name }, changes })),
      );
      const markdown = await server.get(`logs/${id}/diff?from=0&to=1&format=markdown`);
      expect(markdown.headers.get('content-type')).toMatch(/^text\/markdown/);
      expect(markdown.body).toContain('- **created** `ConfigMap shop/a`');
      expect((await server.get(`logs/${id}/diff?from=3&to=1`)).status).toBe(400);
    });

    test('comes with the last state of each Kubernetes Event, which is no record', async () => {
      const before = (await server.post('logs', log + jsonLines([kubernetesEvent(map('a', 1), 1)]))).body;
      const path = `logs/${before.id}`;
      const odd = { ...kubernetesEvent(map('b\0', 1), 5), message: 'a\0b' };
      for (const event of [kubernetesEvent(map('a', 1), 90, 3), kubernetesEvent(map('a', 1), 30, 2), odd]) {
        expect((await server.post(`${path}/events`, jsonLines([event]))).body).toEqual({ stored: 0 });
      }
      expect((await server.get(path)).body).toMatchObject({ revision: before.revision, events: before.events });
      const latest = { reason: 'Stale', count: 3, time: at(90) };
      expect((await server.get(`${path}/events?kind=cm&name=a`)).body).toMatchObject({
        items: [{}, {}],
        kubernetesEvents: [latest],
      });
      expect(await allPages(server, `${path}/kubernetes-events?limit=1`)).toMatchObject([latest, { message: 'a\0b' }]);
      expect(await allPages(server, `${path}/kubernetes-events?from=${at(60)}`)).toMatchObject([latest]);
      expect(await allPages(server, `${path}/kubernetes-events?kind=pods`)).toEqual([]);
      expect((await server.delete(path)).status).toBe(204);
    });
  });

  describe('an upload', () => {
    test('gives the summary, events and state that the same file gives on disk', async () => {
      const history = await readHistory([INGRESS_LOG], { keepSecrets: true });
      const id = await server.upload(INGRESS_LOG, 'name=prod&keepSecrets=true');
      const { events, objects, kinds, actors, skipped } = await history.summary();
      expect((await server.get(`logs/${id}`)).body).toMatchObject({
        name: 'prod',
        events,
        objects,
        kinds,
        actors,
        skipped,
      });
      const served = await allPages<HistoryEvent>(server, `logs/${id}/events?limit=25&bodies=true`);
      expect(served).toMatchObject(asJson((await history.all()).map((event) => ({ ...event, file: 'prod' }))));
      expect(await allPages(server, `logs/${id}/state?at=60&limit=7`)).toEqual(asJson(await history.state({ at: 60 })));
    });

    test.each(['application/json', 'application/x-www-form-urlencoded', 'text/plain'])(
      'may claim to be %s',
      async (type) => {
        const answer = await server.request('POST', 'logs', lines(creations(1, 2)), { 'content-type': type });
        expect(answer).toMatchObject({ status: 201, body: { events: 2 } });
      },
    );

    test('of rotated files that overlap, one gzipped, is one history', async () => {
      const all = creations(1, 5);
      const files = form({ 'new.log': lines(all.slice(2)), 'old.log.gz': gzipSync(lines(all.slice(0, 3))) });
      files.append('name', 'rotated');
      const { body } = await server.post('logs', files);
      expect(body).toMatchObject({ name: 'rotated', events: 5, skipped: { duplicate: 1 } });
      const { items } = (await server.get(`logs/${body.id}/events`)).body;
      expect(items.map(({ ref }: HistoryEvent) => ref.name)).toEqual(['c1', 'c2', 'c3', 'c4', 'c5']);
      expect(items[4]).toMatchObject({ file: 'new.log', line: 3 });
    });

    test.each<[string, () => unknown, number, RegExp]>([
      ['an empty file', () => '', 400, /empty/],
      ['a PNG', () => PNG, 400, /seems to be .*Expected/],
      ['a form without files', () => new FormData(), 400, /no file|empty|malformed/],
      ['a large file followed by a PNG', () => form({ 'good.log': large, 'bad.png': PNG }), 400, /bad\.png/],
      ['a PNG followed by a large file', () => form({ 'bad.png': PNG, 'good.log': large }), 400, /bad\.png/],
      ['a body past the limit', () => Buffer.alloc(MAX_UPLOAD_BYTES + 1, '\n'), 413, /RELIST_MAX_UPLOAD_BYTES/],
      [
        'a gzip past the limit',
        () => gzipSync(large + large, { level: 1 }).subarray(0, MAX_UPLOAD_BYTES),
        413,
        /limit/,
      ],
    ])('of %s is refused and leaves nothing', async (_what, body, status, detail) => {
      const before = await rows();
      expect(await server.post('logs', body())).toMatchObject({
        status,
        body: { detail: expect.stringMatching(detail) },
      });
      expect(await rows()).toEqual(before);
    });

    test('of two clusters needs sourceCluster, and the log then takes no other cluster', async () => {
      const both = readFileSync(fixture('gke-two-clusters.json'));
      const refused = { status: 400, body: { detail: expect.stringMatching(/prod, staging.*sourceCluster=NAME/) } };
      expect(await server.post('logs', both)).toMatchObject(refused);
      const { body } = await server.post('logs?sourceCluster=prod', both);
      expect(body).toMatchObject({ events: 4, skipped: { 'other-cluster': 1 } });
      expect(await server.post(`logs/${body.id}/events?sourceCluster=staging`, both)).toMatchObject(refused);
      expect((await server.post(`logs/${body.id}/events?sourceCluster=prod`, both)).body).toEqual({ stored: 0 });
      expect((await server.get(`logs/${body.id}/state?kind=svc`)).body.items).toHaveLength(1);
      expect((await server.get(`logs/${body.id}/events?kind=deploy`)).body).toEqual({
        items: [],
        next: null,
        warnings: ['The log has no kind named "deploy". Its kinds: Service.'],
      });
    });

    test('of a form that is cut short is refused', async () => {
      const part = `--b\r\nContent-Disposition: form-data; name="f"; filename="a.log"\r\n\r\n${lines(creations(1, 2))}`;
      const answer = await server.request('POST', 'logs', part, { 'content-type': 'multipart/form-data; boundary=b' });
      expect(answer).toMatchObject({ status: 400, body: { detail: expect.stringContaining('incomplete') } });
    });

    test('stays hidden until it ends, and when it breaks off it harms no other write', async () => {
      const before = await rows();
      const upload = httpRequest(`${server.url}/api/v1/logs?name=broken`, { method: 'POST' }).on('error', () => {});
      upload.write(large);
      await eventually(async () => (await rows()).unpublished === 1, 'part of the upload is stored');
      expect((await server.get('logs?name=broken')).body.items).toEqual([]);
      const other = await server.post('logs', lines(creations(1, 3)));
      upload.destroy();
      await eventually(async () => (await rows()).unpublished === 0, 'the part is removed');
      expect(await rows()).toMatchObject({ logs: before.logs + 1, blocks: before.blocks + 1 });
      expect(Object.keys(await valuesAt(server, other.body.id))).toEqual(['c1', 'c2', 'c3']);
    });

    test('goes with its log when that is deleted', async () => {
      const before = await rows();
      const { id } = (await server.post('logs', large)).body;
      expect((await server.delete(`logs/${id}`)).status).toBe(204);
      expect(await rows()).toEqual(before);
      for (const path of ['', '/events', '/state', '/timeline'])
        expect((await server.get(`logs/${id}${path}`)).status).toBe(404);
      expect((await server.delete(`logs/${id}`)).status).toBe(404);
    });

    test('keeps odd names and keys as data', async () => {
      const name = `'; DROP TABLE logs; -- $1 :name <b>`;
      const object = '{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"},"data":{"__proto__":"\\u0000é"}}';
      const { id } = (await server.post(`logs?name=${encodeURIComponent(name)}`, object)).body;
      expect((await server.get(`logs?name=${encodeURIComponent(name)}`)).body.items).toMatchObject([{ id, name }]);
      expect(Object.entries((await server.get(`logs/${id}/state`)).body.items[0].data)).toEqual([['__proto__', '\0é']]);
    });

    test('with an Idempotency-Key is stored once, whether it is repeated at once or later', async () => {
      const send = (key: string, body: string) =>
        server.request('POST', 'logs?name=once', body, { 'idempotency-key': key });
      expect((await send('k', 'no log')).status).toBe(400);
      const answers = await Promise.all([1, 2, 3].map(() => send('k', lines(creations(1, 2)))));
      answers.push(await send('k', large));
      const { items } = (await server.get('logs?name=once')).body;

      expect(items).toMatchObject([{ events: 2 }]);
      for (const answer of answers) expect(answer).toMatchObject({ status: 201, body: { id: items[0].id } });
      expect((await send('another', lines(creations(1, 2)))).body.id).not.toBe(items[0].id);
      expect((await send('k'.repeat(256), lines(creations(1, 2)))).body.detail).toMatch(/^Idempotency-Key/);
      expect((await rows()).unpublished).toBe(0);
    });

    test('may be called by its name, which means the newest of that name', async () => {
      const name = 'prod/eu: 1';
      const path = `logs/name:${encodeURIComponent(name)}`;
      const upload = async (count: number) =>
        (await server.post(`logs?name=${name}`, lines(creations(1, count)))).body.id;
      expect((await server.get(path)).body).toMatchObject({ status: 404, detail: expect.stringContaining(name) });
      const [older, newer] = [await upload(1), await upload(2)];

      expect((await server.get(`${path}/state`)).body.items).toHaveLength(2);
      expect((await server.post(`${path}/events`, lines(creations(1, 3)))).body).toEqual({ stored: 1 });
      expect((await server.get(path)).body).toMatchObject({ id: newer, events: 3 });
      await server.delete(path);
      expect((await server.get(path)).body.id).toBe(older);
    });

    test('is listed newest first, a page at a time', async () => {
      const ids: string[] = [];
      for (let i = 0; i < 5; i++) ids.unshift(await liveLog(server, 'paged'));
      expect((await allPages<{ id: string }>(server, 'logs?name=paged&limit=2')).map(({ id }) => id)).toEqual(ids);
    });
  });

  test('an example is one request away, and says what it shows', async () => {
    expect((await server.post('logs/example')).body).toMatchObject({ name: 'ingress-foreign-class', findings: [] });
    expect((await server.get('logs?limit=1')).body.items[0].reconcilers).toContain('tailscale-ingress');
    expect((await server.get('examples')).body.items).toContainEqual({ name: 'egress-port-names' });
    const { findings } = (await server.post('logs/example?name=egress-port-names')).body;
    expect(findings).toContainEqual(expect.objectContaining({ kind: 'rejected-write' }));
    expect((await server.post('logs/example?name=../package')).status).toBe(400);
  });

  describe('a live log', () => {
    test('orders batches that come late, and stores those that come twice once', async () => {
      const id = await liveLog(server);
      const append = async (...items: object[]) =>
        (await server.post(`logs/${id}/events?timeout=30s`, batch(...items))).body;
      const [first, second, third] = [write(1, 'create', 'a'), write(2, 'update', 'a'), write(3, 'update', 'a')];
      expect(await append(third)).toEqual({ stored: 1 });
      expect(await append(first)).toEqual({ stored: 1 });
      expect(await append(third)).toEqual({ stored: 0 });
      expect(await append(first, second, third)).toEqual({ stored: 1 });
      expect(await append()).toEqual({ stored: 0 });
      const { items } = (await server.get(`logs/${id}/events`)).body;
      expect(items).toMatchObject([{ action: 'create' }, { action: 'update' }, { action: 'update' }]);
      expect(items[2].changes).toContainEqual({ path: 'data.value', before: '2', after: '3' });
      const expected = { id, live: true, events: 3, revision: 3, skipped: { duplicate: 3 } };
      expect((await server.get('logs?limit=1')).body.items).toMatchObject([{ id, revision: 3 }]);
      expect((await server.get(`logs/${id}`)).body).toMatchObject(expected);
    });

    test('takes overlapping batches at once', async () => {
      const id = await liveLog(server);
      const batches = Array.from({ length: 20 }, (_, i) => batch(...creations(1, 110).slice(5 * i, 5 * i + 15)));
      const answers = await Promise.all(batches.map((body) => server.post(`logs/${id}/events`, body)));
      expect(answers.reduce((sum, { body }) => sum + body.stored, 0)).toBe(110);
      expect(Object.keys(await valuesAt(server, id))).toHaveLength(110);
      expect((await rows()).unpublished).toBe(0);
    });

    test('is unchanged by an append that is refused halfway', async () => {
      const id = await liveLog(server);
      const before = [await rows(), (await server.get(`logs/${id}`)).body];
      expect((await server.post(`logs/${id}/events`, form({ 'good.log': large, 'bad.png': PNG }))).status).toBe(400);
      expect([await rows(), (await server.get(`logs/${id}`)).body]).toEqual(before);
      expect((await server.post(`logs/${id}/events`, large)).body).toEqual({ stored: 140 });
    });

    test('keeps an object that it only sees in reads, once', async () => {
      const id = await liveLog(server);
      const read = (second: number) => ({ ...write(second, 'update', 'a', 'same'), verb: 'get' });
      expect((await server.post(`logs/${id}/events`, batch(read(1)))).body).toEqual({ stored: 1 });
      expect((await server.post(`logs/${id}/events`, batch(read(2)))).body).toEqual({ stored: 0 });
      expect(await valuesAt(server, id)).toEqual({ a: 'same' });
    });

    test('may continue an upload', async () => {
      const { id } = (await server.post('logs', lines([write(1, 'create', 'a')]))).body;
      await server.post(`logs/${id}/events`, batch(write(1, 'create', 'a'), write(2, 'update', 'a')));
      expect([await valuesAt(server, id, 1), await valuesAt(server, id)]).toEqual([{ a: '1' }, { a: '2' }]);
    });

    test('is made, once, by the first appends to its name', async () => {
      const answers = await Promise.all(
        [1, 2, 3].map((n) => server.post('logs/name:fresh/events', batch(...creations(n, 2)))),
      );

      expect(answers.reduce((sum, { body }) => sum + body.stored, 0)).toBe(4);
      expect((await server.get('logs?name=fresh')).body.items).toMatchObject([{ live: true, revision: 4 }]);
      expect((await server.post('logs/name:/events', batch())).status).toBe(400);
    });

    test('must exist', async () => {
      expect((await server.post('logs/none/events', batch(write(1, 'create', 'a')))).status).toBe(404);
    });
  });

  describe('queries', () => {
    let id: string;
    beforeAll(async () => {
      const refused = { ...write(40, 'update', 'b'), responseStatus: { code: 409 }, responseObject: undefined };
      const story = [write(10, 'create', 'a'), write(20, 'create', 'b'), write(30, 'update', 'a'), refused];
      story.push({ ...write(50, 'delete', 'a'), user: { username: 'janitor' } }, write(60, 'update', 'b'));
      id = (await server.post('logs', lines(story))).body.id;
    });

    test.each([
      ['name=a', [1, 3, 5]],
      ['kind=configmaps&namespace=shop&name=b', [2, 4, 6]],
      ['kind=Service', []],
      ['actor=janitor', [5]],
      ['action=create', [1, 2]],
      ['from=3&to=5', [3, 4, 5]],
      [`from=${timeOf(20)}&to=${timeOf(40)}`, [2, 3, 4]],
      [`from=${timeOf(21)}&to=${timeOf(39)}`, [3]],
      ['order=desc&name=a', [5, 3, 1]],
      ['from=99', []],
    ])('events?%s', async (query, sequences) => {
      const events = await allPages<HistoryEvent>(server, `logs/${id}/events?limit=2&${query}`);
      expect(events.map(({ sequence }) => sequence)).toEqual(sequences);
    });

    test.each([
      [1, { a: '10' }],
      [4, { a: '30', b: '20' }],
      [timeOf(55), { b: '20' }],
      [timeOf(0), {}],
      [undefined, { b: '60' }],
    ])('the state at %s', async (at, values) => expect(await valuesAt(server, id, at)).toEqual(values));

    test('the timeline has a lane for each object, and counts its events in buckets', async () => {
      const { body } = await server.get(`logs/${id}/timeline?buckets=2&limit=1`);
      expect(body).toMatchObject({ firstSequence: 1, lastSequence: 6, bucketSize: 3, lanes: 2 });
      expect(body.buckets).toMatchObject([
        { sequence: 1, events: 3, time: expect.stringContaining('00:00:10') },
        { sequence: 4, events: 3 },
      ]);
      expect(body.items).toMatchObject([{ ref: { name: 'a' }, events: 3 }]);
      expect(body.items[0].marks).toEqual([
        { bucket: 0, sequence: 1, events: 2, created: true },
        { bucket: 1, sequence: 5, events: 1, deleted: true },
      ]);
      const rest = (await server.get(`logs/${id}/timeline?buckets=2&limit=1&cursor=${body.next}`)).body;
      expect(rest).toMatchObject({ next: null, items: [{ marks: [{ created: true }, { refused: true, events: 2 }] }] });
    });

    test.each([
      ['search=SHOP/B', ['b']],
      ['actor=janitor', ['a']],
      ['from=6', ['b']],
      ['kind=Service', []],
      ['from=9&to=2', []],
    ])('timeline?%s', async (query, names) => {
      const lanes = await allPages<HistoryEvent>(server, `logs/${id}/timeline?${query}`);
      expect(lanes.map(({ ref }) => ref.name)).toEqual(names);
    });

    test.each([
      ['events?limit=0', /limit/],
      ['events?cursor=nonsense', /cursor/],
      ['events?namespaces=shop', /namespaces/],
      ['events?from=yesterday', /yesterday/],
      ['state?at=noon', /noon/],
      ['state?name=%00', /NUL/],
      ['timeline?buckets=5000', /buckets/],
    ])('%s is refused by name', async (query, detail) => {
      const { status, body } = await server.get(`logs/${id}/${query}`);
      expect([status, body.detail]).toEqual([400, expect.stringMatching(detail)]);
    });
  });

  test('logs outlive the process', async () => {
    const id = await server.upload(INGRESS_LOG);
    const read = () =>
      Promise.all(['', '/events', '/state'].map(async (path) => (await server.get(`logs/${id}${path}`)).body));
    const before = await read();
    const first = server;
    await first.kill();
    const second = await startServer({ dataFolder: first.dataFolder, env: { RELIST_DATABASE_URL: databaseUrl } });
    server = { ...second, stop: () => second.stop().then(first.stop) };
    expect(await read()).toEqual(before);
    expect((await server.post(`logs/${id}/events`, readFileSync(INGRESS_LOG))).body).toEqual({ stored: 0 });
  });
}
