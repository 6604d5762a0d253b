import { isMap, type KubeObject } from '#kube';
import type { Dice } from './dice.js';

export interface App {
  namespace: string;
  name: string;
}

function object(apiVersion: string, kind: string, { namespace, name }: App, fields: object): KubeObject {
  const labels = { 'app.kubernetes.io/name': name, 'app.kubernetes.io/part-of': namespace };
  return { kind, apiVersion, metadata: { name, namespace, labels }, ...fields };
}

function podSpec(app: App, dice: Dice): object {
  const probe = { httpGet: { path: '/healthz', port: 8080, scheme: 'HTTP' }, periodSeconds: 10, failureThreshold: 3 };
  const container = {
    name: 'app',
    image: `registry.example.com/${app.namespace}/${app.name}:${dice.hex(12)}`,
    ports: [{ name: 'http', containerPort: 8080, protocol: 'TCP' }],
    env: ['REGION', 'RELEASE', 'CACHE_KEY', 'QUEUE'].map((name) => ({ name, value: dice.hex(16) })),
    resources: { limits: { memory: '512Mi' }, requests: { cpu: `${50 + dice.below(400)}m`, memory: '256Mi' } },
    readinessProbe: probe,
    livenessProbe: probe,
    terminationMessagePath: '/dev/termination-log',
    imagePullPolicy: 'IfNotPresent',
  };
  return { containers: [container], restartPolicy: 'Always', dnsPolicy: 'ClusterFirst', serviceAccountName: app.name };
}

export function pod(app: App, dice: Dice): KubeObject {
  const spec = { ...podSpec(app, dice), nodeName: `node-${dice.below(100)}` };
  const made = object('v1', 'Pod', app, { spec, status: { phase: 'Pending', qosClass: 'Burstable' } });
  return { ...made, metadata: { ...made.metadata, name: `${app.name}-${dice.hex(10)}-${dice.hex(5)}` } };
}

export function podStatus(time: string, dice: Dice): object {
  const ready = dice.below(10) > 0;
  const conditions = ['Initialized', 'Ready', 'ContainersReady', 'PodScheduled'].map((type) => ({
    type,
    status: ready || !type.endsWith('Ready') ? 'True' : 'False',
    lastTransitionTime: time,
  }));
  const container = { name: 'app', ready, containerID: `containerd://${dice.hex(64)}`, restartCount: dice.below(3) };
  return { phase: 'Running', conditions, hostIP: dice.ip(0), podIP: dice.ip(244), containerStatuses: [container] };
}

export function deployment(app: App, dice: Dice): KubeObject {
  const labels = { 'app.kubernetes.io/name': app.name };
  const template = { metadata: { labels }, spec: podSpec(app, dice) };
  const spec = { replicas: 1 + dice.below(9), selector: { matchLabels: labels }, template };
  return object('apps/v1', 'Deployment', app, { spec, status: {} });
}

export function service(app: App, dice: Dice): KubeObject {
  const ports = [{ name: 'http', protocol: 'TCP', port: 80, targetPort: 8080 }];
  const spec = { ports, selector: { 'app.kubernetes.io/name': app.name }, clusterIP: dice.ip(96), type: 'ClusterIP' };
  return object('v1', 'Service', app, { spec, status: { loadBalancer: {} } });
}

export function ingress(app: App, dice: Dice): KubeObject {
  const backend = { service: { name: app.name, port: { number: 80 } } };
  const paths = [{ path: '/', pathType: 'Prefix', backend }];
  const ingressClassName = app.name.endsWith('7') ? 'tailscale' : 'nginx';
  const spec = { ingressClassName, rules: [{ host: `${dice.hex(8)}.example.com`, http: { paths } }] };
  return object('networking.k8s.io/v1', 'Ingress', app, { spec, status: { loadBalancer: {} } });
}

export function endpointSlice(app: App, dice: Dice): KubeObject {
  const endpoints = Array.from({ length: 1 + dice.below(6) }, () => ({
    addresses: [dice.ip(244)],
    conditions: { ready: true, serving: true, terminating: false },
    targetRef: { kind: 'Pod', namespace: app.namespace, name: `${app.name}-${dice.hex(10)}`, uid: dice.uid() },
  }));
  const ports = [{ name: 'http', protocol: 'TCP', port: 8080 }];
  return object('discovery.k8s.io/v1', 'EndpointSlice', app, { addressType: 'IPv4', endpoints, ports });
}

export function configMap(app: App, dice: Dice): KubeObject {
  const settings = Array.from({ length: 20 }, (_, i) => `setting.${i}=${dice.hex(12)}`).join('\n');
  return object('v1', 'ConfigMap', app, { data: { 'app.properties': settings } });
}

export function secret(app: App, dice: Dice): KubeObject {
  return object('v1', 'Secret', app, { data: { password: btoa(dice.hex(32)) }, type: 'Opaque' });
}

/** The shape and bulk of `fieldsV1`, which is about a third of a real object. */
export function fieldSet(value: unknown): object {
  if (Array.isArray(value)) {
    const named = value.filter((item) => isMap(item) && 'name' in item) as { name: string }[];
    return Object.fromEntries(named.map((item) => [`k:{"name":"${item.name}"}`, { '.': {}, ...fieldSet(item) }]));
  }
  return isMap(value) ? Object.fromEntries(Object.entries(value).map(([key, v]) => [`f:${key}`, fieldSet(v)])) : {};
}
