import { diffMarkdown } from '#diff-text';
import { diffOf, historyOfText, type DiffQuery } from '#events';
import { relist } from '../support/cli.js';
import {
  at,
  audit,
  bodiless,
  by,
  historyOf,
  jsonLines,
  kubernetesEvent,
  list,
  stored,
  uid,
  watch,
} from './builders.js';

const map = (name: string, version: number, data = {}, metadata = {}) => stored(name, version, { data, metadata });
const log = [
  ...['edited', 'reverted', 'dropped', 'remade', 'blind'].map((name, index) =>
    audit(index, 'create', map(name, 1, { a: '1' })),
  ),
  audit(60, 'update', map('edited', 2, { a: '2' }), by('ann')),
  audit(61, 'update', map('edited', 3, { a: '2', b: '`x`' }), by('bob')),
  audit(62, 'update', map('reverted', 2, { a: '2' })),
  audit(63, 'update', map('reverted', 3, { a: '1' })),
  bodiless(64, 'delete', map('dropped', 0)),
  bodiless(65, 'delete', map('remade', 0)),
  audit(66, 'create', map('remade', 4, { a: '1' }, { uid: uid('again') })),
  bodiless(67, 'update', map('blind', 0)),
  audit(68, 'create', map('brief', 5)),
  bodiless(69, 'delete', map('brief', 0)),
  audit(70, 'update', map('first-seen', 6)),
  bodiless(71, 'update', map('refused', 0), { responseStatus: { code: 403 } }),
  audit(120, 'create', map('new', 7)),
];
const input = jsonLines(log);

async function changesOf(query: DiffQuery) {
  const { items } = await diffOf(await historyOf(log), query);
  return items.map(({ change, ref, incomplete }) => `${change} ${ref.name}${incomplete ? '?' : ''}`);
}

