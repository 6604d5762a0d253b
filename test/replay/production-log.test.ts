import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { historyOfText, readHistory } from '#events';
import { parseReproduction, replay, reproduce } from '#replay';
import versions from '../../dist/libs/reconcilers/tailscale-ingress/index.js';
import { exampleLog, root, scratchFolder } from '../support/cli.js';
import { copySource, outline, source, tell, widget } from '../support/story.js';

const [earlyReturn, fixed] = ['early-return', 'fixed'].map((name) => versions.find(({ version }) => version === name));
const audit = exampleLog('ingress-foreign-class.audit.jsonl');
const snapshot = exampleLog('ingress-foreign-class.snapshot.yaml');
const lines = readFileSync(audit, 'utf8').trimEnd().split('\n');
const timeOfLine = (line: number) => JSON.parse(lines[line - 1]).stageTimestamp;
const THE_MISS = ['error missed-reconcile/early-return ingress-tailscale-1,ingress-tailscale-2'];
const few = { trials: 20 };

const folder = scratchFolder();
const write = (name: string, text: string) => (writeFileSync(join(folder, name), text), join(folder, name));
const tail = write('tail.jsonl', lines.slice(335).join('\n'));
const bareSnapshot = write(
  'bare.yaml',
  readFileSync(snapshot, 'utf8').replace(/^( +)managedFields:\n(\1[- ] .*\n)+/gm, ''),
);

describe.each([
  [
    'the two watch streams',
    ['ingresses', 'services'].map((kind) => exampleLog(`ingress-foreign-class.${kind}.watch.json`)),
    {},
  ],
  ['the snapshot with what-if', [snapshot], { whatIf: true }],
  ['the end of the audit log and the snapshot', [tail, snapshot], {}],
  ['the same without managedFields', [tail, bareSnapshot], {}],
  ['a window of the audit log', [audit], { from: timeOfLine(336) }],
  ['one namespace of the audit log', [audit], { namespace: ['shop'] }],
])('%s', (_, files, options) => {
  test('shows the early return', async () => {
    const report = await replay(await readHistory(files), earlyReturn, { ...few, ...options });
    expect(outline(report)).toEqual(THE_MISS);
    expect(report.divergences[0]).toMatchObject({
      id: '662739656d01',
      blockers: [{ name: 'ingress-nginx' }],
      whatIf: 'whatIf' in options,
    });
  });

  test('is clean under the fix', async () => {
    expect(await replay(await readHistory(files), fixed, { ...few, ...options })).toMatchObject({
      verdict: 'clean',
      divergences: [],
    });
  });
});

test('a window that ends before the Service is back is clean', async () => {
  expect((await replay(await readHistory([audit]), earlyReturn, { ...few, to: timeOfLine(341) })).verdict).toBe(
    'clean',
  );
});

test('the recorded operator’s writes are dropped, and fidelity tells which version ran', async () => {
  const history = await readHistory([audit], { keepSecrets: true });
  const [faithful, other] = [
    await replay(history, earlyReturn, { trials: 1 }),
    await replay(history, fixed, { trials: 1 }),
  ];
  expect(faithful).toMatchObject({ events: { skipped: { 'own-write': 8 } }, fidelity: { matched: 8, differing: [] } });
  expect(other.fidelity).toMatchObject({ matched: 6, differing: [{ kind: 'Secret' }, { kind: 'Secret' }] });
});

test('drift names the Secrets that hold the dead address, and says so when hashes hide them', async () => {
  const report = await replay(await readHistory([audit], { keepSecrets: true }), fixed, { trials: 1, drift: true });
  expect(report.divergences).toMatchObject([{ kind: 'recorded-drift' }]);
  expect(report.divergences[0].changes.map(({ object }) => object.name)).toEqual([
    'ts-ingress-tailscale-1-9nb5t-0',
    'ts-ingress-tailscale-2-tkkqz-0',
  ]);
  const hashed = await replay(await readHistory([audit]), fixed, { trials: 1, drift: true });
  expect(hashed).toMatchObject({
    verdict: 'inconclusive',
    divergences: [],
    warnings: [expect.stringContaining('--keep-secrets')],
  });
});

test('an actor that the module does not name is pointed out', async () => {
  const report = await replay(await readHistory([audit]), { ...fixed, actor: undefined }, { trials: 1 });
  expect(report.warnings).toContainEqual(expect.stringContaining('--actor system:serviceaccount:tailscale:operator'));
});

describe('a replay that could not judge is inconclusive:', () => {
  test('the log lacks the bodies of a kind that is read', async () => {
    const blind = lines
      .map((line) => JSON.parse(line))
      .map((event) =>
        event.objectRef?.resource === 'services'
          ? { ...event, level: 'Metadata', requestObject: undefined, responseObject: undefined }
          : event,
      );
    const report = await replay(
      await historyOfText(blind.map((event) => JSON.stringify(event)).join('\n'), 'blind.jsonl'),
      fixed,
      few,
    );
    expect(report).toMatchObject({
      verdict: 'inconclusive',
      warnings: expect.arrayContaining([expect.stringContaining('reads Service')]),
    });
  });

  test('no reconcile ran', async () => {
    expect((await tell([source('db', 'x')], { reconcile: copySource })).verdict).toBe('inconclusive');
  });
});

test('a kind that only a failure makes the reconciler read is replayed too', async () => {
  const seen = new Set();
  const reconcile = (key, ctx) =>
    ctx.live.get(widget('a'), key).then(
      () => {},
      async () =>
        void seen.add((await ctx.client.get(source('db', ''), { namespace: 'shop', name: 'db' }))?.spec.value),
    );
  await tell([source('db', 'x'), widget('a')], { reconcile });
  expect(seen).toContain('x');
});

describe('a reproduction', () => {
  test('is small, fails under the faulty version and passes under the fix', async () => {
    const [{ id, reproduction }] = (await replay(await readHistory([audit]), earlyReturn, few)).divergences;
    const stored = parseReproduction(JSON.stringify(reproduction));
    expect(stored.events.length).toBeLessThanOrEqual(4);
    expect((await reproduce(stored, earlyReturn)).divergences).toMatchObject([{ id }]);
    expect((await reproduce(stored, fixed)).verdict).toBe('clean');
  });

  test('of format version 1 still opens and fails', async () => {
    const stored = parseReproduction(readFileSync(join(root, 'test/fixtures/reproduction-v1.json'), 'utf8'));
    expect((await reproduce(stored, earlyReturn)).divergences).toMatchObject([{ id: stored.id }]);
  });

  test.each([
    ['{', /one JSON document/],
    ['[]', /not a reproduction/],
    ['{"format":"relist-reproduction","formatVersion":2}', /newer Relist/],
    ['{"format":"relist-reproduction","formatVersion":1}', /Damaged reproduction: id/],
  ])('%s is refused', (text, message) => {
    expect(() => parseReproduction(text)).toThrow(message);
  });
});
