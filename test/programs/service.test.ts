import { jest } from '@jest/globals';
import { scratchFolder } from '../support/cli.js';
import { startServer, type TestServer } from '../support/server.js';
import { finished, replayed } from '../support/service.js';
import { logOf, mirrorProgram, SLOW_MACHINE_MS, sourceChanges, writeModule } from './support.js';

jest.setTimeout(SLOW_MACHINE_MS);

let server: TestServer;
let logId: string;

beforeAll(async () => {
  const folder = scratchFolder();
  const versions = { sound: [], deaf: ['--no-watch'], broken: ['--needs-settings'] };
  writeModule(
    Object.entries(versions).map(([version, flags]) => mirrorProgram(flags, { version })),
    folder,
  );
  server = await startServer({ args: ['--reconcilers', folder] });
  logId = (await server.post('logs?name=watch.json', logOf(...sourceChanges))).body.id;
});
afterAll(() => server.stop());

test('a schedule replays a program, and its output is kept', async () => {
  const replay = { logId, reconciler: 'mirror@sound', trials: 1 };
  const { id } = (await server.post('schedules', { name: 'nightly', cron: '0 3 * * *', paused: true, replay })).body;

  expect(await finished(server, await server.post(`schedules/${id}/run`))).toMatchObject({
    status: 'succeeded',
    report: { verdict: 'clean', output: expect.stringContaining('copying colours for one') },
  });
});

test("a comparison shows what a program's version introduced", async () => {
  const accepted = await server.post('comparisons', { logId, reconcilers: ['mirror@sound', 'mirror@deaf'], trials: 1 });

  expect((await finished(server, accepted, 'comparisons')).report).toMatchObject({
    introduced: [{ version: 'deaf' }],
    versions: [{ divergences: [] }, { divergences: [{ cause: 'no-watch' }] }],
  });
});

test('the replay of a program that exits fails with the cause', async () => {
  expect(await replayed(server, logId, 'mirror@broken')).toMatchObject({
    status: 'failed',
    error: expect.stringContaining('exited with code 1 before it was idle'),
  });
});

test('a request cannot lift the sandbox', async () => {
  expect((await server.post('replays', { logId, reconciler: 'mirror@sound', allowNetwork: true })).status).toBe(400);
});
