import type { Draft } from '#cluster';
import { deployment, object, pod, podSpec, workload } from '../../cluster/objects.js';
import type { Story } from './twin.js';

const job = (name: string, spec: object = {}, restartPolicy = 'Never'): Draft =>
  object('batch/v1', 'Job', name, { spec: { template: { spec: podSpec({}, { restartPolicy }) }, ...spec } });
const claimSpec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1024Mi' } } };
const newImage = { spec: { template: { spec: { containers: [{ name: 'app', image: 'app:2' }] } } } };

export const workloads: Record<string, Story> = {
  'a pod template gets its defaults': async (twin) => {
    const images = [
      'app',
      'app:latest',
      'host:5000/a/app',
      'host:5000/app:1',
      `app@sha256:${'a'.repeat(64)}`,
      'Bad Image',
    ];
    const amounts = [
      1,
      0.1,
      '1000m',
      '1.5',
      '1.5Gi',
      '2048Ki',
      '1e3',
      '12e6',
      '1000k',
      '0Gi',
      '100Mi',
      '1000Mi',
      '0.5Ki',
    ];
    const containers = [
      ...images.map((image, index) => ({ name: `i${index}`, image })),
      ...amounts.map((cpu, index) => ({ name: `q${index}`, image: 'app:1', resources: { limits: { cpu } } })),
    ];
    const container = {
      ports: [{ containerPort: 80 }],
      env: [
        { name: 'A', value: '' },
        { name: 'B', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
        { name: 'C', valueFrom: { resourceFieldRef: { resource: 'limits.cpu' } } },
      ],
      livenessProbe: { httpGet: { port: 80 } },
      readinessProbe: { grpc: { port: 80 } },
      securityContext: { privileged: false, runAsUser: 0 },
      stdin: false,
    };
    const volumes = [
      { name: 'a' },
      { name: 'b', secret: { secretName: 'b' } },
      { name: 'c', configMap: { name: 'c' } },
      { name: 'd', hostPath: { path: '/d' } },
      { name: 'e', projected: { sources: [{ serviceAccountToken: { path: 't' } }] } },
      { name: 'f', ephemeral: { volumeClaimTemplate: { spec: claimSpec } } },
    ];
    await twin.create(deployment('a', {}, { containers }));
    await twin.create(
      deployment('b', { replicas: 0 }, podSpec(container, { volumes, serviceAccountName: 'b', hostNetwork: true })),
    );
    await twin.create(deployment('c', { strategy: { rollingUpdate: { maxSurge: 1 } } }));
  },
  'an invalid pod template is refused': async (twin) => {
    for (const pods of [
      {},
      podSpec({ name: 'A', image: '', imagePullPolicy: 'Sometimes' }),
      podSpec({
        ports: [
          { name: 'a', containerPort: 70_000 },
          { name: 'a' },
          { name: 'much-too-long-a-name', containerPort: 1 },
        ],
      }),
      podSpec({
        env: [
          { name: '' },
          { name: 'A=B' },
          { name: 'C', value: 'c', valueFrom: { secretKeyRef: { name: 'c', key: '' } } },
        ],
      }),
      podSpec(
        {
          volumeMounts: [
            { name: 'absent', mountPath: '/a' },
            { name: 'a', mountPath: '/a' },
          ],
        },
        { volumes: [{ name: 'a' }, { name: 'a' }] },
      ),
      podSpec({}, { volumes: [{ name: 'A.b' }, { name: 'b', secret: {} }, { name: 'c', configMap: {} }] }),
      podSpec({ livenessProbe: { successThreshold: 2 }, readinessProbe: { exec: {}, tcpSocket: { port: 1 } } }),
      podSpec({ resources: { requests: { cpu: 2 }, limits: { cpu: '1500m' } } }),
      podSpec({ resources: { requests: { cpu: 'lots' } } }),
      podSpec(
        {},
        {
          initContainers: [{ name: 'app', image: 'a' }],
          restartPolicy: 'Never',
          nodeSelector: { a: 'b c' },
          hostname: 'a.b',
        },
      ),
    ]) {
      await twin.create(deployment('a', {}, pods));
    }
  },
  'workloads select their own pods, for good': async (twin) => {
    for (const kind of ['Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet']) {
      for (const selector of [undefined, {}, { matchLabels: { app: 'other' } }])
        await twin.create(workload(kind, 'a', { selector }));
      const created = await twin.create(workload(kind, 'a'));
      await twin.patch(created, newImage, 'strategic');
      await twin.patch(created, { spec: { minReadySeconds: -1 } });
      await twin.patch(created, {
        spec: { selector: { matchLabels: { b: 'c' } }, template: { metadata: { labels: { b: 'c' } } } },
      });
    }
    await twin.create(
      deployment('b', {
        replicas: -1,
        minReadySeconds: 600,
        strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: '0%' } },
      }),
    );
  },
  'a StatefulSet keeps its claim templates': async (twin) => {
    const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: claimSpec }];
    const pods = podSpec({ volumeMounts: [{ name: 'data', mountPath: '/data' }] });
    const db = await twin.create(workload('StatefulSet', 'db', { serviceName: 'db', volumeClaimTemplates }, pods));
    await twin.update(workload('StatefulSet', 'db', { serviceName: 'db', volumeClaimTemplates }, pods));
    await twin.patch(
      db,
      [{ op: 'replace', path: '/spec/volumeClaimTemplates/0/spec/resources/requests/storage', value: '2Gi' }],
      'json',
    );
    await twin.patch(db, { spec: { serviceName: 'other' } });
    await twin.patch(db, { spec: { updateStrategy: { type: 'OnDelete' } } });
    await twin.patch(db, { spec: { replicas: 3, persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete' } } });
    await twin.create(
      workload('StatefulSet', 'a.b', {
        updateStrategy: { type: 'RollingUpdate' },
        podManagementPolicy: 'Any',
        serviceName: 'A',
      }),
    );
  },
  'a Job gets a selector, and its template is fixed': async (twin) => {
    const created = await twin.create(job('a'));
    await twin.patch(created, { spec: { parallelism: 2 } });
    await twin.patch(created, newImage, 'strategic');
    await twin.patch(created, { spec: { completions: 2 } });
    await twin.update(job('a'));
    await twin.create(job('b', { parallelism: 2, suspend: true }));
    await twin.create(job('c', { backoffLimit: -1 }, 'Always'));
    await twin.create(job('c'.repeat(64)));
    await twin.delete(created);
    const jobTemplate = { spec: job('')['spec'] };
    await twin.create(object('batch/v1', 'CronJob', 'a', { spec: { schedule: '* * * * *', jobTemplate } }));
    await twin.create(object('batch/v1', 'CronJob', 'b'.repeat(53), { spec: { jobTemplate } }));
  },
  'a Pod is admitted, and little of it can change': async (twin) => {
    const created = await twin.create(pod('a'));
    await twin.create(
      pod(
        'b',
        { resources: { limits: { cpu: 1, memory: '1Gi' } }, ports: [{ containerPort: 80 }] },
        { hostNetwork: true },
      ),
    );
    await twin.create(pod('c', { resources: { requests: { cpu: 1 } } }, { tolerations: [{ operator: 'Exists' }] }));
    await twin.patch(created, { spec: { containers: [{ name: 'app', image: 'app:2' }] } }, 'strategic');
    await twin.patch(created, { spec: { containers: [{ name: 'app', args: ['a'] }] } }, 'strategic');
    await twin.patch(created, { spec: { containers: [{ name: 'more', image: 'app:2' }] } }, 'strategic');
    await twin.patch(
      created,
      { status: { phase: 'Running', podIP: '10.0.0.1', conditions: [{ type: 'Ready', status: 'True' }] } },
      'merge',
      { subresource: 'status' },
    );
    await twin.list(created, { fieldSelector: 'status.phase=Running,spec.nodeName=' });
  },
  'a claim is protected, and cannot change its modes': async (twin) => {
    const claim = await twin.create(object('v1', 'PersistentVolumeClaim', 'a', { spec: claimSpec }));
    await twin.patch(claim, { spec: { accessModes: ['ReadWriteMany'] } });
    await twin.create(object('v1', 'PersistentVolumeClaim', 'b'));
    await twin.delete(claim);
    await twin.settle(claim);
  },
};
