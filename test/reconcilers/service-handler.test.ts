import { Cluster } from '#cluster';
import { formatKey } from '#kube';
import type { Context, KubeObject, ListOptions, ObjectType } from '#sdk';
import versions from '../../dist/libs/reconcilers/tailscale-ingress/index.js';

const service = (name: string, namespace = 'shop', labels = {}): KubeObject => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name, namespace, labels },
});

function ingress(name: string, ingressClassName: string, as: 'default' | 'rule', serviceName: string): KubeObject {
  const backend = { service: { name: serviceName, port: { number: 80 } } };
  const rules = [{ http: { paths: [{ path: '/', pathType: 'Prefix', backend }] } }];
  const spec = as === 'default' ? { ingressClassName, defaultBackend: backend } : { ingressClassName, rules };
  return { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', metadata: { name, namespace: 'shop' }, spec };
}

const cluster = new Cluster({ nowMs: () => 0, seed: 1 });
cluster.create(ingress('a-default', 'tailscale', 'default', 'web'));
cluster.create(ingress('b-foreign', 'nginx', 'default', 'blog'));
cluster.create(ingress('c-rule', 'tailscale', 'rule', 'api'));

const ctx = { client: { list: async (type: ObjectType, options: ListOptions) => cluster.list(type, options) } };

const INPUTS = {
  child: service('ts-a-default-x1x1x', 'tailscale', {
    'tailscale.com/managed': 'true',
    'tailscale.com/parent-resource': 'a-default',
    'tailscale.com/parent-resource-ns': 'shop',
    'tailscale.com/parent-resource-type': 'ingress',
  }),
  defaultBackend: service('web'),
  ruleBackend: service('api'),
  foreignBackend: service('blog'),
  unrelated: service('unrelated'),
};

test.each([
  ['no-backend-watch', '', ''],
  ['early-return', '', ''],
  ['early-break', 'shop/a-default', ''],
  ['fixed', 'shop/a-default', 'shop/c-rule'],
])(
  '%s wakes "%s" for a default backend and "%s" for a rule listed after a foreign Ingress',
  async (name, defaultBackend, ruleBackend) => {
    const watch = versions.find(({ version }) => version === name)?.watches?.find(({ kind }) => kind === 'Service');
    const woken: Record<string, string> = {};
    for (const [input, object] of Object.entries(INPUTS)) {
      woken[input] = ((await watch?.map(object, ctx as unknown as Context)) ?? []).map(formatKey).join();
    }

    expect(woken).toEqual({ child: 'shop/a-default', defaultBackend, ruleBackend, foreignBackend: '', unrelated: '' });
  },
);
