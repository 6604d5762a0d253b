import { configMap, object, secret } from '../../cluster/objects.js';
import type { Story } from './twin.js';

const RBAC = 'rbac.authorization.k8s.io/v1';

export const otherKinds: Record<string, Story> = {
  'a ConfigMap has valid keys, a bounded size, and may be immutable': async (twin) => {
    await twin.create(configMap('a', { data: { 'a/b': '', '..a': '', k: '' }, binaryData: { k: 'YQ==' } }));
    await twin.create(configMap('a', { binaryData: { k: 'not base64' } }));
    await twin.create(configMap('a', { data: { k: 'a'.repeat(2 ** 20 + 1) } }));
    const fixed = await twin.create(configMap('a', { immutable: true, data: { k: '1' } }));
    await twin.patch(fixed, { data: { k: '2' }, immutable: false });
    await twin.patch(fixed, { metadata: { labels: { a: 'b' } } });
  },
  'a Secret folds stringData into data, and keeps its type': async (twin) => {
    const created = await twin.create(
      secret('a', { data: { a: 'YQ==', b: 'Yg==', empty: '' }, stringData: { b: 'é' } }),
    );
    await twin.patch(created, { stringData: { b: 'é' } });
    await twin.patch(created, { type: 'example.com/other' });
    await twin.apply(secret('b', { stringData: { a: '1' } }), 'one');
    await twin.apply(secret('b', { stringData: { a: '2' } }), 'one');
    await twin.create(secret('c', { data: { a: 'YQ' } }));
    for (const type of ['tls', 'basic-auth', 'ssh-auth', 'dockerconfigjson', 'service-account-token']) {
      await twin.create(secret('c', { type: `kubernetes.io/${type}` }));
    }
  },
  'standard conditions are validated where the server does so': async (twin) => {
    const budget = await twin.create(object('policy/v1', 'PodDisruptionBudget', 'a', { spec: { minAvailable: 1 } }));
    const ready = { type: 'Ready', status: 'True', reason: 'Fine', lastTransitionTime: '2025-01-01T01:00:00.5+01:00' };
    for (const conditions of [
      [{ type: 'Ready', status: 'Maybe' }],
      [ready, { ...ready, reason: 'not fine' }],
      [ready],
    ]) {
      await twin.patch(budget, { status: { conditions } }, 'merge', { subresource: 'status' });
    }
  },
  'other built-in kinds are stored with their defaults': async (twin) => {
    const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'a' };
    for (const draft of [
      object('v1', 'ServiceAccount', 'a', { automountServiceAccountToken: false }),
      object('v1', 'Endpoints', 'a', { subsets: [{ addresses: [{ ip: '10.0.0.1' }], ports: [{ port: 80 }] }] }),
      object('v1', 'ResourceQuota', 'a', { spec: { hard: { pods: 1000 } } }),
      object(RBAC, 'Role', 'a:b'),
      object('networking.k8s.io/v1', 'NetworkPolicy', 'a', { spec: { egress: [{ ports: [{ port: 53 }] }] } }),
      object('autoscaling/v2', 'HorizontalPodAutoscaler', 'a', { spec: { scaleTargetRef, maxReplicas: 2 } }),
      object('storage.k8s.io/v1', 'StorageClass', 'a', { provisioner: 'example.com/disk' }, { namespace: undefined }),
      object(
        'networking.k8s.io/v1',
        'IngressClass',
        'a',
        { spec: { controller: 'example.com/a' } },
        { namespace: undefined },
      ),
      object('scheduling.k8s.io/v1', 'PriorityClass', 'a', { value: 1 }, { namespace: undefined }),
    ]) {
      await twin.update(await twin.create(draft));
    }
    const binding = await twin.create(
      object(RBAC, 'RoleBinding', 'a', {
        roleRef: { kind: 'Role', name: 'a' },
        subjects: [{ kind: 'User', name: 'a' }],
      }),
    );
    await twin.patch(binding, { roleRef: { name: 'b' } });
  },
};
