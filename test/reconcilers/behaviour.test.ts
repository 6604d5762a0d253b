// What the `fixed` models build. The oracles cannot tell: a reconciler that builds the wrong thing consistently is clean.
import { Cluster } from '#cluster';
import { mergePatch, type KubeObject, type ObjectType } from '#kube';
import { moduleDriver } from '#runtime';
import type { Reconciler } from '#sdk';
import { Notes, scheduleOf, World } from '#trial';
import flagger from '../../dist/libs/reconcilers/flagger-services/index.js';
import egress from '../../dist/libs/reconcilers/tailscale-egress/index.js';
import ingress from '../../dist/libs/reconcilers/tailscale-ingress/index.js';

const SERVICE = { apiVersion: 'v1', kind: 'Service' };
const decode = (base64: string) => JSON.parse(Buffer.from(base64, 'base64').toString());

async function running(versions: Reconciler[], ...objects: KubeObject[]) {
  const driver = moduleDriver(versions.at(-1)!);
  const initial = new Cluster({ nowMs: () => 0, seed: 1 });
  const world = new World({
    driver,
    session: { notes: new Notes() },
    schedule: scheduleOf([]),
    initial,
    seed: 1,
    choices: [],
  });
  const manager = await driver.start(world);
  const { cluster } = world;
  for (const object of objects) cluster.create(object);
  await manager.settle(false);
  const stored = (object: KubeObject) => cluster.get(object, object.metadata)!;
  return {
    stored,
    list: (type: ObjectType, namespace = 'tailscale') => cluster.list(type, { namespace }),
    names: (namespace = 'tailscale') =>
      cluster
        .all()
        .flatMap(({ metadata }) => (metadata.namespace === namespace ? [metadata.name] : []))
        .sort(),
    async edit(object: KubeObject, patch: object) {
      cluster.update(mergePatch(stored(object), patch) as KubeObject);
      await manager.settle(false);
    },
    async delete(object: KubeObject) {
      cluster.delete(object, object.metadata);
      await manager.settle(false);
    },
  };
}

function object(apiVersion: string, kind: string, name: string, spec: object, metadata: object = {}): KubeObject {
  return { apiVersion, kind, metadata: { namespace: 'shop', name, ...metadata }, spec };
}

describe('tailscale-ingress', () => {
  const SECRET = { apiVersion: 'v1', kind: 'Secret' };
  const web = object('v1', 'Service', 'web', { clusterIP: '10.96.0.10', ports: [{ name: 'http', port: 8080 }] });
  const path = (path: string, name: string, port: object) => ({
    path,
    pathType: 'Prefix',
    backend: { service: { name, port } },
  });
  const shop = object('networking.k8s.io/v1', 'Ingress', 'shop.example', {
    ingressClassName: 'tailscale',
    defaultBackend: { service: { name: 'web', port: { number: 80 } } },
    rules: [{ http: { paths: [path('/named', 'web', { name: 'http' }), path('/missing', 'absent', { number: 80 })] } }],
  });

  test('it routes to backends by port number or name, and skips a missing one', async () => {
    const [secret] = (await running(ingress, web, shop)).list(SECRET);

    expect(decode(secret!.data['serve-config']).Web['${TS_CERT_DOMAIN}:443'].Handlers).toEqual({
      '/': { Proxy: 'http://10.96.0.10:80/' },
      '/named': { Proxy: 'http://10.96.0.10:8080/named' },
    });
  });

  test('with no backend left it changes nothing', async () => {
    const cluster = await running(ingress, web, shop);
    const before = cluster.list(SECRET);
    await cluster.delete(web);

    expect(cluster.list(SECRET)).toEqual(before);
  });

  test('a deleted child Service is replaced, and nothing keeps its name', async () => {
    const cluster = await running(ingress, web, shop);
    const [old] = cluster.list(SERVICE);
    await cluster.delete(old!);
    const { name } = cluster.list(SERVICE)[0]!.metadata;

    expect(name).not.toBe(old!.metadata.name);
    expect(cluster.names()).toEqual([name, name, `${name}-0`]);
  });

  test('a change of class removes the children and the finalizer', async () => {
    const cluster = await running(ingress, web, shop);
    await cluster.edit(shop, { spec: { ingressClassName: 'nginx' } });

    expect(cluster.names()).toEqual([]);
    expect(cluster.stored(shop).metadata.finalizers).toBeUndefined();
  });
});

