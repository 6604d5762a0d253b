import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readHistory } from '#events';
import { loadReconciler, replay } from '#replay';
import { root } from '../support/cli.js';

const folder = join(root, 'examples/reconcilers');

const EXAMPLES = {
  'unsorted-list': { kind: 'hot-loop' },
  'missing-watch': { kind: 'missed-reconcile', cause: 'no-watch' },
  'strict-filter': { kind: 'missed-reconcile', cause: 'filtered' },
  'fallible-handler': { kind: 'missed-reconcile', cause: 'swallowed-error' },
  'interrupted-resize': { kind: 'fault-dependent' },
  'deleted-child': { kind: 'history-dependent' },
  'leftover-child': { kind: 'history-dependent' },
  'tug-of-war': { kind: 'hot-loop' },
  'hasty-cleanup': { kind: 'destructive' },
  'blind-patch': { kind: 'lost-update' },
  'remembered-child': { kind: 'unreverted-drift' },
  'shared-table': { kind: 'collision' },
  'forgotten-timer': { kind: 'missed-reconcile', cause: 'no-requeue' },
};

async function run(name: string, version: string) {
  const module = await loadReconciler(`${join(folder, name)}.ts@${version}`, { allowPaths: true });
  return replay(await readHistory([`${join(folder, name)}.yaml`]), module, { seed: 1 }, { threads: 1 });
}

test('every example is tested', () => {
  const modules = readdirSync(folder).filter((file) => file.endsWith('.ts'));

  expect(modules.map((file) => file.slice(0, -3)).sort()).toEqual(Object.keys(EXAMPLES).sort());
});

describe.each(Object.entries(EXAMPLES))('%s', (name, expected) => {
  test(`the faulty version is caught as ${Object.values(expected).join('/')}`, async () => {
    const { divergences } = await run(name, 'faulty');

    expect(divergences).toContainEqual(expect.objectContaining({ ...expected, severity: 'error' }));
  });

  test('the fixed version is clean', async () => {
    expect(await run(name, 'fixed')).toMatchObject({ verdict: 'clean', divergences: [], warnings: [] });
  });
});
