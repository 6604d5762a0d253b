import { execFile, execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { kubeconfigText } from '#kube';
import { GuardedProcess } from '#processes';
import { startRealCluster, type RealCluster } from '#real-cluster';
import { bin, root, scratchFolder } from '../support/cli.js';
import { freePort, startPostgres } from '../support/postgres.js';
import { startRedis } from '../support/redis.js';
import { configMap, eventually } from '../support/service.js';

const CHART = join(root, 'charts/relist');
const MODULE = `const type = { apiVersion: 'v1', kind: 'ConfigMap' };
  export default { name: 'mounted', for: type, async reconcile() {},
    invariants: [{ name: 'no-password', for: type, check: ({ data }) => data?.password }] };`;

const folder = scratchFolder();
const started: { stop(): Promise<unknown> }[] = [];
let cluster: RealCluster;

beforeAll(async () => {
  cluster = await startRealCluster({ controllers: ['deployment', 'replicaset'] });
  await create('/api/v1/namespaces', { metadata: { name: 'shop' } });
});
afterEach(async () => {
  for (const part of started.splice(0).reverse()) await part.stop();
});
afterAll(async () => {
  await cluster.stop();
  rmSync(folder, { recursive: true });
});

const get = async (path: string) => (await cluster.request('GET', path)).body;

async function create(path: string, object: object) {
  const { status, body } = await cluster.request('POST', path, object);
  expect({ status, body }).toMatchObject({ status: 201 });
  return body;
}

function helm(args: string[], values: object = {}) {
  const env = { PATH: process.env.PATH, HOME: folder, KUBECONFIG: cluster.kubeconfigPath };
  return spawnSync('helm', [...args, CHART, '--values=-'], { env, input: JSON.stringify(values), encoding: 'utf8' });
}

/** Installs a release in a namespace that admits only `restricted` Pods, and gives a Pod of each component. */
async function install(namespace: string, components: string[], values: object = {}) {
  const labels = {
    'pod-security.kubernetes.io/enforce': 'restricted',
    'pod-security.kubernetes.io/warn': 'restricted',
  };
  await create('/api/v1/namespaces', { metadata: { name: namespace, labels } });
  expect(helm(['lint', '--strict'], values).status).toBe(0);
  expect(helm(['install', `--namespace=${namespace}`, 'relist'], values)).toMatchObject({ status: 0, stderr: '' });
  const podOf = async (component: string) =>
    (await get(`/api/v1/namespaces/${namespace}/pods?labelSelector=app.kubernetes.io/component=${component}`)).items[0];
  const pods = await Promise.all(components.map((component) => eventually(() => podOf(component))));
  for (const { spec } of pods)
    for (const { securityContext } of spec.containers) expect(securityContext.readOnlyRootFilesystem).toBe(true);
  return pods;
}

const secretValue = async (namespace: string, { name, key }) =>
  atob((await get(`/api/v1/namespaces/${namespace}/secrets/${name}`)).data[key]);

const tokenOf = async (namespace: string, account: string) =>
  (await create(`/api/v1/namespaces/${namespace}/serviceaccounts/${account}/token`, { spec: {} })).status.token;

/** Does a kubelet's work with plain processes: folders stand for volumes, and a port on loopback for the Service. */
async function run({ metadata: { namespace, name }, spec }, port: number) {
  const [container] = spec.containers;
  const home = join(folder, name);
  mkdirSync(home, { recursive: true });
  const local = new Map([
    [`http://relist.${namespace}.svc:3000`, `http://127.0.0.1:${port}`],
    ['--host=0.0.0.0', '--host=127.0.0.1'],
    ['--port=3000', `--port=${port}`],
  ]);
  for (const mount of container.volumeMounts ?? []) {
    const path = join(home, mount.name);
    mkdirSync(join(path, '..data'), { recursive: true });
    local.set(`=${mount.mountPath}`, `=${path}`);
    const source = spec.volumes.find((volume) => volume.name === mount.name).configMap;
    const files = source ? (await get(`/api/v1/namespaces/${namespace}/configmaps/${source.name}`)).data : {};
    for (const [file, text] of Object.entries<string>(files)) {
      writeFileSync(join(path, '..data', file), text);
      symlinkSync(`..data/${file}`, join(path, file));
    }
  }
  const localise = (word: string) => {
    const pair = [...local].find(([inPod]) => word.includes(inPod));
    return pair ? word.replace(...pair) : word;
  };

  const env: NodeJS.ProcessEnv = { HOME: home };
  for (const { name, value, valueFrom } of container.env)
    env[name] = value ?? (await secretValue(namespace, valueFrom.secretKeyRef));
  if (spec.automountServiceAccountToken) {
    env.KUBECONFIG = join(home, 'kubeconfig');
    const token = await tokenOf(namespace, spec.serviceAccountName);
    writeFileSync(env.KUBECONFIG, kubeconfigText({ url: cluster.url, caPem: cluster.caPem, token }));
  }
  for (const { command } of spec.initContainers ?? [])
    await promisify(execFile)(process.execPath, command.slice(1).map(localise), { timeout: 60_000 });
  const running = new GuardedProcess(process.execPath, [bin, ...container.args.map(localise)], { env });
  started.push(running);
  await eventually(() => running.ending ?? /is listening|waiting for trials|Recording/.test(running.output));
  expect([running.ending, running.output]).toEqual([undefined, expect.not.stringMatching(/warning|error/i)]);
  return running;
}

/** Calls a release's server with one of its tokens. */
async function clientOf(namespace: string, port: number, secret = { name: 'relist', key: 'token' }) {
  const headers = { authorization: `Bearer ${await secretValue(namespace, secret)}` };
  return async (path: string, body?: object) => {
    const request = { method: body ? 'POST' : 'GET', headers, body: JSON.stringify(body) };
    const response = await fetch(`http://127.0.0.1:${port}${path}`, request);
    return /json/.test(response.headers.get('content-type')!) ? response.json() : response.text();
  };
}

async function mayDo(namespace: string, resourceAttributes: object) {
  const user = `system:serviceaccount:${namespace}:relist-recorder`;
  return (await create('/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec: { user, resourceAttributes } }))
    .status.allowed;
}

test('the default install is admitted as restricted, records the cluster read-only, and serves it', async () => {
  const [server, recorder] = await install('plain', ['server', 'recorder']);
  const asRoot = { metadata: { name: 'root' }, spec: { ...server.spec, securityContext: {} } };
  expect((await cluster.request('POST', '/api/v1/namespaces/plain/pods', asRoot)).body.message).toMatch(/restricted/);
  const port = await freePort();
  const [, recording] = await Promise.all([run(server, port), run(recorder, port)]);
  const call = await clientOf('plain', port);
  const names = async () =>
    (await call('/api/v1/logs/name:cluster/state?kind=cm&namespace=shop')).items?.map(({ metadata }) => metadata.name);

  await create('/api/v1/namespaces/shop/configmaps', configMap('passing'));
  await eventually(async () => (await names())?.includes('passing'));
  await recording.stop();
  await cluster.request('DELETE', '/api/v1/namespaces/shop/configmaps/passing');
  await run(recorder, port);
  await eventually(async () => !(await names()).includes('passing'));

  for (const probe of ['startupProbe', 'livenessProbe', 'readinessProbe'])
    expect((await fetch(`http://127.0.0.1:${port}${server.spec.containers[0][probe].httpGet.path}`)).status).toBe(200);
  expect(await mayDo('plain', { verb: 'watch', resource: 'pods' })).toBe(true);
  expect(await mayDo('plain', { verb: 'list', resource: 'secrets' })).toBe(false);
  expect(await mayDo('plain', { verb: 'patch', resource: 'pods' })).toBe(false);
});

test('an upgrade keeps the tokens, and an uninstall keeps the volume', async () => {
  await install('kept', []);
  const before = (await get('/api/v1/namespaces/kept/secrets/relist')).data;
  expect(helm(['upgrade', '--namespace=kept', 'relist'], { recorder: { enabled: false } }).status).toBe(0);
  expect((await get('/api/v1/namespaces/kept/secrets/relist')).data).toEqual(before);

  execFileSync('helm', ['uninstall', '--namespace=kept', 'relist', `--kubeconfig=${cluster.kubeconfigPath}`]);
  const { metadata } = await get('/api/v1/namespaces/kept/persistentvolumeclaims/relist');
  expect([metadata.name, metadata.deletionTimestamp]).toEqual(['relist', undefined]);
});

test('with everything on, a worker replays a mounted module on what one namespace did, and Prometheus may scrape', async () => {
  const [postgres, redis] = await Promise.all([startPostgres(), startRedis()]);
  started.push(postgres, redis);
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  await create('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
    metadata: { name: 'servicemonitors.monitoring.coreos.com' },
    spec: {
      group: 'monitoring.coreos.com',
      scope: 'Namespaced',
      names: { kind: 'ServiceMonitor', plural: 'servicemonitors' },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  });
  const pods = await install('full', ['server', 'worker', 'recorder'], {
    server: { replicas: 2, env: { RELIST_MAX_UPLOAD_BYTES: 30_000_000_000 } },
    postgresql: { url: postgres.createDatabase() },
    redis: { url: redis.url },
    reconcilers: { volume: { configMap: { name: 'modules' } } },
    recorder: { namespaces: ['shop'], logName: 'the shop' },
    serviceMonitor: { enabled: true },
  });
  await create('/api/v1/namespaces/full/configmaps', { metadata: { name: 'modules' }, data: { 'mounted.js': MODULE } });
  await create('/api/v1/namespaces/shop/configmaps', configMap('db', { password: 'x' }));
  const port = await freePort();
  for (const pod of pods) await run(pod, port);
  const call = await clientOf('full', port);

  const { id } = await call('/api/v1/replays', { logId: 'name:the shop', reconciler: 'mounted', trials: 5 });
  expect((await call(`/api/v1/replays/${id}?wait=60`)).report.divergences).toMatchObject([
    { cause: 'no-password', subjects: [{ name: 'db' }], trialsAffected: 5 },
  ]);
  expect(await mayDo('full', { verb: 'watch', resource: 'pods', namespace: 'default' })).toBe(false);
  expect((await get('/api/v1/namespaces/full/persistentvolumeclaims')).items).toEqual([]);

  const { spec } = await get('/apis/monitoring.coreos.com/v1/namespaces/full/servicemonitors/relist');
  const service = await get('/api/v1/namespaces/full/services/relist');
  const [{ path, port: portName, authorization }] = spec.endpoints;
  expect(service).toMatchObject({
    metadata: { labels: spec.selector.matchLabels },
    spec: { ports: [{ name: portName }] },
  });
  expect(pods[0].metadata.labels).toMatchObject(service.spec.selector);
  expect(await (await clientOf('full', port, authorization.credentials))(path)).toContain('relist_divergences');
});

test('several servers on SQLite are refused, and the chart is of this version', () => {
  expect(helm(['template'], { server: { replicas: 2 } }).stderr).toContain('needs postgresql.url');
  const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  expect(helm(['template']).stdout).toContain(`image: "relist:${version}"`);
});
