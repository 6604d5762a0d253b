import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { historyOfText, readHistory } from '#events';
import { compare, loadReconciler } from '#replay';
import { exampleLog, scratchFolder } from '../support/cli.js';
import { logOf, widget } from '../support/story.js';

const load = (name: string, versions: string[]) =>
  Promise.all(versions.map((version) => loadReconciler(`${name}@${version}`, { allowPaths: true })));

test('the second version traded one miss for another, and the third fixed it', async () => {
  const modules = await load('tailscale-ingress', ['no-backend-watch', 'early-return', 'fixed']);
  const comparison = await compare(await readHistory([exampleLog('ingress-foreign-class.audit.jsonl')]), modules, {
    trials: 10,
  });
  const [[notMapped], [earlyReturn]] = comparison.versions.map(({ divergences }) => divergences);
  expect(comparison).toMatchObject({
    introduced: [{ id: earlyReturn.id, version: 'early-return' }],
    fixed: [
      { id: notMapped.id, version: 'early-return' },
      { id: earlyReturn.id, version: 'fixed' },
    ],
    regressed: false,
  });
});

test('the final objects show the sidecar’s ports leaving three Services', async () => {
  const modules = await load('flagger-services', ['linkerd-leak', 'fixed']);
  const { changes } = await compare(await readHistory([exampleLog('flagger-linkerd.audit.jsonl')]), modules, {
    trials: 1,
  });
  expect(changes.map(({ object, expected, actual }) => [object.name, expected.port, actual]).sort()).toEqual(
    ['podinfo', 'podinfo-canary', 'podinfo-primary'].flatMap((name) => [
      [name, 4143, null],
      [name, 4191, null],
    ]),
  );
});

describe('an upgrade between versions that are each clean alone', () => {
  const path = join(scratchFolder(), 'versions.mjs');
  writeFileSync(
    path,
    `const version = (version, labels, image) => ({ name: 'w', version, for: { apiVersion: 'example.com/v1', kind: 'Widget' },
      reconcile: async (key, { client }) => void (await client.apply({ apiVersion: 'apps/v1', kind: 'Deployment', metadata: key,
        spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers: [{ name: 'app', image }] } } } }, { fieldManager: 'w' })) });
    export default [version('v1', { app: 'a' }, 'app:1'), version('selector', { name: 'a' }, 'app:1'), version('image', { app: 'a' }, 'app:2')];`,
  );
  const upgradeTo = async (version: string) =>
    compare(await historyOfText(logOf([widget('a')]), 'log'), await load(path, ['v1', version]), {
      trials: 5,
      upgrade: true,
    });

  test('is refused if it changes a selector', async () => {
    const comparison = await upgradeTo('selector');
    expect(comparison).toMatchObject({ versions: [{ verdict: 'clean' }, { verdict: 'clean' }], regressed: true });
    expect(comparison.upgrades[0].refused).toMatchObject([
      { object: { kind: 'Deployment' }, message: expect.stringContaining('field is immutable') },
    ]);
  });

  test('restarts the Pods, both ways, if it changes the template', async () => {
    const step = { refused: [], deleted: [], restarted: [{ kind: 'Deployment', name: 'a' }] };
    expect(await upgradeTo('image')).toMatchObject({
      regressed: false,
      upgrades: [
        { to: 'image', ...step },
        { to: 'v1', ...step },
      ],
    });
  });
});
