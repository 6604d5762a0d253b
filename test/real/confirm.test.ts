import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { historyOfText, readHistory } from '#events';
import { refOf } from '#kube';
import { ORACLES } from '#oracles';
import { startRealCluster, type RealCluster } from '#real-cluster';
import { buildScenario, confirmDivergences, loadReconciler, RealRunner, replay, type Report } from '#replay';
import { exampleLog, scratchFolder } from '../support/cli.js';

let real: RealCluster;
beforeAll(async () => void (real = await startRealCluster()), 240_000);
afterAll(() => real?.stop());

const historyOf = (log: string) => readHistory([exampleLog(`${log}.audit.jsonl`)]);
const marks = ({ divergences }: Report) =>
  Object.fromEntries(divergences.map(({ kind, confirmed }) => [kind, confirmed]));

test.each([
  ['ingress-foreign-class', 'tailscale-ingress', 'early-return', ['missed-reconcile']],
  ['egress-port-names', 'tailscale-egress', 'stale-port-names', ['rejected-write', 'lost-status']],
  ['egress-health-port', 'tailscale-egress', 'health-port-reuse', ['history-dependent']],
  ['flagger-linkerd', 'flagger-services', 'linkerd-leak', ['invariant']],
])('what %s shows of %s@%s is confirmed, and is not under fixed', async (log, name, version, kinds) => {
  const [faulty, fixed] = [await loadReconciler(`${name}@${version}`), await loadReconciler(`${name}@fixed`)];
  const report = await replay(await historyOf(log), faulty, { trials: 1 });
  for (const [module, confirmed] of [
    [faulty, true],
    [fixed, false],
  ] as const) {
    const marked = await confirmDivergences(report, module, { real });
    expect(marked.warnings).toEqual(report.warnings);
    expect(marks(marked)).toEqual(Object.fromEntries(kinds.map((kind) => [kind, confirmed])));
  }
});

function moduleOf(source: string) {
  const path = join(scratchFolder(), 'module.mjs');
  writeFileSync(path, source);
  return loadReconciler(path, { allowPaths: true });
}

async function replayed(source: string, manifests: object[], options = {}) {
  const module = await moduleOf(source);
  const history = await historyOfText(
    JSON.stringify({ apiVersion: 'v1', kind: 'List', items: manifests }),
    'objects.json',
  );
  return confirmDivergences(await replay(history, module, options), module, { real });
}

const MIRROR = { apiVersion: 'example.com/v1', kind: 'Mirror', metadata: { namespace: 'shop', name: 'a' } };
const withoutWatchOnChild = `
  const MIRROR = { apiVersion: 'example.com/v1', kind: 'Mirror' }, CONFIG = { apiVersion: 'v1', kind: 'ConfigMap' };
  export default { name: 'mirror', for: MIRROR, async reconcile(key, { client }) {
    const parent = await client.get(MIRROR, key);
    if (!parent || (await client.get(CONFIG, key))) return;
    const ownerReferences = [{ ...MIRROR, name: key.name, uid: parent.metadata.uid, controller: true }];
    await client.apply({ ...CONFIG, metadata: { ...key, ownerReferences } }, { fieldManager: 'mirror' });
  } };`;

test('a divergence that needs a fault is confirmed with that fault', async () => {
  const swallowing = withoutWatchOnChild.replace("'mirror' });", "'mirror' }).catch(() => {});");
  const { divergences } = await replayed(swallowing, [MIRROR]);
  expect(divergences).toMatchObject([{ cause: 'swallowed-error', needs: ['api-error'], confirmed: true }]);
});

test('a what-if divergence is confirmed, on a kind that has no CRD', async () => {
  const { divergences } = await replayed(withoutWatchOnChild, [MIRROR], { whatIf: true, trials: 1 });
  expect(divergences).toMatchObject([{ whatIf: true, confirmed: true }]);
});

/** Runs the events twice on the one server. */
async function runOnRealCluster(module, events, identities = []) {
  const runner = await RealRunner.open(real, module);
  const run = () =>
    runner.run(
      { events, identities, invariants: [], seed: 1, choices: [] },
      ORACLES.map(({ kind }) => kind),
    );
  try {
    return [await run(), await run()];
  } finally {
    await runner.close();
  }
}

const creation = { sequence: 1, file: 'log', line: 1, action: 'create', ref: refOf(MIRROR), after: MIRROR } as const;

