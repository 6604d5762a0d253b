import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { ServerConfig } from '../../dist/apps/server/config.js';
import { checkTokenSettings } from '../../dist/apps/server/http/access.js';
import { relist, scratchFolder } from '../support/cli.js';
import { startServer, type TestServer } from '../support/server.js';
import { creations, lines } from './audit.js';

const folder = scratchFolder();
let server: TestServer;

beforeAll(async () => {
  server = await startServer({
    env: { RELIST_TOKEN: 'all', RELIST_APPEND_TOKEN: 'append', RELIST_READ_TOKEN: 'read' },
  });
  await server.post('logs?name=there&live=true');
});
afterAll(async () => {
  await server.stop();
  rmSync(folder, { recursive: true });
});

test.each([
  ['POST', 'logs', 201, 403],
  ['POST', 'logs/name:there/events', 200, 403],
  ['GET', 'logs', 403, 200],
  ['GET', 'logs/name:there/events', 403, 200],
  ['GET', '/metrics', 403, 200],
  ['DELETE', 'logs/name:there', 403, 403],
  ['POST', 'logs/example', 403, 403],
  ['POST', 'replays', 403, 403],
  ['POST', 'replays/x/cancel?/api/v1/logs', 403, 403],
  ['PATCH', 'divergences/x', 403, 403],
])('%s %s gets %i with the append token and %i with the read token', async (method, path, ...expected) => {
  const body = method === 'POST' ? lines(creations(1, 1)) : undefined;
  const statusWith = async (token: string) =>
    (await server.request(method, path, body, { authorization: `Bearer ${token}` })).status;

  expect([await statusWith('append'), await statusWith('read'), await statusWith('')]).toEqual([...expected, 401]);
});

test.each([
  [{ RELIST_READ_TOKEN: 'a' }, /needs RELIST_TOKEN/],
  [{ RELIST_APPEND_TOKEN: 'a', RELIST_TOKEN: 'a' }, /must differ/],
])('the tokens %j are refused', (env, message) => {
  expect(() => checkTokenSettings(new ServerConfig({}, env))).toThrow(message);
});

describe('relist upload', () => {
  const upload = (args: string[], input?: string, RELIST_APPEND_TOKEN = 'append') =>
    relist(['upload', ...args, '--server', server.url], { cwd: folder, env: { RELIST_APPEND_TOKEN }, input });

  test('sends files and folders as one log, and stores them once however often it runs', async () => {
    mkdirSync(join(folder, 'rotated'));
    writeFileSync(join(folder, 'rotated/audit-1.log.gz'), gzipSync(lines(creations(1, 3))));
    writeFileSync(join(folder, 'rotated/notes.txt'), 'Rotated on Mondays.');
    writeFileSync(join(folder, `"né'w".log`), lines(creations(3, 2)));
    const run = () => upload(['rotated', `"né'w".log`, '--name', 'nightly']);
    const [first, again] = [await run(), await run()];

    expect(first).toMatchObject({ code: 0, stderr: expect.stringMatching(/notes\.txt[^]*has 4 events/) });
    expect(again.stdout).toBe(first.stdout);
    expect((await server.get('logs?name=nightly')).body.items).toMatchObject([{ id: first.stdout.trim() }]);
    expect((await server.get('logs/name:nightly/events')).body.items.at(-1).file).toBe(`"né'w".log`);

    writeFileSync(join(folder, 'rotated/audit-2.log'), lines(creations(9, 1)));
    await run();
    expect((await server.get('logs/name:nightly')).body.events).toBe(5);
  });

  test('appends standard input to a log that it starts', async () => {
    expect(await upload(['-', '--name', 'fed', '--append'], lines(creations(1, 2)))).toMatchObject({ stdout: '2\n' });
    expect((await server.get('logs/name:fed')).body).toMatchObject({ live: true, events: 2 });
  });

  test.each([
    ['a missing file', ['absent.log'], 'append', /Cannot read absent\.log: there is no such file/],
    ['a wrong token, with a long body', ['-'], 'wrong', /401.*RELIST_APPEND_TOKEN/],
  ])('exits with 2 over %s', async (_what, args, token, message) => {
    const input = '\n'.repeat(2 ** 24);
    expect(await upload(args, input, token)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  });
});
