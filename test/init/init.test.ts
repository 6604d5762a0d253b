import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { initModule } from '#init';
import { readPodFiles } from '#wasm';
import { relist, scratchFolder } from '../support/cli.js';

const object = (kind: string, name: string, rest = {}) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name, namespace: 'shop-system' },
  ...rest,
});
const crd = object('CustomResourceDefinition', 'shops.example.com');
const workload = (container: object, pod = {}, name = 'shop-controller-manager') =>
  object('Deployment', name, {
    spec: {
      template: { spec: { containers: [{ name: 'manager', image: 'r:5000/shop:v1.4', ...container }], ...pod } },
    },
  });
const yamlOf = (objects: object[]) => objects.map((each) => stringify(each)).join('---\n');

function folderWith(files: Record<string, string | Buffer>) {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

async function initFrom(objects: object[], encode = (text: string): string | Buffer => text) {
  const folder = folderWith({ 'install.yaml': encode(yamlOf([crd, ...objects])) });
  const { notes } = await initModule(join(folder, 'install.yaml'), join(folder, 'operator.mjs'));
  const { default: module } = await import(join(folder, 'operator.mjs'));
  const files = Object.entries(readPodFiles(module.files ?? {}, folder)).map(([path, bytes]) => [path, String(bytes)]);
  return { module, notes, files: Object.fromEntries(files) };
}

test.each([
  ['as it is', undefined],
  ['as PowerShell saves it', (text: string) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le')],
])('an install manifest %s gives the whole module', async (_, encode) => {
  const env = [
    { name: 'NAMESPACE', valueFrom: { fieldRef: { fieldPath: 'metadata.namespace' } } },
    { name: 'MODE', valueFrom: { configMapKeyRef: { name: 'settings', key: 'mode' } } },
    { name: 'GOMEMLIMIT', valueFrom: { resourceFieldRef: { resource: 'limits.memory' } } },
  ];
  const container = { command: ['/manager', '--leader-elect'], args: ['--watch=$(NAMESPACE)', '--cost=$$5'], env };
  const settings = object('ConfigMap', 'settings', { data: { mode: 'strict' } });
  const { module, notes } = await initFrom([workload(container, { serviceAccountName: 'shop' }), settings], encode);

  expect(module).toEqual({
    name: 'shop',
    version: 'v1.4',
    wasm: './operator.wasm',
    args: ['--leader-elect', '--watch=shop-system', '--cost=$5'],
    env: { NAMESPACE: 'shop-system', MODE: 'strict' },
    namespace: 'shop-system',
    actor: ['system:serviceaccount:shop-system:shop'],
    manifests: ['install.yaml'],
  });
  expect(notes).toEqual([]);
});

test("volumes become files, and no Secret's value is copied", async () => {
  const volumes = [
    { name: 'config', configMap: { name: 'settings' } },
    { name: 'serving', secret: { secretName: 'webhook-cert' } },
    { name: 'login', secret: { secretName: 'login' } },
    { name: 'absent', secret: { secretName: 'oauth' } },
  ];
  const volumeMounts = [
    ...volumes.map(({ name }) => ({ name, mountPath: `/etc/${name}` })),
    { name: 'config', mountPath: '/app.yaml', subPath: 'app.yaml' },
  ];
  const env = [{ name: 'TOKEN', valueFrom: { secretKeyRef: { name: 'login', key: 'token' } } }];
  const { module, files, notes } = await initFrom([
    workload({ volumeMounts, env, args: ['--id-file=/etc/absent/id'] }, { volumes }),
    object('ConfigMap', 'settings', { data: { 'app.yaml': 'size: 3', '../../../../escape': 'x' } }),
    object('Secret', 'login', { stringData: { token: 'hunter2' } }),
  ]);

  expect(files).toMatchObject({
    '/etc/config/app.yaml': 'size: 3',
    '/etc/config/escape': 'x',
    '/app.yaml': 'size: 3',
    '/etc/serving/tls.crt': expect.stringContaining('CERTIFICATE'),
    '/etc/login/token': 'placeholder',
    '/etc/absent/id': 'placeholder',
  });
  expect(module.env).toEqual({ TOKEN: 'placeholder' });
  expect(notes).toEqual(['env.TOKEN', '/etc/login', '/etc/absent'].map((part) => expect.stringContaining(part)));
});

test('of several Deployments, the operator is the one that may write most', async () => {
  const { module, notes } = await initFrom([
    workload({}, { serviceAccountName: 'viewer' }, 'dashboard'),
    workload({}, { serviceAccountName: 'worker' }, 'brain'),
    object('ClusterRole', 'edit', { rules: [{ verbs: ['update'], resources: ['services'] }] }),
    object('ClusterRoleBinding', 'edit', {
      roleRef: { kind: 'ClusterRole', name: 'edit' },
      subjects: [{ kind: 'ServiceAccount', name: 'worker' }],
    }),
  ]);
  expect(module.name).toBe('brain');
  expect(notes).toEqual([expect.stringContaining('The others are dashboard')]);
});

test("a manifest's text stays text in the module", async () => {
  const args = ["it's", 'a\\', '"${x}"', 'two\nlines'];
  const initContainers = [{ name: 'setup\nthrow 1;\u2028throw 2;' }];
  expect((await initFrom([workload({ args }, { initContainers })])).module.args).toEqual(args);
});

test.each([
  [{ command: ['/bin/sh', '-c', 'exec /manager --x'] }, 'A shell starts the operator'],
  [{ args: ['--zone=$(ZONE)'] }, 'Nothing gives a value to $(ZONE)'],
  [{ envFrom: [{ configMapRef: { name: 'extra' } }] }, 'The ConfigMap extra is not in the manifest'],
])('what cannot be worked out is said: %j', async (container, note) => {
  expect((await initFrom([workload(container)])).notes).toEqual([expect.stringContaining(note)]);
});

test('without kubectl, a kubebuilder project is read as it is, and the command says so', async () => {
  const cwd = folderWith({
    'cmd/main.go': '',
    'config/crd/bases/shops.yaml': yamlOf([crd]),
    'config/default/kustomization.yaml': 'resources: [../manager]',
    'config/manager/manager.yaml': yamlOf([workload({})]),
  });
  const { code, stdout } = await relist(['init'], { cwd, env: { PATH: cwd } });

  expect(code).toBe(0);
  expect(stdout).toContain('(kubectl is not on PATH), so config/manager was read without its patches');
  expect(stdout).toContain('Next: relist build ./cmd --out operator.wasm');
  expect(readFileSync(join(cwd, 'operator.mjs'), 'utf8')).toContain("manifests: ['config/crd/bases']");
});

test.each([
  [{}, 'install.yaml does not exist'],
  [{ 'install.yaml': yamlOf([crd]) }, 'has no Deployment'],
  [{ 'install.yaml': 'a: {{ .Values.a }}\n  b: [' }, 'If it is a template, render it first'],
  [{ 'install.yaml': yamlOf([workload({ args: '--x' })]) }, 'spec.template.spec.containers.0.args'],
  [{ 'install.yaml': yamlOf([workload({})]), 'operator-files/mine': '' }, 'operator-files exists'],
])('bad input is refused with its cause, and nothing is written: %#', async (files, message) => {
  const folder = folderWith(files);
  await expect(initModule(join(folder, 'install.yaml'), join(folder, 'operator.mjs'))).rejects.toThrow(message);
  expect(existsSync(join(folder, 'operator.mjs'))).toBe(false);
});
