import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { DataSource } from 'typeorm';
import { ServerConfig } from '../../dist/apps/server/config.js';
import { relist, scratchFolder } from '../support/cli.js';
import { startServer } from '../support/server.js';

test('a flag wins over its variable, and an empty variable is unset', () => {
  const config = new ServerConfig({ port: '81' }, { RELIST_PORT: '82', RELIST_HOST: '::1', RELIST_TOKEN: '' });
  expect(config).toMatchObject({ port: 81, host: '::1', token: undefined });
  expect(new ServerConfig({}, {})).toMatchObject({ port: 3000, host: '127.0.0.1' });
});

test.each([
  [{ RELIST_PORT: 'http' }, /RELIST_PORT.*"http"/],
  [{ RELIST_DATABASE_URL: 'mysql://db' }, /must start with postgres/],
  [{ RELIST_TLS_CERT: 'tls.crt' }, /both --tls-cert and --tls-key/],
  [{ RELIST_LOG_LEVEL: 'loud' }, /one of debug/],
])('%j is refused by name', (env, message) => {
  expect(() => new ServerConfig({}, env)).toThrow(message);
});

test('beyond loopback it refuses to start without a token', async () => {
  const { code, stderr } = await relist(['serve', '--host', '0.0.0.0', '--port', '0'], { env: { RELIST_TOKEN: '' } });
  expect([code, stderr]).toEqual([2, expect.stringContaining('Set RELIST_TOKEN')]);
});

test('a port in use is named, and SIGTERM is a clean exit', async () => {
  const first = await startServer();
  const { code, stderr } = await relist(['serve', '--port', new URL(first.url).port, '--data', scratchFolder()]);
  expect(await first.kill('SIGTERM')).toBe(0);
  await first.stop();
  expect([code, stderr]).toEqual([2, expect.stringContaining('it is in use')]);
});

test('a data folder that holds something else is named', async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'relist.sqlite'), 'some other file, long enough to have a header');
  const { code, stderr } = await relist(['serve', '--port', '0', '--data', folder]);
  expect([code, stderr]).toEqual([2, expect.stringContaining(`Cannot open the database in ${folder}`)]);
});

test('a database that a newer version has migrated is refused', async () => {
  const server = await startServer();
  await server.kill('SIGTERM');
  const source = await new DataSource({
    type: 'sqlite',
    database: join(server.dataFolder, 'relist.sqlite'),
  }).initialize();
  await source.query("INSERT INTO migrations (timestamp, name) VALUES (9999999999999, 'Later9999999999999')");
  await source.destroy();
  const { code, stderr } = await relist(['serve', '--port', '0', '--data', server.dataFolder]);
  await server.stop();
  expect([code, stderr]).toEqual([2, expect.stringContaining('a newer version of Relist')]);
});
