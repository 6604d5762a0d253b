import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { bin, exampleLog, relist, scratchFolder } from '../support/cli.js';
import { clientOf, names, served } from './support.js';

const children: ChildProcess[] = [];
afterEach(() => children.splice(0).forEach((child) => child.kill('SIGKILL')));

const newPath = () => join(scratchFolder(), 'kubeconfig');

async function apiserver(args: string[], kubeconfig = newPath()) {
  const child = spawn(process.execPath, [bin, 'apiserver', '--kubeconfig', kubeconfig, ...args], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  children.push(child);
  await Promise.race([once(child.stdout, 'data'), once(child, 'exit')]);
  const { clusters, users } = JSON.parse(readFileSync(kubeconfig, 'utf8'));
  const { server: url, 'certificate-authority-data': ca } = clusters[0].cluster;
  const { request } = clientOf({ url, token: users[0].user.token, caPem: Buffer.from(ca, 'base64').toString() });
  return { child, kubeconfig, get: async (path: string) => (await request('GET', path)).body };
}

test('an empty server has the usual namespaces, stops on a signal, and may replace its own kubeconfig', async () => {
  const { child, kubeconfig, get } = await apiserver([]);
  expect(names(await get('/api/v1/namespaces'))).toEqual(['default', 'kube-node-lease', 'kube-public', 'kube-system']);
  expect(statSync(kubeconfig).mode & 0o777).toBe(0o600);
  child.kill('SIGTERM');
  expect(await once(child, 'exit')).toEqual([0, null]);
  expect((await (await apiserver([], kubeconfig)).get('/version')).major).toBe('1');
});

test('a log is served as it was at the chosen point', async () => {
  const log = exampleLog('ingress-foreign-class.audit.jsonl');
  for (const at of [[], ['--at', '45']]) {
    const { items } = JSON.parse((await relist(['state', log, '--json', ...at])).stdout);
    const recorded = items.filter(({ kind }: { kind: string }) => kind === 'Service');
    const essence = ({ metadata, spec }: (typeof items)[0]) => [
      metadata.name,
      metadata.uid,
      metadata.creationTimestamp,
      spec,
    ];
    const { get } = await apiserver(['--log', log, ...at]);
    expect(recorded.length).toBeGreaterThan(0);
    expect((await get('/api/v1/services')).items.map(essence).sort()).toEqual(recorded.map(essence).sort());
  }
});

test('a kind that has no CRD in the log is served all the same', async () => {
  const log = join(scratchFolder(), 'snapshot.yaml');
  writeFileSync(log, 'apiVersion: example.com/v1\nkind: Proxy\nmetadata: {name: edge}\nspec: {size: 2}\n');
  const { get } = await apiserver(['--log', log]);
  expect((await get('/apis/example.com/v1/proxies')).items).toMatchObject([{ spec: { size: 2 } }]);
});

test("somebody else's kubeconfig is left as it is", async () => {
  const { server } = await served();
  const merged = JSON.parse(server.kubeconfig);
  merged.clusters.push({ name: 'production', cluster: {} });
  for (const text of ['apiVersion: v1\nkind: Config\n', JSON.stringify(merged)]) {
    const path = newPath();
    writeFileSync(path, text);
    expect(await relist(['apiserver', '--kubeconfig', path])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('not a kubeconfig that Relist wrote'),
    });
    expect(readFileSync(path, 'utf8')).toBe(text);
  }
});

test('a kubeconfig that cannot be written ends the server with the reason', async () => {
  for (const path of [join(newPath(), 'kubeconfig'), join(bin, 'kubeconfig')]) {
    expect(await relist(['apiserver', '--kubeconfig', path])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^error: Cannot write/),
    });
  }
});

test('bad options are named, and no kubeconfig is written', async () => {
  const { server } = await served();
  for (const [args, message] of [
    [['--port', 'http'], '--port must be a number'],
    [['--port', String(server.port)], 'is in use'],
    [['--at', '3'], 'Give the log with --log'],
    [['--log', 'absent.jsonl'], 'absent.jsonl'],
  ] as const) {
    const path = newPath();
    expect(await relist(['apiserver', '--kubeconfig', path, ...args])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
    expect(existsSync(path)).toBe(false);
  }
});
