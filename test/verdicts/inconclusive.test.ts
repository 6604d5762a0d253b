// Green is earned: what a report says that it checked, and when it declines to call a replay clean.
import { readHistory } from '#events';
import { replay } from '#replay';
import { formatReport } from '#reporting';
import flagger from '../../dist/libs/reconcilers/flagger-services/index.js';
import ingress from '../../dist/libs/reconcilers/tailscale-ingress/index.js';
import { parseMetrics } from '../../dist/libs/programs/metrics.js';
import { exampleLog, relist } from '../support/cli.js';
import { ConfigMap, configMap, ifPresent, keepChild, named, outline, ownedBy, tell, widget } from '../support/story.js';

const [earlyReturn, fixed] = ingress.slice(-3, -2).concat(ingress.slice(-1));
const audit = () => readHistory([exampleLog('ingress-foreign-class.audit.jsonl')], { keepSecrets: true });
const keepSpec = ifPresent((object, ctx) => keepChild(object, ctx, object.spec));
const by = (actor: string, object: object, type = 'MODIFIED') => ({ type, actor, object });

test('a report says what its verdict rests on, and what it leaves out', async () => {
  const report = await replay(await audit(), fixed, { trials: 30, perturb: ['restart', 'api-error'] });
  const { reconciles, writes, faults, waiting } = report.coverage;

  expect(reconciles).toBeGreaterThan(4);
  expect(writes).toEqual({ Ingress: 2, Service: 2, StatefulSet: 2, Secret: 4 });
  expect(Object.keys(faults)).toEqual(['restart', 'api-error']);
  expect(faults.restart.tried).toBeGreaterThan(9);
  expect(faults.restart.tried).toBeLessThan(faults.restart.points);
  expect(waiting.map(({ kind }) => kind)).toEqual(['StatefulSet', 'StatefulSet']);
  expect(formatReport(report)).toMatch(
    /checked \| \d+ reconciles.*Secret \(4\).*\n.*restart \d+\/\d+.*\n.*later steps.*\n.*list-order, timing, stale-cache/,
  );
});

test.each([
  [
    'a timer that is set for after the end is named',
    13,
    [expect.stringMatching(/timer of Widget shop\/a is set for 2025-01-01T13:/)],
  ],
  ['one that has fired meanwhile is not', 0.4, []],
])('%s', async (_, hours, reasons) => {
  const reconcile = async (key, ctx) => {
    await keepSpec(key, ctx);
    return { requeueAfterMs: hours * 3_600_000 };
  };
  const { notChecked } = await tell([widget('a')], { reconcile }, { perturb: [] });

  expect(notChecked.filter(({ check }) => check === 'later timers').map(({ reason }) => reason)).toEqual(reasons);
});

test('a rule that meets no object is named', async () => {
  const invariants = ['ConfigMap', 'CONFIGMAP'].map((kind) => ({
    name: kind,
    for: { apiVersion: 'v1', kind },
    expression: 'true',
  }));
  const report = await tell([widget('a'), widget('b')], { reconcile: keepSpec }, { invariants, trials: 1 });

  expect(report.coverage.invariants).toEqual({ ConfigMap: 2, CONFIGMAP: 0 });
  expect(report.warnings).toContainEqual(expect.stringContaining('CONFIGMAP was checked on no object'));
});

describe("a reconciler that makes none of what the log's own controller made", () => {
  const canary = () => readHistory([exampleLog('flagger-linkerd.audit.jsonl')]);
  const waiting = { ...flagger.at(-1), invariants: [], reconcile() {} };

  test.each([
    ['of kinds that it watches', waiting],
    ['of kinds that it never uses', { ...waiting, owns: [], watches: [] }],
  ])('%s is inconclusive', async (_, reconciler) => {
    expect(await replay(await canary(), reconciler, { trials: 1 })).toMatchObject({
      verdict: 'inconclusive',
      inconclusive: [expect.stringMatching(/made .*shop\/podinfo.*made none of them/)],
    });
  });

  test('has those objects as missing, where another version has them as different', async () => {
    const none = await replay(await canary(), waiting, { trials: 1 });
    const other = await replay(await canary(), flagger.at(-1), { trials: 1 });

    expect(none.fidelity.missing.map(({ name }) => name)).toEqual(
      expect.arrayContaining(['podinfo', 'podinfo-canary', 'podinfo-primary']),
    );
    expect([other.fidelity.differing.length, other.fidelity.missing]).toEqual([3, undefined]);
    expect(formatReport(none)).toContain('missing: Service shop/podinfo-canary');
    expect(formatReport(other)).toContain('differs: Service shop/podinfo-canary');
  });
});

test('fidelity leaves out a leader’s lock and a random value', async () => {
  const lease = {
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    metadata: named('lock'),
    spec: { holderIdentity: 'pod-1' },
  };
  const oldLock = {
    ...ConfigMap,
    metadata: named('lock', { annotations: { 'control-plane.alpha.kubernetes.io/leader': 'pod-1' } }),
  };
  const parent = widget('a', {}, { uid: 'a' });
  const child = { ...configMap('a', { token: '5' }), metadata: named('a', ownedBy(parent)) };
  const reconcile = ifPresent((object, ctx) =>
    keepChild(object, ctx, (old) => ({ token: old.token ?? `${ctx.random.int(10, 1e6)}` })),
  );
  const events = [by('operator', lease), by('operator', oldLock), parent, by('operator', child)];

  const report = await tell(events, { actor: 'operator', reconcile, owns: [ConfigMap, lease] }, { trials: 1 });
  expect(report.fidelity).toEqual({ matched: 1, differing: [] });
});

