// One piece of logic, run as a module and as a process, gets the same verdict.
import { join } from 'node:path';
import { historyOfText } from '#events';
import { loadReconciler, PERTURBATIONS, replay, type ReplayOptions } from '#replay';
import { root } from '../support/cli.js';
import { configMap, deleted, logOf, named, ownedBy, source, widget } from '../support/story.js';

const LONG_MS = 600_000;

async function run(file: string, version: string, events: object[], options: ReplayOptions = {}) {
  const module = await loadReconciler(`${join(root, 'test/fixtures/parity', file)}@${version}`, { allowPaths: true });
  return replay(await historyOfText(logOf(events), 'story.jsonl'), module, { perturb: [], ...options }, { threads: 1 });
}

const both = (version: string, events: object[], options?: ReplayOptions) =>
  Promise.all([
    run('logic.mjs', version.replace('-unmetered', ''), events, options),
    run('programs.mjs', version, events, options),
  ]);

const one = (value: string, metadata = {}) => widget('one', { value }, metadata);
const edited = [one('a'), one('b')];
const sourceEdited = [source('db', 'old'), widget('one', { source: 'db' }), source('db', 'new')];
const unrelated = { ...configMap('unrelated'), metadata: { namespace: 'other', name: 'unrelated' } };
const stale = {
  apiVersion: 'v1',
  kind: 'List',
  items: [
    one('b', { uid: 'one' }),
    {
      ...configMap('one', { value: 'a' }),
      metadata: named('one', { uid: 'copy', ...ownedBy(one('b', { uid: 'one' })) }),
    },
  ],
};
const rule = { name: 'no-b', for: configMap(''), expression: 'object.data.value != "b"' };

test.concurrent.each<[string, string, object[], ReplayOptions?]>([
  ['error missed-reconcile/no-watch', 'no-watch', sourceEdited, {}],
  ['error missed-reconcile/not-mapped', 'not-mapped', sourceEdited, {}],
  ['error missed-reconcile/filtered', 'filtered', edited, {}],
  ['error missed-reconcile/early-return', 'early-return', sourceEdited.toSpliced(2, 0, widget('stranger')), {}],
  ['error missed-reconcile/swallowed-error', 'swallowed-error', [one('a')], { perturb: ['api-error'], trials: 2 }],
  ['error missed-reconcile/swallowed-error', 'ignores-conflicts', edited, { perturb: ['api-error'], trials: 10 }],
  [
    'error order-dependent/list-order',
    'unsorted',
    [source('x', '1'), source('y', '2'), widget('one')],
    { perturb: ['list-order'], trials: 2 },
  ],
  ['error fault-dependent/fault', 'two-steps', [one('a')], { perturb: ['restart'], trials: 6 }],
  ['error history-dependent/history', 'leftover-unmetered', edited, {}],
  ['error history-dependent/history', 'status-once-unmetered', edited, {}],
  ['error history-dependent/history', 'create-only-unmetered', [...edited, unrelated, deleted(unrelated)], {}],
  [
    'warning history-dependent/history',
    'keeps-last-good',
    [...sourceEdited.slice(0, 2), deleted(source('db', 'old'))],
    {},
  ],
  ['error rejected-write/data', 'bad-key', [one('a')], {}],
  ['error hot-loop/self-triggering', 'counter', [one('a')], {}],
  [
    'error stuck-deletion/finalizer',
    'keeps-finalizer-unmetered',
    [one('a', { finalizers: ['example.com/hold'] }), deleted(one('a'))],
    {},
  ],
  ['error invariant/no-b', 'states-a-rule', [one('b')], {}],
  [
    'error invariant/no-b',
    'copies',
    [one('b')],
    { invariants: [{ ...rule, for: { apiVersion: 'v1', kind: 'ConfigMap' } }] },
  ],
  [
    'error missed-reconcile/filtered',
    'one-generation',
    [one('a'), deleted(one('a')), one('b')],
    { perturb: ['relist'], trials: 2 },
  ],
  ['error destructive/deleted', 'replaces-by-cache', edited, { perturb: ['cache-rewind'], trials: 2 }],
  ['error lost-update/stale-write', 'writes-back', edited, { perturb: ['timing'], trials: 5 }],
  ['warning unreverted-drift/outside-edit', 'trusts-its-note', [one('a'), configMap('one', { value: 'edited' })], {}],
  ['error recorded-drift/stale-in-production', 'copies', [stale], { drift: true }],
])(
  '%s, of %s, has the same id, subjects, trigger and smallest history',
  async (title, version, events, options) => {
    const [asModule, asProcess] = (await both(version, events, options)).map(({ divergences }) =>
      divergences.map(({ id, severity, kind, cause, subjects, blockers, trigger, needs, minimal, reproduction }) => ({
        title: `${severity} ${kind}/${cause}`,
        ...{ id, subjects, blockers, line: trigger?.line, needs, minimal, events: reproduction.events.length },
      })),
    );

    expect(asModule).toMatchObject([{ title, minimal: true }]);
    expect(asProcess).toEqual(asModule);
  },
  LONG_MS,
);

