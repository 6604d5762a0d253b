import { cpSync, rmSync } from 'node:fs';
import { scratchFolder } from '../support/cli.js';
import { type Answer, startServer, type TestServer } from '../support/server.js';
import { finished } from '../support/service.js';
import {
  answers,
  answerTo,
  expectHistories,
  isKnownAs,
  readReleased,
  released,
  storedPartOf,
  surface,
} from './support.js';

type Json = Answer['body'];

const storedItems = (noun: string): Json[] => answerTo(noun).items;
const storedWhole = (noun: string): Json[] => storedItems(noun).map(({ id }) => answerTo(`${noun}/${id}`));
const liveLog = storedItems('logs').find(({ live }) => live);

const dataFolder = scratchFolder();
let server: TestServer;

beforeAll(async () => {
  cpSync(released('database'), dataFolder, { recursive: true });
  server = await startServer({ dataFolder, args: ['--reconcilers', released('reconcilers')] });
});

afterAll(async () => {
  await server.stop();
  rmSync(dataFolder, { recursive: true });
});

function expectSameIds(report: Json, stored: Json) {
  const missing = stored.divergences.filter(
    ({ id }: Json) => !report.divergences.some((divergence: Json) => isKnownAs(divergence, id)),
  );
  expect(missing.map(({ summary }: Json) => summary)).toEqual([]);
  expect(report.verdict).toBe(stored.verdict);
}

describe('a database of the release', () => {
  test('holds divergences that are open, muted and resolved, with notes', async () => {
    const { items } = (await server.get('divergences')).body;

    expect(items.map(({ cause, state, note }: Json) => [cause, state, note]).sort()).toEqual([
      ['early-return', 'open', null],
      ['fault', 'resolved', 'Fixed in v2, which is not rolled out yet.'],
      ['has-text', 'open', 'Nobody reads it at noon.'],
      ['is-short', 'muted', 'The limit is "advisory" – see the runbook.'],
      ['not-mapped', 'open', null],
    ]);
  });

  test.each(answers)('answers GET $path with all that the release did', async ({ path, body }) => {
    expect(await server.get(path)).toMatchObject({ status: 200, body: storedPartOf(path, body) });
  });

  test.each(storedItems('divergences'))('renders $kind/$cause as Markdown', async ({ id, summary, note }) => {
    const { status, body } = await server.get(`divergences/${id}/summary`);

    expect(status).toBe(200);
    expect(body).toContain(summary);
    expect(body).toContain(note ?? '## What to do');
    expect(body).not.toMatch(/undefined|\[object Object]/);
  });

  test('has a history for each divergence', () => expectHistories(server));

  test.each(storedWhole('replays'))('lists what the replay through $reconciler saw', async ({ id, report }) => {
    expect((await server.get(`replays/${id}/divergences`)).body.items).toMatchObject(report.divergences);
  });
});

// These write to the database, so they come second.
describe('work on a database of the release', () => {
  test('its schedule finds the same divergences, and their mutes still hold', async () => {
    const [schedule] = storedItems('schedules');

    const run = await finished(server, await server.post(`schedules/${schedule.id}/run`));

    expectSameIds(run.report, answerTo(`replays/${schedule.lastRun.id}`).report);
    const { items } = (await server.get(`replays/${run.id}/divergences?state=muted`)).body;
    expect(items).toMatchObject([{ cause: 'is-short', timesSeen: 2 }]);
  });

  test.each(storedWhole('replays').filter(({ scheduleId }) => !scheduleId))(
    'a new replay through $reconciler gives the same ids',
    async ({ logId, reconciler, options, report }) => {
      const again = await finished(server, await server.post('replays', { logId, reconciler, ...options }));

      expectSameIds(again.report, report);
    },
  );

  test('the resolved divergence, seen again, has regressed', async () => {
    const resolved = storedItems('divergences').find(({ state }) => state === 'resolved');

    expect((await server.get(`divergences/${resolved.id}`)).body).toMatchObject({
      state: 'regressed',
      firstSeenAt: resolved.firstSeenAt,
    });
  });

  test('a new comparison gives the same ids', async () => {
    const [{ logId, reconcilers, options, report }] = storedWhole('comparisons');

    const accepted = await server.post('comparisons', { logId, reconcilers, ...options });
    const again = await finished(server, accepted, 'comparisons');

    report.versions.forEach((stored: Json, index: number) => expectSameIds(again.report.versions[index], stored));
    expect(again.summary).toMatchObject(storedItems('comparisons')[0].summary);
  });

  test('its live log knows the records that it has, and takes new ones', async () => {
    const batch = readReleased('last-batch.json');
    const append = async (text: string) => (await server.post(`logs/${liveLog.id}/events`, text)).body;

    expect(await append(batch)).toEqual({ stored: 0 });
    expect(await append(batch.replaceAll('night', 'dawn').replace('"a3"', '"a4"'))).toEqual({ stored: 1 });
    expect((await server.get(`logs/${liveLog.id}`)).body.events).toBe(liveLog.events + 1);
  });

  test('a Secret that is uploaded again gets the hash that it had', async () => {
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { namespace: 'shop', name: 'token' } };
    const stored = storedItems('logs').find(({ name }) => name === 'greetings');
    const isSecret = ({ kind }: Json) => kind === 'Secret';

    const upload = await server.post('logs', JSON.stringify({ ...secret, stringData: { token: 'not-a-real-one' } }));

    const { items } = (await server.get(`logs/${upload.body.id}/state`)).body;
    expect(items[0].data).toEqual({ token: answerTo(`logs/${stored.id}/state`).items.find(isSecret).data.token });
  });
});

describe("the release's routes", () => {
  let paths: Json;
  beforeAll(async () => {
    ({ paths } = (await server.get('/openapi.json')).body);
  });

  test.each(Object.entries(surface.routes))('%s is there, and needs nothing new', (route, names) => {
    const [method, path] = route.split(' ') as [string, string];
    const { parameters = [], requestBody } = paths[path][method.toLowerCase()];
    const query = parameters.filter((parameter: Json) => parameter.in === 'query');
    const { properties = {}, required = [] } = requestBody?.content['application/json']?.schema ?? {};
    const queryName = ({ name }: Json) => `?${name}`;

    expect([...query.map(queryName), ...Object.keys(properties)]).toEqual(expect.arrayContaining(names));
    const requiredQuery = query.filter((parameter: Json) => parameter.required).map(queryName);
    expect(names).toEqual(expect.arrayContaining([...requiredQuery, ...required]));
  });

  test.each(['/', '/docs', '/logs', '/replays', '/comparisons', '/divergences', '/schedules'])(
    'the page %s is there',
    async (path) => {
      expect(await server.get(path)).toMatchObject({ status: 200, body: expect.stringContaining('<html') });
    },
  );
});
