import { jest } from '@jest/globals';
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { replay } from '#replay';
import { bin, relist, scratchFolder } from '../support/cli.js';
import {
  historyOf,
  logOf,
  mirrorProgram,
  moduleOf,
  replayProgram,
  SLOW_MACHINE_MS,
  sourceChanges,
  writeModule,
} from './support.js';

jest.setTimeout(SLOW_MACHINE_MS);

const script = (code: string, settings: object = {}) => ({
  name: 'script',
  version: 'v1',
  command: ['node', '-e', code],
  ...settings,
});

function cliArguments(definition: object): string[] {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'watch.json'), logOf(...sourceChanges));
  return ['replay', join(folder, 'watch.json'), '--reconciler', writeModule(definition, folder), '--trials', '1'];
}

function processesWith(word: string): string[] {
  return readdirSync('/proc').filter((pid) => {
    try {
      return /^\d+$/.test(pid) && readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(word);
    } catch {
      return false;
    }
  });
}

async function until(condition: () => boolean): Promise<void> {
  for (let tries = 0; !condition() && tries < 1200; tries++) await sleep(50);
  expect(condition()).toBe(true);
}

describe('what a program can reach', () => {
  test('it has its own environment, home, certificates and namespace, and loopback alone', async () => {
    const folder = scratchFolder();
    const code = `const { readFileSync: read, writeFileSync: write, readdirSync: list } = require('fs');
      write('seen.json', JSON.stringify({ env: process.env, interfaces: Object.keys(require('os').networkInterfaces()),
        certificates: list(process.env.CERTS), namespace: read('/var/run/secrets/kubernetes.io/serviceaccount/namespace', 'utf8') }))`;
    const module = await moduleOf(
      script(code, { env: { CERTS: '{certDir}', PORTS: '{port:a} {port:b} {port:a}' }, namespace: 'tools' }),
      folder,
    );
    await expect(replay(await historyOf(sourceChanges), module, {})).rejects.toThrow('exited with code 0');

    const seen = JSON.parse(readFileSync(join(folder, 'seen.json'), 'utf8'));
    expect(Object.keys(seen.env).sort()).toEqual(['CERTS', 'HOME', 'KUBECONFIG', 'PATH', 'PORTS', 'TMPDIR']);
    expect(seen).toMatchObject({
      interfaces: ['lo'],
      certificates: ['ca.crt', 'tls.crt', 'tls.key'],
      namespace: 'tools',
    });
    expect(seen.env.PORTS).toMatch(/^(\d+) (?!\1 )\d+ \1$/);
    expect(existsSync(seen.env.HOME)).toBe(false);
  });

  test("it finds `files` where its image would have them, and the machine's folders are left alone", async () => {
    const folder = scratchFolder();
    const [top, nested] = [`/${randomUUID()}`, `/etc/${randomUUID()}`];
    writeFileSync(join(folder, 'config.yaml'), 'colour: blue');
    const code = `const { readFileSync: read, readdirSync: list } = require('fs');
      console.log(list('${top}/certs').join(), read('${nested}/a.yaml', 'utf8'), read('config.yaml').length, list('/etc').includes('passwd'))`;
    const files = { [`${top}/certs`]: '{certDir}', [`${nested}/a.yaml`]: 'config.yaml' };

    await expect(
      replay(await historyOf(sourceChanges), await moduleOf(script(code, { files }), folder)),
    ).rejects.toThrow('ca.crt,tls.crt,tls.key colour: blue 12 true');
    expect([top, nested, join(folder, 'config.yaml')].map(existsSync)).toEqual([false, false, true]);
  });

  test.each([
    [false, 'ECONNREFUSED'],
    [true, 'reached it'],
  ])("with allowNetwork %s, a server on the host's loopback gives: %s", async (allowNetwork, outcome) => {
    const server = createServer((socket) => socket.end());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const code = `require('net').connect(${(server.address() as AddressInfo).port}, '127.0.0.1')
      .on('connect', () => console.log('reached', 'it')).on('error', (error) => console.log(error.code))`;

    await expect(
      replayProgram(script(code), sourceChanges, { allowNetwork }).finally(() => server.close()),
    ).rejects.toThrow(outcome);
  });

  test('where there is no sandbox, it is not started without --allow-network', async () => {
    const args = cliArguments(mirrorProgram());
    const env = { PATH: scratchFolder() };

    expect(await relist(args, { env })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/unshare.*--allow-network/s),
    });
    expect((await relist([...args, '--allow-network'], { env })).code).toBe(0);
  });
});

test.each([
  ['is missing', { name: 'x', command: ['./bin/manager'] }, /bin\/manager is missing or not executable/],
  [
    'exits',
    script('console.error("no such flag"); process.exit(3)'),
    /exited with code 3 before it was idle.*inCluster.*no such flag/s,
  ],
  ['never connects', script('setInterval(() => {}, 1000)', { timeoutMs: 300 }), /never connected.*KUBECONFIG/],
  [
    'never rests',
    mirrorProgram(['--poll'], { metricsUrl: undefined, timeoutMs: 500, quietMs: 1000 }),
    /was not idle.*list ConfigMap/,
  ],
  ['has its metrics elsewhere', script('', { metricsUrl: 'http://metrics.invalid/' }), /`metricsUrl`.*loopback/],
  ['names a file that is not there', script('', { files: { '/config': 'absent' } }), /`files`.*absent does not exist/],
  ['names a relative place', script('', { files: { config: '.' } }), /`files`.*absolute path/],
  ['has a misspelt setting', script('', { args: ['--debug'] }), /no setting `args`.*command, env/],
  ['lacks an object', mirrorProgram(['--needs-settings']), /exited with code 1.*looked for ConfigMap shop\/settings/],
  [
    'buries the cause under its usage',
    script(String.raw`console.error('flag provided but not defined: -x\n' + '\t-y\n'.repeat(50)); process.exit(2)`),
    /not defined: -x\n {2}…\n {4}-y/,
  ],
  [
    'lacks a kind',
    script(
      `console.error(JSON.stringify({ error: 'no matches for kind "Job" in version "ray.io/v1"' })); process.exit(1)`,
    ),
    /asked for Job \(ray.io\/v1\).*`manifests`/,
  ],
  ['names manifests that are not there', script('', { manifests: ['config/crd'] }), /config\/crd do not exist/],
])('a program that %s gets a clear message', async (_what, definition, message) => {
  await expect(replayProgram(definition)).rejects.toThrow(message);
});

test.each(['SIGINT', 'SIGKILL'] as const)(
  'no process outlives a replay that gets %s, not even one that left the group',
  async (signal) => {
    const word = randomUUID();
    const code = `require('child_process').spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)', '${word}'], { detached: true })`;
    const cli = spawn(process.execPath, [bin, ...cliArguments(script(code))], { stdio: 'ignore' });
    await until(() => processesWith(word).length === 2);

    cli.kill(signal);

    await until(() => processesWith(word).length === 0);
  },
);

test('cancelling a replay stops its program', async () => {
  const word = randomUUID();
  const cancel = new AbortController();
  const module = await moduleOf(script(`setInterval(() => '${word}', 1000)`));
  const running = replay(await historyOf(sourceChanges), module, {}, { signal: cancel.signal });
  await until(() => processesWith(word).length === 1);

  cancel.abort(new Error('cancelled'));

  await expect(running).rejects.toThrow('cancelled');
  await until(() => processesWith(word).length === 0);
});