test.each([
  [0.75, 'clean'],
  [0.8, 'inconclusive'],
])('a version that leaves 6 of 8 objects as recorded is, with a floor of %d, %s', async (minFidelity, verdict) => {
  expect((await replay(await audit(), fixed, { trials: 1, minFidelity })).verdict).toBe(verdict);
});

test('the command takes that floor, and gives the cause with exit code 2', async () => {
  const words = [
    'replay',
    exampleLog('flagger-linkerd.audit.jsonl'),
    '--reconciler',
    'flagger-services@fixed',
    '--trials',
    '1',
  ];
  const { code, stdout } = await relist([...words, '--min-fidelity', '0.9']);

  expect([code, stdout]).toEqual([2, expect.stringMatching(/because \| Only 3 of 6 .* under --min-fidelity 0.9/)]);
});

test.each([{ from: '2030-01-01T00:00:00Z' }, { to: '2020-01-01T00:00:00Z' }])(
  'the window %j is empty, and inconclusive',
  async (window) => {
    const { verdict, inconclusive } = await replay(await audit(), earlyReturn, { trials: 1, ...window });

    expect([verdict, inconclusive[0]]).toEqual(['inconclusive', expect.stringContaining('The window is empty')]);
  },
);

test.each([
  [false, 1],
  [true, 0],
])('a snapshot with what-if %s gets %i note that names the option', async (whatIf, notes) => {
  const snapshot = await readHistory([exampleLog('ingress-foreign-class.snapshot.yaml')]);
  const { verdict, warnings } = await replay(snapshot, fixed, { trials: 1, whatIf });

  expect([verdict, warnings.filter((note) => /no changes.*--what-if/.test(note)).length]).toEqual(['clean', notes]);
});

describe('a logged object that its CRD forbids', () => {
  const schema = {
    type: 'object',
    properties: { spec: { type: 'object', required: ['size'], properties: { size: { type: 'string' } } } },
  };
  const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: schema } }];
  const crd = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'widgets.example.com' },
    spec: { group: 'example.com', scope: 'Namespaced', names: { kind: 'Widget', plural: 'widgets' }, versions },
  };
  const events = [crd, widget('good', { size: 'S' }), widget('bad')];

  test('is named, and a crash that it causes is neither an error nor a pass', async () => {
    const report = await tell(events, { reconcile: ifPresent(({ spec }) => void spec.size.length) }, { trials: 3 });

    expect([report.verdict, outline(report)]).toEqual(['inconclusive', ['warning crash/TypeError bad']]);
    expect(report.warnings).toContainEqual(expect.stringMatching(/Widget shop\/bad is forbidden.*spec.size: Required/));
  });

  test('does not excuse a crash that a valid object causes too', async () => {
    const report = await tell(events, { reconcile: ifPresent(({ spec }) => void spec.colour.length) }, { trials: 3 });

    expect(outline(report)).toEqual(['error crash/TypeError bad,good']);
  });
});

describe('the recorded controller', () => {
  const parent = widget('a', { size: 'S' }, { uid: 'a' });
  const child = (size: string) => ({ ...configMap('a', { size }), metadata: named('a', ownedBy(parent)) });
  const hints = async (events: object[]) =>
    (await tell(events, { reconcile: keepSpec, owns: [ConfigMap] }, { trials: 1 })).warnings.filter((note) =>
      note.includes('--actor'),
    );

  test('is whoever made the child just as the reconciler does', async () => {
    expect(await hints([parent, by('operator', child('S'), 'ADDED')])).toEqual([
      expect.stringContaining('--actor operator'),
    ]);
  });

  test.each([
    ['edits the child', [by('on-call', child('XL'))]],
    ['adds to the child', [by('on-call', configMap('a', { note: 'mine' }))]],
    ['replaces the child', [by('on-call', child('S'), 'DELETED'), by('on-call', child('S'), 'ADDED')]],
  ])('is not a person who %s', async (_, events) => {
    expect(await hints([parent, ...events])).toEqual([]);
  });
});

test('in metrics, `requeue` is a timer, and a terminal error is not one that is retried', () => {
  const metrics = parseMetrics(
    [
      'workqueue_adds_total{name="a"} 9',
      'controller_runtime_reconcile_total{controller="a",result="requeue"} 2',
      'controller_runtime_reconcile_total{controller="a",result="requeue_after"} 1',
      'controller_runtime_reconcile_total{controller="a",result="error"} 6',
      'controller_runtime_reconcile_errors_total{controller="a"} 6',
      'controller_runtime_terminal_reconcile_errors_total{controller="a"} 5',
    ].join('\n'),
  );

  expect(metrics).toMatchObject({ timers: 3, errors: 1 });
});
