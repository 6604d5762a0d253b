import { formatKey } from '#kube';
import type { Report } from '#replay';
import { exampleLog, relist } from '../support/cli.js';

async function replay(logs: string[], reconciler: string, ...flags: string[]) {
  const { code, stdout } = await relist([
    'replay',
    ...logs.map(exampleLog),
    '--reconciler',
    reconciler,
    '--seed',
    '1',
    '--threads',
    '1',
    '--json',
    ...flags,
  ]);
  const report: Report = JSON.parse(stdout);
  const found = report.divergences.map(({ severity, kind, cause, subjects }) => ({
    severity,
    kind,
    cause,
    subjects: subjects.map(formatKey).sort(),
  }));
  return { code, report, found, first: report.divergences[0]! };
}

const audit = (name: string) => [`${name}.audit.jsonl`];
const earlyReturn = {
  severity: 'error',
  kind: 'missed-reconcile',
  cause: 'early-return',
  subjects: ['shop/ingress-tailscale-1', 'shop/ingress-tailscale-2'],
};

test.each([
  ['early-return', 6],
  ['early-break', 4],
])('%s misses both Ingresses when their backend comes back, in %i of 6 orders', async (version, affected) => {
  const { code, found, first } = await replay(audit('ingress-foreign-class'), `tailscale-ingress@${version}`);

  expect(found).toEqual([earlyReturn]);
  expect(first.trigger).toMatchObject({ line: 342, object: { kind: 'Service', namespace: 'shop', name: 'web' } });
  expect(first.blockers.map(formatKey)).toEqual(['shop/ingress-nginx']);
  expect(first.orderings).toEqual({ tried: 6, affected });
  expect(code).toBe(1);
});

test.each([
  ['two watch streams', ['ingresses.watch.json', 'services.watch.json'], []],
  ['a snapshot with --what-if', ['snapshot.yaml'], ['--what-if']],
])('the early return is also found from %s', async (_name, files, flags) => {
  const logs = files.map((file) => `ingress-foreign-class.${file}`);

  expect((await replay(logs, 'tailscale-ingress@early-return', ...flags)).found).toEqual([earlyReturn]);
  expect((await replay(logs, 'tailscale-ingress@fixed', ...flags)).found).toEqual([]);
});

test('stand-ins that are at work between two events do not hide the early return', async () => {
  const flags = ['--stand-ins', 'on', '--perturb', 'none'];
  const { found } = await replay(audit('ingress-foreign-class'), 'tailscale-ingress@early-return', ...flags);

  expect(found).toEqual([earlyReturn]);
});

test('no-backend-watch misses backends that arrive late', async () => {
  const { code, found, report } = await replay(audit('ingress-late-backend'), 'tailscale-ingress@no-backend-watch');

  expect(found).toEqual([
    { severity: 'error', kind: 'missed-reconcile', cause: 'not-mapped', subjects: ['shop/orders', 'shop/storefront'] },
  ]);
  expect(report.fidelity?.differing).toEqual([]);
  expect(code).toBe(1);
});

test('stale-port-names is refused for an unnamed port, and loses a condition', async () => {
  const { code, report, found } = await replay(audit('egress-port-names'), 'tailscale-egress@stale-port-names');

  expect(found).toMatchObject([
    { severity: 'error', kind: 'rejected-write', subjects: ['shop/db'] },
    { severity: 'warning', kind: 'lost-status', subjects: ['shop/db'] },
  ]);
  expect(report.divergences[0]?.summary).toContain('spec.ports[0].name: Required value');
  expect(code).toBe(1);
});

test("health-port-reuse sends the user's port 9002 to the health check", async () => {
  const { code, found, first } = await replay(audit('egress-health-port'), 'tailscale-egress@health-port-reuse');

  expect(found).toMatchObject([{ severity: 'error', kind: 'history-dependent', subjects: ['shop/db'] }]);
  expect(first.changes).toContainEqual(
    expect.objectContaining({ path: expect.stringMatching(/9002.*targetPort/), actual: 9002 }),
  );
  expect(code).toBe(1);
});

test("linkerd-leak exposes Linkerd's ports on three Services", async () => {
  const { code, found, first, report } = await replay(audit('flagger-linkerd'), 'flagger-services@linkerd-leak');

  const subjects = ['shop/podinfo', 'shop/podinfo-canary', 'shop/podinfo-primary'];
  expect(found).toEqual([{ severity: 'error', kind: 'invariant', cause: 'no-sidecar-ports', subjects }]);
  expect(first.summary).toContain('4143, 4191');
  expect(report.fidelity).toEqual({ matched: 6, differing: [] });
  expect(code).toBe(1);
});

test.each(['linkerd-leak', 'fixed'])("flagger-services@%s drops a port of the user's Service", async (version) => {
  const { code, found, first } = await replay(audit('flagger-existing-service'), `flagger-services@${version}`);

  expect(found).toEqual([
    { severity: 'error', kind: 'invariant', cause: 'keeps-existing-ports', subjects: ['shop/podinfo'] },
  ]);
  expect(first.summary).toContain('9999');
  expect(code).toBe(1);
});

test.each([
  ['tailscale-ingress@early-return', 'ingress-late-backend'],
  ['tailscale-ingress@fixed', 'ingress-late-backend'],
  ['tailscale-ingress@fixed', 'ingress-foreign-class'],
  ['tailscale-egress@fixed', 'egress-port-names'],
  ['tailscale-egress@fixed', 'egress-health-port'],
  ['flagger-services@fixed', 'flagger-linkerd'],
])('%s is clean on %s', async (reconciler, log) => {
  const { code, report, found } = await replay(audit(log), reconciler);

  expect(found).toEqual([]);
  expect(report.verdict).toBe('clean');
  expect(code).toBe(0);
});