test.concurrent.each([
  ['error', 'crash', 'panics'],
  ['warning', 'failing', 'throws'],
  ['error', 'missed-reconcile', 'own-write-filtered'],
])(
  'the %s %s has an id of its own on each side, since less can be seen of a process',
  async (severity, kind, version) => {
    for (const { divergences } of await both(version, [one('a')]))
      expect(divergences).toMatchObject([{ severity, kind }]);
  },
  LONG_MS,
);

test.concurrent(
  'lost-status needs to see reconciles, and the report of a process says that it was not checked',
  async () => {
    const [asModule, asProcess] = await both('lost-status', [one('a')]);
    const unchecked = ({ notChecked }) => notChecked.map(({ check }) => check);

    expect([asModule.divergences, asProcess.divergences]).toMatchObject([[{ kind: 'lost-status' }], []]);
    expect(unchecked(asProcess)).toEqual(
      expect.arrayContaining(['lost-status', 'no-requeue', 'collision', 'timers', 'cached reads', 'single keys']),
    );
    expect(unchecked(asModule)).toEqual([PERTURBATIONS.join(', ')]);
  },
  LONG_MS,
);

test.concurrent(
  'growing a claim because the spec asks for it is no finding',
  async () => {
    const spec = {
      accessModes: ['ReadWriteOnce'],
      storageClassName: 'disk',
      resources: { requests: { storage: '1Gi' } },
    };
    const claim = {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: named('data'),
      spec,
      status: { phase: 'Bound' },
    };

    for (const report of await both('grows-claim', [claim, one('1Gi'), one('2Gi')]))
      expect(report).toMatchObject({
        verdict: 'clean',
        divergences: [],
        coverage: { writes: { PersistentVolumeClaim: 1 } },
      });
  },
  LONG_MS,
);

test.concurrent(
  'a reconciler that writes nothing is clean only where it was seen to run',
  async () => {
    const [[asModule, metered], unmetered] = await Promise.all([
      both('idle', edited),
      run('programs.mjs', 'idle-unmetered', edited),
    ]);

    for (const report of [asModule, metered])
      expect(report).toMatchObject({ verdict: 'clean', coverage: { reconciles: 2 } });
    expect(unmetered).toMatchObject({
      verdict: 'inconclusive',
      coverage: { reconciles: null, writes: {} },
      inconclusive: [expect.stringMatching(/wrote nothing.*`metricsUrl`/)],
    });
  },
  LONG_MS,
);

test.concurrent(
  "a process's reproduction keeps 3 events of 30",
  async () => {
    const others = Array.from({ length: 27 }, (_, index) => source(`other-${index % 9}`, `${index}`));
    const report = await run('programs.mjs', 'not-mapped', [
      ...others.slice(0, 20),
      ...sourceEdited,
      ...others.slice(20),
    ]);

    expect(report.divergences).toMatchObject([{ minimal: true, reproduction: { events: { length: 3 } } }]);
  },
  LONG_MS,
);
