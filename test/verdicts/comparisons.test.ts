import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { historyOfText } from '#events';
import { compare, loadReconciler } from '#replay';
import { formatComparison } from '#reporting';
import { relist, scratchFolder } from '../support/cli.js';
import { deleted, logOf, source, widget } from '../support/story.js';

const folder = scratchFolder();
const path = join(folder, 'versions.mjs');
writeFileSync(
  path,
  `const [Widget, Source] = ['Widget', 'Source'].map((kind) => ({ apiVersion: 'example.com/v1', kind }));
  const version = (version, body) => ({ name: 'w', version, for: Widget, async reconcile(key, { client }) {
    const widget = await client.get(Widget, key);
    if (widget) await body(widget, (status) => client.updateStatus({ ...widget, status }), client);
  } });
  const copies = async (widget, setStatus, client) => setStatus((await client.get(Source, { namespace: 'shop', name: 'db' })).spec);
  export default [
    version('one-address', (widget, setStatus) => widget.status ?? setStatus({ address: 'a' })),
    version('throws', (widget, setStatus) => (widget.status ? widget.status.addresses.length : setStatus({ addresses: ['a'] }))),
    version('hangs', async (widget, setStatus) => { while (widget.status?.address); if (!widget.status) await setStatus({ addresses: ['a'] }); }),
    version('misses', copies), version('crashes', (widget) => widget.absent.field), version('still-misses', copies),
  ];`,
);
const run = async (events: object[], versions: string[], upgrade = false) =>
  compare(
    await historyOfText(logOf(events), 'log'),
    await Promise.all(versions.map((version) => loadReconciler(`${path}@${version}`, { allowPaths: true }))),
    { trials: 1, upgrade },
    { threads: 1 },
  );

test('a version that throws on what its predecessor left regresses, although each is clean alone', async () => {
  const comparison = await run([widget('a')], ['one-address', 'throws'], true);

  expect(comparison).toMatchObject({
    regressed: true,
    versions: [{ verdict: 'clean' }, { verdict: 'clean' }],
    upgrades: [{ to: 'throws', failures: [{ kind: 'crash' }] }, { failures: [] }],
  });
  expect(formatComparison(comparison)).toMatch(
    /From one-address to throws\n +crash \| .*TypeError.*\(at versions.mjs:9\)/,
  );
});

test('so does one that hangs on it, and the hang is put down to that upgrade', async () => {
  writeFileSync(join(folder, 'log.jsonl'), logOf([widget('a')]));
  const versions = ['one-address', 'hangs'].flatMap((version) => ['--reconciler', `${path}@${version}`]);
  const { code, stdout } = await relist(
    ['compare', join(folder, 'log.jsonl'), ...versions, '--upgrade', '--trials', '1'],
    {
      env: { RELIST_MAX_CALL_MS: '1000' },
    },
  );

  expect(code).toBe(1);
  expect(stdout).toMatch(/From one-address to hangs\n +crash \| The reconcile of Widget shop\/a did not return/);
  expect(stdout).toContain('From hangs to one-address: nothing was rehearsed');
});

test('an upgrade with nothing left to take over says that nothing was rehearsed', async () => {
  const comparison = await run([widget('a'), deleted(widget('a'))], ['one-address', 'throws'], true);

  expect(comparison.upgrades).toMatchObject([{ takenOver: 0 }, { takenOver: 0 }]);
  expect(formatComparison(comparison)).toMatch(
    /nothing was rehearsed, as one-address left nothing[^]*but an upgrade was not rehearsed/,
  );
});

test('a miss behind a crash is unknown in that version, and so neither fixed nor brought back', async () => {
  const comparison = await run(
    [source('db', 'old'), widget('a'), source('db', 'new')],
    ['misses', 'crashes', 'still-misses'],
  );
  const [[miss], [crash]] = comparison.versions.map(({ divergences }) => divergences);

  expect(comparison).toMatchObject({
    presence: [
      { id: miss.id, versions: ['present', 'unknown', 'present'] },
      { id: crash.id, versions: ['absent', 'present', 'absent'] },
    ],
    introduced: [{ id: crash.id, version: 'crashes' }],
    fixed: [{ id: crash.id, version: 'still-misses' }],
  });
  expect(formatComparison(comparison)).toMatch(
    / has \| missed-reconcile[^]*unknown \| missed-reconcile[^]*still has \| missed-reconcile/,
  );
});