describe('a diff', () => {
  test.each<[DiffQuery, string[]]>([
    [
      { from: at(30) },
      ['changed blind?', 'deleted dropped', 'changed edited', 'changed first-seen?', 'created new', 'recreated remade'],
    ],
    [{ from: at(61), to: at(63), all: true }, ['reverted reverted']],
    [{ from: at(67), to: at(69), all: true }, ['transient brief']],
    [{ from: '0', to: '3' }, ['created edited', 'created reverted']],
    [{ from: at(30), actor: 'ann' }, ['changed edited']],
    [{ from: at(500) }, []],
  ])('%j lists %j', async (query, expected) => {
    expect(await changesOf(query)).toEqual(expected);
  });

  test('gives each field the last who changed it', async () => {
    const { items } = await diffOf(await historyOf(log), { from: at(30), name: 'edited' });
    expect(items[0]).toMatchObject({ actors: ['ann', 'bob'], writes: 2 });
    expect(items[0]!.changes).toEqual([
      { path: 'data.a', before: '1', after: '2', actor: 'ann', sequence: 7, time: at(60) },
      { path: 'data.b', after: '`x`', actor: 'bob', sequence: 8, time: at(61) },
    ]);
  });

  test('blames nobody for a field that a write without a body may have changed', async () => {
    const writes = [audit(1, 'create', map('a', 1)), bodiless(2, 'patch', map('a', 0), by('ann'))];
    const { items } = await diffOf(
      await historyOf([...writes, audit(3, 'update', map('a', 3, { a: '1' }), by('bob'))]),
      { from: '1' },
    );
    expect(items[0]!.changes).toEqual([{ path: 'data.a', after: '1' }]);
  });

  test('keeps text from the log inside code in Markdown', async () => {
    const markdown = diffMarkdown(await diffOf(await historyOf(log), { from: at(30), name: 'edited' }), []);
    expect(markdown).toContain('- **changed** `ConfigMap shop/edited` by `ann`, `bob` (2 writes');
    expect(markdown).toContain('  - `data.b`: `(absent)` → `` "`x`" `` (by `bob`, event 8)');
  });

  test('refuses moments in the wrong order', async () => {
    await expect(changesOf({ from: at(40), to: at(30) })).rejects.toThrow(/is after the end/);
  });

  test('is printed as text or JSON', async () => {
    const diff = (...args: string[]) => relist(['diff', '-', '--from', at(30), '--name', 'edited', ...args], { input });
    expect((await diff()).stdout).toMatch(
      /: 1 changed\.\n\nchanged ConfigMap shop\/edited by ann, bob .*\n {4}data.a: "1" -> "2" \(by ann/,
    );
    expect(JSON.parse((await diff('--json')).stdout)).toMatchObject({
      from: { sequence: 6 },
      items: [{ change: 'changed' }],
    });
  });
});

describe('a window', () => {
  test('narrows the summary', async () => {
    const history = await historyOf(log);
    const summary = await history.summary(history.windowOf({ from: at(60), to: at(61) }));
    expect(summary).toMatchObject({ events: 2, objects: 6, from: at(60), to: at(61), records: log.length });
    expect(summary.actors).toEqual({ ann: 1, bob: 1 });
  });

  test('has the deletions that were stuck at its end, whenever they began', async () => {
    const dying = map('a', 2, {}, { finalizers: ['example.com/hold'], deletionTimestamp: at(0) });
    const history = await historyOf([
      audit(0, 'delete', dying),
      audit(3600, 'patch', map('a', 2, {}, { deletionTimestamp: at(0) })),
    ]);
    const findingsTo = async (seconds: number) =>
      (await history.summary(history.windowOf({ from: at(30), to: at(seconds) }))).findings;
    expect([await findingsTo(60), await findingsTo(900), await findingsTo(3600)]).toMatchObject([
      [],
      [{ kind: 'stuck-deletion' }],
      [],
    ]);
  });
});

describe('Kubernetes Events', () => {
  const edited = map('edited', 1);
  const modern = stored('modern', 1, {
    apiVersion: 'events.k8s.io/v1',
    kind: 'Event',
    regarding: { kind: 'Node', name: 'n1' },
    reason: 'Rebooted',
    note: 'It is back',
    eventTime: at(5),
    series: { count: 2, lastObservedTime: at(9) },
    reportingController: 'kubelet',
  });

  test('are kept once each, from any source, and move no count but their own', async () => {
    const reported = [
      audit(60, 'patch', kubernetesEvent(edited, 60, 3)),
      watch('ADDED', kubernetesEvent(edited, 1)),
      list(modern),
    ];
    const [history, plain] = [await historyOfText(jsonLines([...log, ...reported])), await historyOfText(input)];
    expect(history.kubernetesEvents()).toMatchObject([
      { ref: { kind: 'Node' }, message: 'It is back', source: 'kubelet', count: 2, firstTime: at(5), time: at(9) },
      { ref: { name: 'edited' }, type: 'Warning', count: 3, time: at(60) },
    ]);
    expect(await history.all()).toEqual(await plain.all());
    expect(await history.summary()).toEqual({
      ...(await plain.summary()),
      records: log.length + 3,
      skipped: { 'event-or-lease': 3 },
    });
  });

  test('do not quote a Secret', async () => {
    const event = { ...kubernetesEvent(edited, 1), message: 'cannot apply {"kind":"Secret","data":{"a":"aHVzaA=="}}' };
    expect((await historyOfText(jsonLines([...log, event]))).kubernetesEvents()[0]!.message).toMatch(
      /^cannot apply \(the rest/,
    );
  });

  test("stand among their object's changes in inspect, within the window", async () => {
    const events = list(kubernetesEvent(edited, 60, 3), modern);
    const inspect = (...args: string[]) =>
      relist(['inspect', '-', '--object', 'cm/shop/edited', ...args], { input: input + jsonLines([events]) });
    const lines = (await inspect('--from', at(30))).stdout.split('\n').filter((line) => /^\S/.test(line));
    expect(lines).toEqual([
      expect.stringMatching(/^#7 /),
      `Event  ${at(60)}  Warning Stale for ConfigMap shop/edited from mirror, 3 times since ${at(1)}`,
      expect.stringMatching(/^#8 /),
    ]);
    expect(JSON.parse((await inspect('--to', '7', '--json')).stdout)).toMatchObject({
      items: [{}, {}],
      kubernetesEvents: [{ count: 3 }],
    });
  });
});

test('relist --version prints the version', async () => {
  expect(await relist(['--version'])).toMatchObject({ code: 0, stdout: expect.stringMatching(/^\d+\.\d+\.\d+\n$/) });
});