test('conflicts, patches, finalizers and garbage collection happen on the real server', async () => {
  const module = await moduleOf(`
    const CONFIG = { apiVersion: 'v1', kind: 'ConfigMap' };
    export default { name: 'tour', for: { apiVersion: 'example.com/v1', kind: 'Mirror' }, async reconcile(_key, { client, memory }) {
      if (memory.has('toured')) return;
      memory.set('toured', true);
      const make = (name, metadata) => client.create({ ...CONFIG, metadata: { namespace: 'tour', name, ...metadata } });
      const owner = await make('owner', { finalizers: ['example.com/hold'] });
      const ownerReferences = [{ ...CONFIG, name: 'owner', uid: owner.metadata.uid }];
      await make('child', { ownerReferences });
      await make('held', { ownerReferences, finalizers: ['example.com/hold'] });
      const { resourceVersion } = owner.metadata;
      await client.patch(CONFIG, owner.metadata, { metadata: { resourceVersion }, data: { a: 'b' } });
      const stale = await client.update(owner).catch((error) => error.reason);
      await client.delete(CONFIG, owner.metadata);
      await client.patch(CONFIG, owner.metadata, [{ op: 'remove', path: '/metadata/finalizers' }], { type: 'json' });
      await make('result', { labels: { stale } });
    } };`);
  const simulated = await replay(await historyOfText(JSON.stringify(MIRROR), 'mirror.json'), module, { trials: 1 });
  for (const { value } of await runOnRealCluster(module, [creation])) {
    expect(value.found.map(({ id }) => id).sort()).toEqual(simulated.divergences.map(({ id }) => id).sort());
  }
  expect((await real.request('GET', '/api/v1/namespaces/tour/configmaps')).body.items).toMatchObject([
    { metadata: { name: 'held', deletionTimestamp: expect.any(String) } },
    { metadata: { name: 'result', labels: { stale: 'Conflict' } } },
  ]);
});

test('a module that ends its thread ends only that trial', async () => {
  const module = await moduleOf(
    `export default { name: 'quitter', for: ${JSON.stringify(MIRROR)}, reconcile: () => process.exit() };`,
  );
  for (const { fatal } of await runOnRealCluster(module, [creation]))
    expect(fatal).toMatchObject({ kind: 'crash', cause: 'exit' });
});

test('a recorded object that the real server refuses leaves the divergence unmarked, with the reason', async () => {
  const invalid = { apiVersion: 'v1', kind: 'Service', metadata: MIRROR.metadata, spec: { ports: [{ port: 70_000 }] } };
  const source = `export default { name: 'thrower', for: { apiVersion: 'v1', kind: 'Service' }, reconcile() { null.x; } };`;
  const { divergences, warnings } = await replayed(source, [invalid], { trials: 1 });
  expect(divergences.map((divergence) => 'confirmed' in divergence)).toEqual([false]);
  expect(warnings).toContainEqual(expect.stringMatching(/could not be tried.*Service shop\/a.*spec.ports\[0\].port/));
});

test.each([
  ['ingress-foreign-class', 'tailscale-ingress'],
  ['egress-health-port', 'tailscale-egress'],
  ['flagger-linkerd', 'flagger-services'],
])('all of %s runs clean under %s@fixed on a warm real server, twice alike', async (log, name) => {
  const module = await loadReconciler(`${name}@fixed`);
  const { events, identities } = await scenarioOf(log, module);
  const [first, second] = (await runOnRealCluster(module, events, identities)).map(({ value }) => value);
  expect(first!.reconciles).toBeGreaterThan(0);
  expect([first, second]).toMatchObject([{ found: [] }, { found: [], reconciles: first!.reconciles }]);
});

async function scenarioOf(log: string, { kinds, actor }: Awaited<ReturnType<typeof loadReconciler>>) {
  const used = new Set(['CustomResourceDefinition', 'Namespace', 'ConfigMap', ...kinds.map(({ kind }) => kind)]);
  const events = (await (await historyOf(log)).all()).filter(({ ref }) => used.has(ref.kind));
  return buildScenario(events, { actors: actor });
}

test('a recorded change keeps what the reconciler has written, and owners keep their recorded UIDs', async () => {
  const module = await moduleOf(`export default { name: 'adds', for: { apiVersion: 'v1', kind: 'ConfigMap' },
    reconcile: (key, { client }) => client.patch({ apiVersion: 'v1', kind: 'ConfigMap' }, key, { data: { reconciler: 'yes' } }).then(() => {}) };`);
  const owner = {
    apiVersion: 'example.com/v1',
    kind: 'Owner',
    metadata: { namespace: 'landing', name: 'a', uid: 'recorded' },
  };
  const ownerReferences = [{ apiVersion: owner.apiVersion, kind: owner.kind, name: 'a', uid: 'recorded' }];
  const before = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { namespace: 'landing', name: 'child', ownerReferences },
    data: { a: '1' },
  };
  const events = [
    ...[before, owner].map((after) => ({ ...creation, action: 'exists', ref: refOf(after), after })),
    { ...creation, action: 'update', ref: refOf(before), before, after: { ...before, data: { a: '2' } } },
  ];
  const runner = await RealRunner.open(real, module);
  await runner.run({ events, identities: [], invariants: [], seed: 1, choices: [] }, []).finally(() => runner.close());

  const { uid } = (await real.request('GET', '/apis/example.com/v1/namespaces/landing/owners/a')).body.metadata;
  expect((await real.request('GET', '/api/v1/namespaces/landing/configmaps/child')).body).toMatchObject({
    data: { a: '2', reconciler: 'yes' },
    metadata: { ownerReferences: [{ uid }] },
  });
});
