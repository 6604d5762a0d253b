import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse, stringify } from 'yaml';
import { readHistory } from '#events';
import { objectId, type KubeObject } from '#kube';
import { kubeconfigText } from '#kube';
import { kubeBinary, startRealCluster, type RealCluster } from '#real-cluster';
import { bin, relist, root, scratchFolder } from '../support/cli.js';
import { startServer } from '../support/server.js';

const folder = scratchFolder();
const auditLog = join(folder, 'audit.log');
const stops: (() => unknown)[] = [];
let cluster: RealCluster;

beforeAll(async () => {
  const audit = [`--audit-policy-file=${join(root, 'examples/audit-policy.yaml')}`, `--audit-log-path=${auditLog}`];
  // Without the cache, and with frequent compaction, a resourceVersion expires within seconds.
  cluster = await startRealCluster({
    apiserverFlags: [...audit, '--watch-cache=false', '--etcd-compaction-interval=1s'],
  });
});
afterAll(async () => {
  for (const stop of stops) await stop();
  await cluster?.stop();
  rmSync(folder, { recursive: true });
});

function kubectl(command: string, input?: object): string {
  const args = ['--kubeconfig', cluster.kubeconfigPath, '--cache-dir', join(folder, 'cache'), ...command.split(' ')];
  return execFileSync(kubeBinary('kubectl'), args, { input: input && JSON.stringify(input), encoding: 'utf8' });
}

const byId = (objects: KubeObject[]) => Object.fromEntries(objects.map((object) => [objectId(object), object]));
const live = (kinds: string, namespace: string) =>
  byId(JSON.parse(kubectl(`get ${kinds} -n ${namespace} -o json --show-managed-fields`)).items);
const rebuilt = async (file: string, namespace: string) =>
  byId(await (await readHistory([file], { keepSecrets: true })).state({ namespace }));

async function eventually(check: () => unknown): Promise<void> {
  for (let attemptsLeft = 150; ; await sleep(200)) {
    try {
      return void (await check());
    } catch (error) {
      if (--attemptsLeft === 0) throw error;
    }
  }
}

