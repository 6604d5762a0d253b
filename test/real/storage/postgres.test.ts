import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { batch, creations, liveLog, valuesAt, write } from '../../server/audit.js';
import { describeLogs } from '../../server/logs-suite.js';
import { describePrefixes } from '../../server/prefixes-suite.js';
import { startPostgres } from '../../support/postgres.js';
import { startServer, type TestServer } from '../../support/server.js';

let postgres: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => void (postgres = await startPostgres()));
afterAll(() => postgres.stop());

describe('logs', () => describeLogs(() => postgres.createDatabase()));
describe('prefixes', () => describePrefixes(() => postgres.createDatabase()));

describe('two servers that start together on one database', () => {
  let a: TestServer, b: TestServer;
  beforeAll(async () => {
    const env = { RELIST_DATABASE_URL: postgres.createDatabase() };
    [a, b] = await Promise.all([startServer({ env }), startServer({ env })]);
  });
  afterAll(() => Promise.all([a.stop(), b.stop()]));

  test('store a batch once when both are sent it', async () => {
    const id = await liveLog(a);
    const batches = Array.from({ length: 15 }, (_, i) => batch(...creations(1 + 4 * i, 4)));
    const answers = await Promise.all(
      batches.flatMap((body) => [a, b].map((to) => to.post(`logs/${id}/events`, body))),
    );
    expect(answers.reduce((sum, { body }) => sum + body.stored, 0)).toBe(60);
    expect(Object.keys(await valuesAt(b, id))).toHaveLength(60);
    expect((await a.get(`logs/${id}`)).body).toMatchObject({ events: 60, skipped: { duplicate: 60 } });
  });

  test('hash a Secret alike', async () => {
    const id = await liveLog(a);
    const secret = (second: number, verb: 'create' | 'update') =>
      JSON.stringify(write(second, verb, 's', btoa('same')))
        .replaceAll('configmaps', 'secrets')
        .replace('ConfigMap', 'Secret');
    await a.post(`logs/${id}/events`, secret(1, 'create'));
    await b.post(`logs/${id}/events`, secret(2, 'update'));
    const first = await valuesAt(a, id, 1);
    expect(first.s).not.toBe(btoa('same'));
    expect(await valuesAt(a, id, 2)).toEqual(first);
  });

  test('stay up, and say that they are not ready, when the database goes away', async () => {
    await postgres.stop();
    expect((await a.get('/healthz')).status).toBe(200);
    expect((await a.get('/readyz')).status).toBe(503);
    expect(await a.get('logs')).toMatchObject({ status: 503, body: { detail: expect.stringContaining('database') } });
  });
});
