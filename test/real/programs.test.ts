import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { loadReconciler, replay, reproduce, type ReplayOptions } from '#replay';
import { readHistory } from '#events';
import { kubeBinary } from '#real-cluster';
import { mirrorProgram, moduleOf, namesOf, replayProgram, sourceChanges } from '../programs/support.js';
import { exampleLog, root } from '../support/cli.js';

const LONG_MS = 900_000;
const run = promisify(execFile);
const log = () => readHistory([exampleLog('ingress-foreign-class.audit.jsonl')]);
const example = (reference: string) => loadReconciler(join(root, 'examples', reference), { allowPaths: true });
const replayExample = async (reference: string, options: ReplayOptions = {}) =>
  replay(await log(), await example(reference), options);

describe('the Go operator', () => {
  beforeAll(
    () => run('go', ['build', '-o', 'bin/operator', '.'], { cwd: join(root, 'examples/go-operator') }),
    LONG_MS,
  );

  test(
    'with the early return, misses the new Service, on a real API server too',
    async () => {
      const report = await replayExample('go-operator/operator.mjs@early-return', { trials: 1, cluster: 'real' });

      expect(report.divergences).toMatchObject([
        { kind: 'missed-reconcile', cause: 'early-return', trigger: { line: 342 }, confirmed: true },
      ]);
      const { subjects, blockers, reproduction } = report.divergences[0]!;
      expect(namesOf(subjects)).toEqual(['ingress-tailscale-1', 'ingress-tailscale-2']);
      expect(namesOf(blockers)).toEqual(['ingress-nginx']);
      expect((await reproduce(reproduction, await example('go-operator/operator.mjs@fixed'))).verdict).toBe('clean');
    },
    LONG_MS,
  );

  test(
    'without it, is clean under every perturbation, with leader election on and no actor named',
    async () => {
      const command = [
        join(root, 'examples/go-operator/bin/operator'),
        '--leader-elect',
        '--metrics-bind-address=:8080',
        '--health-probe-bind-address=:8081',
      ];
      const module = await moduleOf({ name: 'go-operator', command, metricsUrl: 'http://127.0.0.1:8080/metrics' });
      const report = await replay(await log(), module);

      expect(report).toMatchObject({ verdict: 'clean', divergences: [], fidelity: { matched: 8, differing: [] } });
      expect(report.warnings.join()).toContain(
        'system:serviceaccount:tailscale:operator wrote what the reconciler writes',
      );
    },
    LONG_MS,
  );
});

test(
  'the kopf operator raises no alarm',
  async () => {
    const cwd = join(root, 'examples/kopf-operator');
    await run('python3', ['-m', 'venv', '.venv'], { cwd });
    await run(join(cwd, '.venv/bin/pip'), ['install', '--quiet', '-r', 'requirements.txt'], { cwd });

    const report = await replayExample('kopf-operator/operator.mjs', { trials: 3, perturb: ['restart', 'api-error'] });

    expect(report).toMatchObject({ verdict: 'clean', divergences: [] });
    expect(report.output).toContain("Handler 'list_backends' succeeded");
  },
  LONG_MS,
);

test(
  'kube-controller-manager raises no alarm through a rollout and a scale-down',
  async () => {
    const workload = (kind: string, name: string, image: string, replicas: number, spec = {}) => ({
      apiVersion: 'apps/v1',
      kind,
      metadata: { namespace: 'shop', name, uid: `uid-${name}` },
      spec: {
        replicas,
        selector: { matchLabels: { app: name } },
        template: { metadata: { labels: { app: name } }, spec: { containers: [{ name: 'app', image }] } },
        ...spec,
      },
    });
    const claim = {
      metadata: { name: 'data' },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
    };
    // No Pod ever gets ready here, so the strategies are those that do not wait for one.
    const web = (image: string) => workload('Deployment', 'web', image, 2, { strategy: { type: 'Recreate' } });
    const db = (image: string, replicas: number) =>
      workload('StatefulSet', 'db', image, replicas, {
        podManagementPolicy: 'Parallel',
        volumeClaimTemplates: [claim],
      });
    const service = {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { namespace: 'shop', name: 'web', uid: 'uid-service' },
      spec: { selector: { app: 'web' }, ports: [{ port: 80 }] },
    };
    const program = {
      name: 'controller-manager',
      command: [
        kubeBinary('kube-controller-manager'),
        '--kubeconfig={kubeconfig}',
        '--controllers=deployment,replicaset,endpointslice,statefulset',
        '--bind-address=127.0.0.1',
        '--cert-dir={certDir}',
        '--authorization-always-allow-paths=/metrics',
      ],
      metricsUrl: 'https://127.0.0.1:10257/metrics',
    };

    const report = await replayProgram(
      program,
      [
        ['ADDED', service],
        ['ADDED', web('app:1')],
        ['ADDED', db('app:1', 2)],
        ['MODIFIED', web('app:2')],
        ['MODIFIED', db('app:2', 1)],
        ['ADDED', workload('ReplicaSet', 'bare', 'app:1', 1)],
        ['MODIFIED', workload('ReplicaSet', 'bare', 'app:2', 1)],
      ],
      { trials: 2, perturb: ['restart'] },
    );

    expect(report).toMatchObject({ verdict: 'clean', divergences: [], events: { replayed: 7 } });
    expect(report.warnings.join()).not.toMatch(/changed nothing|metricsUrl/);
  },
  LONG_MS,
);

test(
  "a program's refused write is confirmed by a real API server, which also reviews its metrics' reader",
  async () => {
    const report = await replayProgram(mirrorProgram(['--bad-key', '--secure-metrics']), sourceChanges, {
      cluster: 'real',
    });

    expect(report.divergences).toMatchObject([{ kind: 'rejected-write', confirmed: true }]);
  },
  LONG_MS,
);
