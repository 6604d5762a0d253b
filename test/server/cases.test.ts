import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Comparison, Divergence, Report } from '#replay';
import { exampleLog, relist } from '../support/cli.js';
import { startServer, type TestServer } from '../support/server.js';
import { finished, replayed } from '../support/service.js';

let server: TestServer;
const uploads = new Map<string, string>();

beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

async function logId(name: string): Promise<string> {
  if (!uploads.has(name)) uploads.set(name, await server.upload(exampleLog(`${name}.audit.jsonl`)));
  return uploads.get(name)!;
}

async function reportOf(log: string, reconciler: string): Promise<Report> {
  const replay = await replayed(server, await logId(log), reconciler, { trials: 20 });
  expect(replay).toMatchObject({ status: 'succeeded', error: null });
  return replay.report;
}

const namesOf = ({ subjects }: Divergence) => subjects.map(({ namespace, name }) => `${namespace}/${name}`).sort();
const TAILSCALE = ['shop/ingress-tailscale-1', 'shop/ingress-tailscale-2'];
const PODINFO = ['shop/podinfo', 'shop/podinfo-canary', 'shop/podinfo-primary'];
const blocked = (affected: number) => ({
  kind: 'missed-reconcile',
  cause: 'early-return',
  names: TAILSCALE,
  trigger: { line: 342, object: { namespace: 'shop', name: 'web' } },
  blockers: [{ namespace: 'shop', name: 'ingress-nginx' }],
  orderings: { tried: 6, affected },
});
const lostPort = { kind: 'invariant', cause: 'keeps-existing-ports', names: ['shop/podinfo'] };

test.each([
  ['ingress-foreign-class', 'tailscale-ingress@early-return', [blocked(6)]],
  ['ingress-foreign-class', 'tailscale-ingress@early-break', [blocked(4)]],
  ['ingress-foreign-class', 'tailscale-ingress@fixed', []],
  [
    'ingress-late-backend',
    'tailscale-ingress@no-backend-watch',
    [{ kind: 'missed-reconcile', cause: 'not-mapped', names: ['shop/orders', 'shop/storefront'] }],
  ],
  ['ingress-late-backend', 'tailscale-ingress@early-return', []],
  ['ingress-late-backend', 'tailscale-ingress@fixed', []],
  [
    'egress-port-names',
    'tailscale-egress@stale-port-names',
    [
      { kind: 'lost-status', names: ['shop/db'] },
      {
        kind: 'rejected-write',
        names: ['shop/db'],
        summary: expect.stringContaining('spec.ports[0].name: Required value'),
      },
    ],
  ],
  ['egress-port-names', 'tailscale-egress@fixed', []],
  [
    'egress-health-port',
    'tailscale-egress@health-port-reuse',
    [
      {
        kind: 'history-dependent',
        names: ['shop/db'],
        changes: expect.arrayContaining([expect.objectContaining({ actual: 9002 })]),
      },
    ],
  ],
  ['egress-health-port', 'tailscale-egress@fixed', []],
  [
    'flagger-linkerd',
    'flagger-services@linkerd-leak',
    [{ kind: 'invariant', cause: 'no-sidecar-ports', names: PODINFO }],
  ],
  ['flagger-linkerd', 'flagger-services@fixed', []],
  ['flagger-existing-service', 'flagger-services@linkerd-leak', [lostPort]],
  ['flagger-existing-service', 'flagger-services@fixed', [lostPort]],
])('%s through %s gives the known divergences', async (log, reconciler, expected) => {
  const { verdict, divergences } = await reportOf(log, reconciler);

  const found = divergences.map((each) => ({ ...each, names: namesOf(each) }));
  expect(found.sort((a, b) => a.kind.localeCompare(b.kind))).toMatchObject(expected);
  expect(verdict).toBe(expected.length > 0 ? 'diverged' : 'clean');
});

test('a comparison tells which version brought each miss and which fixed it', async () => {
  const reconcilers = ['no-backend-watch', 'early-return', 'fixed'].map((version) => `tailscale-ingress@${version}`);
  const accepted = await server.post('comparisons', {
    logId: await logId('ingress-foreign-class'),
    reconcilers,
    trials: 8,
  });
  const comparison = await finished(server, accepted, 'comparisons');

  const { versions, introduced, fixed } = comparison.report as Comparison;
  const [notMapped, earlyReturn] = versions.map(({ divergences }) => divergences[0]?.id);
  expect(introduced).toEqual([{ id: earlyReturn, version: 'early-return' }]);
  expect(fixed).toEqual([
    { id: notMapped, version: 'early-return' },
    { id: earlyReturn, version: 'fixed' },
  ]);
  expect(comparison.summary).toEqual({ regressed: false, inconclusive: false, introduced: 1, fixed: 2 });
  expect((await server.get(`divergences/${notMapped}?replayId=${comparison.id}`)).body.cause).toBe('not-mapped');
  expect((await server.get('comparisons')).body.items).toMatchObject([
    { id: comparison.id, reconcilers, report: null },
  ]);
  expect((await server.get(`replays/${comparison.id}`)).status).toBe(404);
});

test("the service gives the command line's divergences, keeps them over a restart, and its reproduction runs", async () => {
  const reconciler = 'tailscale-ingress@early-return';
  const file = 'ingress-foreign-class.audit.jsonl';
  const args = ['replay', file, '--reconciler', reconciler, '--trials', '20', '--seed', '7', '--json'];
  const expected: Report = JSON.parse((await relist(args, { cwd: exampleLog('.') })).stdout);
  const { id } = await replayed(server, await logId('ingress-foreign-class'), reconciler, { trials: 20 });

  await server.kill();
  const restarted = await startServer({ dataFolder: server.dataFolder });
  try {
    const { report } = (await restarted.get(`replays/${id}`)).body;
    expect({ ...report, timing: null }).toEqual({ ...expected, timing: null });
    expect((await restarted.get(`replays/${id}/divergences`)).body).toMatchObject({
      items: expected.divergences,
      next: null,
    });

    const divergenceId = expected.divergences[0]!.id;
    const download = await restarted.get(`divergences/${divergenceId}/reproduction`);
    expect(download.headers.get('content-disposition')).toBe(`attachment; filename="${divergenceId}.json"`);
    const saved = join(server.dataFolder, 'reproduction.json');
    writeFileSync(saved, JSON.stringify(download.body));
    expect((await relist(['reproduce', saved])).code).toBe(1);
  } finally {
    await restarted.stop();
  }
});