describe('tailscale-egress', () => {
  const group = { apiVersion: 'tailscale.com/v1alpha1', kind: 'ProxyGroup', metadata: { name: 'eu-1' } };
  const config = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { namespace: 'tailscale', name: 'eu-1-egress-config' },
  };
  const annotations = { 'tailscale.com/proxy-group': 'eu-1', 'tailscale.com/tailnet-ip': '100.64.0.1' };
  const external = (name: string, ports: object[]) =>
    object('v1', 'Service', name, { type: 'ExternalName', externalName: 'mine', ports }, { annotations });
  const db = external('db', [{ port: 80 }]);

  test('a port keeps its target when renamed, and the health port moves out of the way', async () => {
    const cluster = await running(egress, group, config, db);
    const [first] = cluster.list(SERVICE)[0]!.spec.ports;
    await cluster.edit(db, {
      spec: {
        ports: [
          { name: 'http', port: 80 },
          { name: 'metrics', port: 9002 },
        ],
      },
    });
    const child = cluster.list(SERVICE)[0]!;
    const [http, metrics, health] = child.spec.ports;

    expect(first.name).toBe('tailscale-unnamed');
    expect(http).toEqual({ ...first, name: 'http' });
    expect(String(metrics.targetPort)).toMatch(/^10\d{3}$/);
    expect(health).toMatchObject({ name: 'tailscale-health-check', port: 9003, targetPort: 9002 });
    expect(cluster.stored(db).spec.externalName).toBe(`${child.metadata.name}.tailscale.svc.cluster.local`);
    expect(cluster.stored(db).status.conditions).toMatchObject([{ status: 'True' }, { status: 'True' }]);
  });

  test('Services of one ProxyGroup never share a target port', async () => {
    const ports = Array.from({ length: 80 }, (_, index) => ({ name: `p${index}`, port: index + 1 }));
    const cluster = await running(egress, group, config, external('a', ports), external('b', ports));
    const entries = decode(cluster.stored(config).binaryData['egress-services']);
    const targets = [...entries['shop-a'].ports, ...entries['shop-b'].ports].map(({ matchPort }) => matchPort);

    expect(new Set(targets).size).toBe(160);
  });

  test('it never creates the ConfigMap, and says in a condition that it failed', async () => {
    const cluster = await running(egress, group, db);

    expect(cluster.names()).toEqual([]);
    expect(cluster.stored(db).status.conditions[1]).toMatchObject({
      type: 'TailscaleEgressSvcConfigured',
      status: 'False',
    });
  });

  test('without its ProxyGroup, a Service is left as its user wrote it', async () => {
    const cluster = await running(egress, group, config, db);
    await cluster.delete(group);
    const { metadata, spec, status } = cluster.stored(db);

    expect(cluster.names()).toEqual([config.metadata.name]);
    expect(decode(cluster.stored(config).binaryData['egress-services'])).toEqual({});
    expect([metadata.finalizers, metadata.annotations, spec.externalName, status.conditions]).toEqual([
      undefined,
      annotations,
      'mine',
      undefined,
    ]);
  });
});

describe('flagger-services', () => {
  const containers = [
    {
      name: 'app',
      ports: [{ containerPort: 8080 }, { containerPort: 9090 }, { name: 'metrics', containerPort: 9797 }],
    },
    { name: 'admin', ports: [{ name: 'http', containerPort: 9000 }] },
    { name: 'envoy', ports: [{ containerPort: 15000 }] },
  ].map((container) => ({ ...container, image: 'example.com/image' }));
  const workload = (name: string) =>
    object('apps/v1', 'DaemonSet', name, {
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels: { app: name } }, spec: { containers } },
    });
  const canary = object('flagger.app/v1beta1', 'Canary', 'release', {
    targetRef: { kind: 'DaemonSet', name: 'a' },
    service: { port: 80, targetPort: 8080, portDiscovery: true },
  });

  test("discovered ports follow the Canary's own, each under a name that is free", async () => {
    const [service] = (await running(flagger, workload('a'), canary)).list(SERVICE, 'shop');

    expect(service!.spec.ports).toMatchObject([
      { name: 'http', port: 80, targetPort: 8080 },
      { name: 'tcp-app-1', port: 9090 },
      { name: 'metrics', port: 9797 },
      { name: 'tcp-admin-0', port: 9000 },
    ]);
  });

  test('the Services follow a change of target', async () => {
    const cluster = await running(flagger, workload('a'), workload('b'), canary);
    await cluster.edit(canary, { spec: { targetRef: { name: 'b' } } });

    expect(cluster.list(SERVICE, 'shop').map(({ metadata }) => metadata.name)).toEqual(['b', 'b-canary', 'b-primary']);
  });
});
