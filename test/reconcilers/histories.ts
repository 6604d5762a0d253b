// Random hand-written logs. Names come from small pools, so that objects are edited, deleted and made again.
import fc from 'fast-check';

type Manifest = { apiVersion: string; kind: string; metadata: { name: string; namespace?: string } };

const namespace = 'shop';
const oneOf = fc.constantFrom;

/** Applies and deletes `manifests` in a random order. Deleting what is absent is left out. */
function historyOf(start: Manifest[], manifests: fc.Arbitrary<Manifest>): fc.Arbitrary<string> {
  const step = fc.record({ manifest: manifests, deletes: oneOf(false, false, true) });
  return fc.array(step, { minLength: 8, maxLength: 20, size: 'max' }).map((steps) => {
    const present = new Set<string>();
    const all = [...start.map((manifest) => ({ manifest, deletes: false })), ...steps];
    const lines = all.map(({ manifest, deletes }) => {
      const { apiVersion, kind, metadata } = manifest;
      const id = `${kind}/${metadata.namespace}/${metadata.name}`;
      if (deletes && present.delete(id)) return { type: 'DELETED', object: { apiVersion, kind, metadata } };
      present.add(id);
      return manifest;
    });
    return lines.map((line) => `${JSON.stringify(line)}\n`).join('');
  });
}

const backend = fc
  .record({ name: oneOf('web', 'api'), port: oneOf({ number: 80 }, { name: 'http' }) })
  .map((service) => ({ service }));

const ingress = fc
  .record({
    name: oneOf('a', 'b', 'c'),
    ingressClassName: oneOf('tailscale', 'tailscale', 'tailscale', 'nginx', undefined),
    annotations: oneOf({}, {}, {}, { 'tailscale.com/proxy-group': 'shared' }),
    defaultBackend: fc.option(backend, { nil: undefined, freq: 2 }),
    path: oneOf('/', '/api'),
    ruleBackend: backend,
  })
  .map(({ name, annotations, path, ruleBackend, ...spec }) => ({
    apiVersion: 'networking.k8s.io/v1',
    kind: 'Ingress',
    metadata: { name, namespace, annotations },
    spec: { ...spec, rules: [{ http: { paths: [{ path, pathType: 'Prefix', backend: ruleBackend }] } }] },
  }));

const service = fc
  .record({ name: oneOf('web', 'api', 'unrelated'), portName: oneOf('http', 'http', 'other'), port: oneOf(80, 8080) })
  .map(({ name, portName, port }) => ({
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name, namespace },
    spec: { ports: [{ name: portName, port }] },
  }));

const PORTS = [
  { name: 'http', port: 80, protocol: 'TCP' },
  { name: 'dns', port: 53, protocol: 'UDP' },
  { name: 'dns-tcp', port: 53, protocol: 'TCP' },
  { name: 'metrics', port: 9002, protocol: 'TCP' },
  { name: 'admin', port: 9003, protocol: 'TCP' },
];

const egressService = fc
  .record({
    name: oneOf('db', 'queue'),
    group: oneOf('egress', 'egress', 'egress-eu', undefined),
    target: oneOf({ 'tailscale.com/tailnet-fqdn': 'db.example.ts.net' }, { 'tailscale.com/tailnet-ip': '100.64.0.1' }),
    externalName: oneOf('placeholder', 'unused'),
    ports: fc.oneof(fc.constant([{ port: 80, protocol: 'TCP' }]), fc.shuffledSubarray(PORTS, { minLength: 1 })),
  })
  .map(({ name, group, target, ...spec }) => ({
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name, namespace, annotations: { 'tailscale.com/proxy-group': group, ...target } },
    spec: { type: 'ExternalName', ...spec },
  }));

const proxyGroup = (name: string) => ({ apiVersion: 'tailscale.com/v1alpha1', kind: 'ProxyGroup', metadata: { name } });
const groupConfig = (group: string) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: `${group}-egress-config`, namespace: 'tailscale' },
});
const GROUPS = ['egress', 'egress-eu'].flatMap((name) => [proxyGroup(name), groupConfig(name)]);

const CONTAINERS = [
  { name: 'app', ports: [{ name: 'http', containerPort: 8080 }, { containerPort: 9090 }] },
  { name: 'exporter', ports: [{ name: 'http', containerPort: 9100 }] },
  { name: 'linkerd-proxy', ports: [{ name: 'linkerd-admin', containerPort: 4191 }] },
  { name: 'istio-proxy', ports: [{ containerPort: 15090 }] },
].map((container) => ({ ...container, image: `example.com/${container.name}:1` }));

const targetRef = fc.record({
  apiVersion: fc.constant('apps/v1'),
  kind: oneOf('Deployment', 'Deployment', 'DaemonSet'),
  name: oneOf('podinfo', 'ratings'),
});

const workload = fc
  .tuple(targetRef, fc.shuffledSubarray(CONTAINERS, { minLength: 1 }))
  .map(([{ name, ...type }, containers]) => ({
    ...type,
    metadata: { name, namespace },
    spec: {
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels: { app: name } }, spec: { containers } },
    },
  }));

const canary = fc
  .record({ name: oneOf('first', 'second'), targetRef, port: oneOf(80, 8080), portDiscovery: fc.boolean() })
  .map(({ name, targetRef, ...service }) => ({
    apiVersion: 'flagger.app/v1beta1',
    kind: 'Canary',
    metadata: { name, namespace },
    spec: { targetRef, service },
  }));

export const histories = {
  'tailscale-ingress': historyOf([], fc.oneof(ingress, service)),
  'tailscale-egress': historyOf(
    GROUPS,
    fc.oneof(egressService, egressService, egressService, oneOf(...GROUPS), service),
  ),
  'flagger-services': historyOf([], fc.oneof(canary, canary, workload, workload, service)),
};