function scratchFile(name: string, text: string): string {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

async function startRecorder(args: string[], kubeconfig = cluster.kubeconfigPath) {
  const child = spawn(process.execPath, [bin, 'record', '--kubeconfig', kubeconfig, ...args]);
  const closed = once(child, 'close');
  let output = '';
  child.stderr.on('data', (chunk) => (output += chunk));
  const stop = async () => (child.kill('SIGINT'), (await closed)[0]);
  stops.push(stop);
  await eventually(() => expect(output).toContain('Recording'));
  return { stop, output: () => output };
}

/** A way to the API server that the test can cut. */
async function startLink() {
  const sockets = new Set<Socket>();
  let isUp = true;
  const server = createServer((client) => {
    if (!isUp) return void client.destroy();
    const upstream = connect(Number(new URL(cluster.url).port), '127.0.0.1');
    for (const socket of [client, upstream]) sockets.add(socket.on('error', () => {}));
    client.pipe(upstream).pipe(client);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const setUp = (up: boolean) => {
    isUp = up;
    if (!up) sockets.forEach((socket) => socket.destroy());
  };
  stops.push(() => (setUp(false), server.close()));
  return { url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`, setUp };
}

/** Writes of every sort that a log has traps for. */
function work(namespace: string): void {
  const run = (command: string, input?: object) => kubectl(`-n ${namespace} ${command}`, input);
  const held = (name: string) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name, finalizers: ['example.com/hold'] },
  });
  run('create deployment web --image=example.com/web:1');
  run('scale deployment web --replicas=3');
  run('label deployment web tier=front');
  run('create service clusterip web --tcp=80');
  run('create configmap never --dry-run=server');
  run('create -f -', {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { generateName: 'batch-', labels: { batch: 'a' } },
  });
  run('apply --server-side -f -', { apiVersion: 'v1', kind: 'List', items: [held('released'), held('stuck')] });
  run('delete configmap released stuck --wait=false');
  run('patch configmap released --type=merge -p {"metadata":{"finalizers":null}}');
  kubectl(`delete --raw /api/v1/namespaces/${namespace}/configmaps?labelSelector=batch%3Da`);
  run('delete service web');
  run('create service clusterip web --tcp=8080');
}

const KINDS = 'cm,Service,deployments.apps';

test('a recording, and an audit log under the example policy, end in the state that kubectl gets', async () => {
  const file = join(folder, 'shop.jsonl');
  kubectl('create namespace shop');
  kubectl('-n shop create configmap earlier');
  kubectl(`apply -f ${join(root, 'examples/recorder-rbac.yaml')}`);
  const token = kubectl('create token relist-recorder -n default').trim();
  const kubeconfig = scratchFile('recorder', kubeconfigText({ url: cluster.url, caPem: cluster.caPem, token }));
  const recorder = await startRecorder(['--kinds', KINDS, '--out', file], kubeconfig);
  work('shop');
  const expected = live(KINDS, 'shop');
  expect(Object.keys(expected)).toHaveLength(4);
  await eventually(async () => expect(await rebuilt(file, 'shop')).toEqual(expected));
  expect(await recorder.stop()).toBe(0);
  expect(await rebuilt(auditLog, 'shop')).toEqual(expected);

  const events = (await (await readHistory([file])).all()).filter(({ ref }) =>
    ['earlier', 'released'].includes(ref.name),
  );
  expect(events.map(({ action, gone }) => [action, gone])).toEqual([
    ['exists', undefined],
    ['create', undefined],
    ['delete', undefined],
    ['update', true],
  ]);

  const refused = await relist(['record', '--kubeconfig', kubeconfig, '--kinds', 'secrets', '--out', `${file}.2`]);
  expect(refused).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/cannot list resource "secrets".*recorder-rbac.yaml/),
  });
  expect(existsSync(`${file}.2`)).toBe(false);
});

test('a recording catches up after a dropped connection, an expired version and a restart', async () => {
  const [file, link] = [join(folder, 'gaps.jsonl'), await startLink()];
  const start = () =>
    startRecorder(
      ['--kinds', 'configmaps', '--namespace', 'gaps', '--out', file],
      scratchFile('link', kubeconfigText({ url: link.url, caPem: cluster.caPem, token: cluster.token })),
    );
  const catchesUp = () =>
    eventually(async () => expect(await rebuilt(file, 'gaps')).toEqual(live('configmaps', 'gaps')));
  kubectl('create namespace gaps');
  for (const name of ['a', 'b', 'c']) kubectl(`-n gaps create configmap ${name}`);
  const recorder = await start();

  link.setUp(false);
  kubectl('-n gaps label configmap a step=1');
  link.setUp(true);
  await catchesUp();

  link.setUp(false);
  kubectl('-n gaps label configmap a step=2 --overwrite');
  kubectl('-n gaps delete configmap a b');
  const { resourceVersion } = JSON.parse(kubectl('-n gaps create configmap b -o json')).metadata;
  const oldList = `/api/v1/namespaces/gaps/configmaps?resourceVersion=${resourceVersion}&resourceVersionMatch=Exact`;
  await eventually(async () => expect((await cluster.request('GET', oldList)).status).toBe(410));
  link.setUp(true);
  await catchesUp();
  expect(recorder.output()).toContain('listing again');
  expect((await readHistory([file])).warnings).toContainEqual(expect.stringContaining('changes may be missing'));

  await recorder.stop();
  kubectl('-n gaps delete configmap c');
  await start();
  await catchesUp();
});

test("a recording appends to a service's log, with credentials from a plugin and no Secret value", async () => {
  const server = await startServer();
  stops.push(server.stop);
  const { id } = (await server.post('logs?name=recorded&live=true')).body;
  const config = parse(cluster.kubeconfig);
  const plugin = 'console.log(JSON.stringify({ status: { token: process.env.TOKEN } }))';
  config.users[0].user = {
    exec: {
      apiVersion: 'client.authentication.k8s.io/v1',
      command: process.execPath,
      args: ['-e', plugin],
      env: [{ name: 'TOKEN', value: cluster.token }],
    },
  };
  const kubeconfig = scratchFile('plugin', stringify(config));
  const file = join(folder, 'secrets.jsonl');
  kubectl('create namespace sent');
  await startRecorder(
    ['--kinds', KINDS, '--namespace', 'sent', '--append', `${server.url}/api/v1/logs/${id}/events`],
    kubeconfig,
  );
  await startRecorder(['--kinds', 'secrets', '--out', file]);
  kubectl('-n sent apply -f -', {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'db' },
    stringData: { password: 'correct-horse' },
  });
  work('sent');
  const expected = live(KINDS, 'sent');
  await eventually(async () => expect(byId((await server.get(`logs/${id}/state`)).body.items)).toEqual(expected));
  expect(readFileSync(file, 'utf8')).toContain('password');
  for (const path of [file, auditLog])
    expect(readFileSync(path, 'utf8')).not.toMatch(new RegExp(`correct-horse|${btoa('correct-horse')}`));
});

test('an unknown kind, or a file that is not a recording, is refused', async () => {
  const record = (kinds: string, out: string) =>
    relist(['record', '--kubeconfig', cluster.kubeconfigPath, '--kinds', kinds, '--out', out]);
  const notes = scratchFile('notes.txt', 'keep me');
  expect(await record('servises', '-')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no kind named "servises"'),
  });
  expect(await record('services', notes)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('is not a recording'),
  });
  expect(readFileSync(notes, 'utf8')).toBe('keep me');
});
