import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { startServer, type TestServer } from '../support/server.js';
import { batch, creations, lines, liveLog, valuesAt, write } from './audit.js';
import { eventually, rowCounts } from './database.js';

let server: TestServer;
beforeAll(async () => {
  const env = { RELIST_MAX_LOG_THREADS: '2', RELIST_MAX_WORKER_MEMORY_MB: '48', RELIST_MAX_FRESH_RECORDS: '5' };
  server = await startServer({ env });
});
afterAll(() => server.stop());

test('more uploads than readers take turns, and each log keeps its own events', async () => {
  const answers = await Promise.all([1, 2, 3, 4, 5, 6, 7].map((n) => server.post('logs', lines(creations(n, 1)))));
  const states = await Promise.all(answers.map(({ body }) => valuesAt(server, body.id)));
  expect(states.flatMap(Object.keys)).toEqual(['c1', 'c2', 'c3', 'c4', 'c5', 'c6', 'c7']);
});

test('a log that exhausts its reader is refused by name, and the service goes on', async () => {
  const before = await rowCounts(server.dataFolder);
  const longNames = Array.from({ length: 600 }, (_, i) => ({
    ...write(i, 'create', `c${i}`),
    user: { username: `${i}`.padEnd(100_000, 'x') },
  }));
  const { status, body } = await server.post('logs', lines(longNames));
  expect([status, body.detail]).toEqual([413, expect.stringContaining('RELIST_MAX_WORKER_MEMORY_MB')]);
  expect(await rowCounts(server.dataFolder)).toEqual(before);
  expect((await server.post('logs', lines(creations(1, 1)))).status).toBe(201);
});

test('a large log that grows is not indexed again for every request, and says that its summary is behind', async () => {
  const id = await liveLog(server);
  await server.post(`logs/${id}/events`, batch(...creations(1, 6)));
  await eventually(async () => (await server.get(`logs/${id}`)).body.events === 6, 'the summary is made');
  await server.post(`logs/${id}/events`, batch(...creations(7, 1)));
  expect((await server.get(`logs/${id}`)).body).toMatchObject({ revision: 7, events: 6, stale: true });
});
