import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { freePorts, GuardedProcess } from '#processes';
import { kubeBinary } from '#real-cluster';
import { configMap, deployment, eventually, served, widget, widgetCrd } from '../kube-http/support.js';
import { scratchFolder } from '../support/cli.js';

async function withKubectl(objects: object[] = []) {
  const api = await served(objects);
  const home = scratchFolder();
  const env = { HOME: home, KUBECONFIG: join(home, 'kubeconfig') };
  writeFileSync(env.KUBECONFIG, api.server.kubeconfig);
  /** Resolves with all that kubectl printed, and rejects with it on failure. */
  const kubectl = (line: string, input?: object) =>
    new Promise<string>((resolve, reject) => {
      const child = execFile(kubeBinary('kubectl'), line.split(' '), { env }, (error, stdout, stderr) =>
        error ? reject(new Error(stderr || stdout)) : resolve(stderr + stdout),
      );
      child.stdin!.on('error', () => {}).end(JSON.stringify(input));
    });
  return { ...api, env, kubectl };
}

test('kubectl applies on the client side, merging lists by their keys', async () => {
  const { kubectl } = await withKubectl();
  const web = deployment('web');
  expect(await kubectl('apply -f -', web)).toBe('deployment.apps/web created\n');
  expect(await kubectl('apply -f -', web)).toBe('deployment.apps/web unchanged\n');
  await kubectl('set env deployment/web MODE=debug');
  web.spec.template.spec.containers[0]!.image = 'app:2';
  expect(await kubectl('apply -f -', web)).toBe('deployment.apps/web configured\n');
  const { spec } = JSON.parse(await kubectl('get deploy web -o json'));
  expect(spec.template.spec.containers).toMatchObject([{ image: 'app:2', env: [{ name: 'MODE' }] }]);
  await expect(kubectl('apply -f -', { ...configMap('a'), dta: {} })).rejects.toThrow('unknown field "dta"');
  expect(await kubectl('apply -f -', { apiVersion: 'v1', kind: 'List', items: [configMap('a')] })).toBe(
    'configmap/a created\n',
  );
});

test('kubectl applies on the server side, and meets another manager', async () => {
  const { kubectl } = await withKubectl();
  await kubectl('apply --server-side -f -', deployment('web'));
  await kubectl('scale deployment/web --replicas=5');
  await expect(kubectl('apply --server-side -f -', deployment('web'))).rejects.toThrow('.spec.replicas');
  await kubectl('apply --server-side --force-conflicts -f -', deployment('web'));
  expect(await kubectl('get all')).toMatch(/deployment.apps\/web +0\/2 /);
});

test('kubectl installs a CRD, and then gets, explains and deletes its objects', async () => {
  const { kubectl } = await withKubectl();
  await kubectl('apply -f -', widgetCrd);
  await kubectl('wait --for=condition=Established crd/widgets.example.com');
  await kubectl('apply -f -', widget('w'));
  await kubectl('apply -f -', widget('w', { size: 4 }));
  expect(await kubectl('get wd')).toMatch(/^NAME +SIZE +READY\nw +4/);
  expect(await kubectl('explain widget.spec.size')).toContain('How many parts it has.');
  expect(await kubectl('delete widget w')).toContain('deleted');
  await expect(kubectl('get widget w')).rejects.toThrow('widgets.example.com "w" not found');
});

test("kubectl's own commands work: create, describe, explain, auth and version", async () => {
  const { kubectl } = await withKubectl();
  await kubectl('create namespace shop');
  await kubectl('-n shop create service clusterip web --tcp=80:8080');
  expect(await kubectl('-n shop describe service web')).toMatch(/TargetPort: +8080\/TCP/);
  expect(await kubectl('explain deployment.spec.template.spec.containers.ports')).toMatch(/containerPort\s+<integer>/);
  expect(await kubectl('auth can-i delete pods')).toBe('yes\n');
  expect(await kubectl('auth whoami')).toMatch(/Username +relist/);
  expect(await kubectl('version')).toContain('Server Version: v1.34');
  await kubectl('delete namespace shop');
  expect(await kubectl('get services -A')).toContain('No resources found');
});

test('kubectl proxy serves the API without a token', async () => {
  const { env } = await withKubectl([configMap('a')]);
  const [port] = await freePorts(1);
  const proxy = new GuardedProcess(kubeBinary('kubectl'), ['proxy', `--port=${port}`], { env });
  try {
    const response = await eventually(() => fetch(`http://127.0.0.1:${port}/api/v1/configmaps`));
    expect(await response.json()).toMatchObject({ items: [{ metadata: { name: 'a' } }] });
  } finally {
    await proxy.stop();
  }
});
