import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { check, reproduceCheck, type CheckOptions } from '#check';
import { readHistory } from '#events';
import { parseReproduction, type Report } from '#replay';
import { at, audit, bodiless, historyOf, list, manifest, stored, watch } from '../events/builders.js';
import { exampleLog, relist, scratchFolder } from '../support/cli.js';
import { outline, tell, widget, Widget } from '../support/story.js';
import { edit, fight, heldDeletion, loop, NO_DEBUG, refused, tick, times } from './logs.js';

const checked = async (records: object[], options?: CheckOptions) => check(await historyOf(records), options);
const story = (report: Report) => [report.verdict, ...outline(report)];
const mode = (seconds: number, value: string, name = 'web') => edit(seconds, { mode: value }, { name });
const invariants = [NO_DEBUG];

const HAS_SOURCE = {
  ...NO_DEBUG,
  name: 'has-source',
  expression: "cluster.get('v1', 'ServiceAccount', 'shop', 'reader') != null",
};
const account = stored('reader', 9000, { kind: 'ServiceAccount' });
const terminatingPod = stored('web', 2, {
  kind: 'Pod',
  metadata: { deletionTimestamp: at(30), deletionGracePeriodSeconds: 30 },
  spec: { nodeName: 'node-1' },
});

test.each<[string, object[], string, CheckOptions?]>([
  ['a loop', loop(0, 300), 'hot-loop/self-triggering web'],
  ['a counter', times(70, (i) => edit(i / 10, { count: `${i}` })), 'hot-loop/self-triggering web'],
  [
    'a loop without bodies',
    times(70, (i) => bodiless(i / 10, 'update', stored('web', 1))),
    'hot-loop/self-triggering web',
  ],
  ['a slow fight', fight(0, 12, 60), 'hot-loop/fighting web'],
  ['refusals', times(9, (i) => refused(i)), 'rejected-write/403 web'],
  ['refusals of generated names', times(3, (i) => refused(i, 'no', 'create', '')), 'rejected-write/403 '],
  ['a finalizer', [heldDeletion(0), tick(900)], 'stuck-deletion/finalizer old'],
  ['a dead node', [audit(0, 'delete', terminatingPod), tick(900)], 'stuck-deletion/grace-period web'],
  ['a rule', [mode(0, 'on'), mode(1, 'debug'), mode(600, 'on')], 'invariant/no-debug web', { invariants }],
  ['a rule in manifests', [manifest('web', { data: { mode: 'debug' } })], 'invariant/no-debug web', { invariants }],
  [
    'a rule that reads another kind',
    [audit(0, 'create', account), mode(1, 'on'), audit(10, 'delete', account), tick(600)],
    'invariant/has-source web',
    { invariants: [HAS_SOURCE] },
  ],
])('%s is a divergence, and its reproduction shows it again', async (_name, records, expected, options = {}) => {
  const report = await checked(records, options);
  expect(story(report)).toEqual(['diverged', `error ${expected}`]);

  const { id, reproduction, minimal } = report.divergences[0]!;
  const again = await reproduceCheck(parseReproduction(JSON.stringify(reproduction)));
  expect(again.divergences).toMatchObject([{ id, severity: 'error' }]);
  expect(minimal).toBe(true);
  expect(reproduction.events.length).toBeLessThanOrEqual(50);
});

test("an id names the writer and the kind, whatever the object, the time or a passer-by's edit", async () => {
  const idsOf = async (records: object[]) => (await checked(records)).divergences.map(({ id }) => id);
  const [id] = await idsOf(loop(0, 20));
  const passerBy = edit(502.05, { mode: '1' }, { name: 'db', actor: 'someone' });

  expect(await idsOf([...loop(500, 21, { name: 'db' }), passerBy])).toEqual([id]);
  expect(await idsOf([...loop(0, 20), ...loop(5, 20, { name: 'db', actor: 'other' })])).toEqual([
    id,
    expect.any(String),
  ]);
  expect(await idsOf([...times(3, (i) => refused(i)), ...times(3, (i) => refused(i + 3, 'denied'))])).toHaveLength(2);
});

test('loops of one writer on different fields are parts of one divergence', async () => {
  const other = times(20, (i) => edit(5 + i / 10, { size: `${i % 2}` }, { name: 'db' }));
  const { divergences } = await checked([...loop(0, 30), ...other, tick(60)]);

  expect(divergences).toMatchObject([{ parts: [{ path: 'data.mode' }, { path: 'data.size' }] }]);
  expect(divergences[0]!.occurrences[0]!.staleUntil).toBe('2025-03-01T03:00:02.900Z');
});

describe('a rule', () => {
  test.each<[string, object[], string[], CheckOptions?]>([
    ['false for a moment', [mode(0, 'debug'), mode(5, 'on'), tick(600)], ['clean']],
    [
      'false for a moment, with no grace',
      [mode(0, 'debug'), mode(5, 'on')],
      ['diverged', 'error'],
      { graceSeconds: 0 },
    ],
    [
      'false for a moment, where it must always hold',
      [mode(0, 'debug'), mode(5, 'on')],
      ['diverged', 'error'],
      { invariants: invariants.map((rule) => ({ ...rule, always: true })) },
    ],
    ['false until the object goes', [mode(0, 'debug'), audit(5, 'delete', stored('web', 9)), tick(600)], ['clean']],
    ['false for many moments', times(40, (i) => mode(i * 30, i % 2 ? 'on' : 'debug')), ['clean']],
    ['false at the end', [mode(0, 'on'), mode(5, 'debug')], ['diverged', 'error']],
    [
      'false at the end, as it was before in passing',
      [mode(0, 'debug'), mode(9, 'on'), mode(99, 'debug'), tick(103)],
      ['clean', 'warning'],
    ],
    [
      'false at the end of a log that grows',
      [mode(0, 'on'), mode(5, 'debug')],
      ['clean', 'warning'],
      { newRecords: 2 },
    ],
    ['false since before what is new', [mode(0, 'debug'), tick(9000)], ['diverged', 'error'], { newRecords: 0 }],
    [
      'false through a quiet time, in a log that grows',
      [mode(0, 'debug'), tick(90)],
      ['diverged', 'error'],
      { newRecords: 1 },
    ],
    ['mended before what is new', [mode(0, 'debug'), mode(600, 'on'), mode(700, 'off')], ['clean'], { newRecords: 1 }],
    ['mended just after the window', [mode(0, 'on'), mode(90, 'debug'), mode(110, 'on')], ['clean'], { to: at(100) }],
    [
      'false since before the window',
      [mode(0, 'debug'), mode(9000, 'on', 'db')],
      ['diverged', 'error'],
      { from: at(8000) },
    ],
    [
      'false in another namespace',
      [mode(0, 'debug'), audit(1, 'create', stored('a', 5, { metadata: { namespace: 'b' }, data: { mode: '' } }))],
      ['clean'],
      { namespace: ['b'] },
    ],
    [
      'false earlier in a log without times',
      ['debug', 'on'].map((value) => manifest('web', { data: { mode: value } })),
      ['clean'],
    ],
    ['that fails for a moment', [edit(0, {}), mode(2, 'on'), tick(600)], ['clean']],
    ['that keeps failing', [edit(0, {}), tick(600)], ['inconclusive']],
    [
      'false until a write without a body',
      [mode(0, 'debug'), bodiless(5, 'patch', stored('web', 9)), tick(600)],
      ['inconclusive'],
    ],
  ])('%s', async (_name, records, expected, options = {}) => {
    const { verdict, divergences } = await checked(records, { invariants, ...options });

    expect([verdict, ...divergences.map(({ severity }) => severity)]).toEqual(expected);
  });

  test('is not broken by the absence of what an audit log would not show', async () => {
    const options = { invariants: [HAS_SOURCE] };
    const records = [mode(0, 'on'), tick(600)];
    const fromAudit = await checked(records, options);
    const withSnapshot = await check(
      await historyOf(records, [list(stored('other', 1, { kind: 'ServiceAccount' }))]),
      options,
    );

    expect(story(fromAudit)).toEqual(['inconclusive', 'warning invariant/has-source web']);
    expect(fromAudit.inconclusive).toEqual([expect.stringContaining('ServiceAccount/shop/reader')]);
    expect(withSnapshot.verdict).toBe('diverged');
  });

  test('that lists many objects has a short reproduction', async () => {
    const expression =
      "object.metadata.name != 'c0' || cluster.list('v1', 'ConfigMap', 'shop').all(c, c.data.mode != 'debug')";
    const objects = times(300, (i) => stored(`c${i}`, i + 1, { data: { mode: i === 217 ? 'debug' : 'on' } }));
    const { reproduction } = (await checked([list(...objects)], { invariants: [{ ...NO_DEBUG, expression }] }))
      .divergences[0]!;

    expect(reproduction.events.length).toBeLessThanOrEqual(51);
    expect((await reproduceCheck(reproduction)).verdict).toBe('diverged');
  });

  test('for a misspelt kind, or with a pattern that Kubernetes refuses, is named in a warning', async () => {
    const rules = (type: typeof Widget) => [
      { ...NO_DEBUG, name: 'shouting', for: { ...type, kind: type.kind.toUpperCase() } },
      { name: 'lookahead', for: type, expression: "object.metadata.name.matches('^(?!x)')" },
    ];
    const ofCheck = await checked([mode(0, 'on')], { invariants: rules(NO_DEBUG.for) });
    const ofReplay = await tell([widget('a')], { reconcile: async () => {} }, { invariants: rules(Widget), trials: 1 });

    for (const { warnings } of [ofCheck, ofReplay]) {
      expect(warnings).toContainEqual(expect.stringMatching(/shouting was checked on no object/));
      expect(warnings).toContainEqual(expect.stringMatching(/"lookahead".*RE2/));
    }
    expect(ofCheck.warnings[0]).toContain('The log has ConfigMap, but no CONFIGMAP');
    expect(ofCheck.coverage!.invariants).toEqual({ shouting: 0, lookahead: 1 });
  });
});

test.each<[string, object[], number, boolean]>([
  ['a loop that is new', [...loop(0, 20), tick(600)], 20, true],
  ['a loop that goes on with a few writes', loop(0, 22), 2, true],
  ['a loop with nothing new at all', loop(0, 20), 0, true],
  ['a loop that has stopped', [...loop(0, 20), tick(10)], 0, false],
  ['a slow fight between two rounds', [...fight(0, 10, 120), tick(1200)], 0, true],
  ['a slow fight that has stopped', [...fight(0, 10, 120), tick(1800)], 0, false],
  ['an edit after a quick fight', [...fight(0, 40, 0.1), edit(100, { replicas: '5' })], 1, false],
  ['refusals that back off', [...times(9, (i) => refused(2 ** i)), tick(500)], 0, true],
  ['refusals that have stopped', [...times(9, (i) => refused(2 ** i)), tick(900)], 0, false],
  ['a deletion that is still stuck', [heldDeletion(0), tick(90_000)], 0, true],
])('in a log that grows, %s', async (_name, records, newRecords, isReported) => {
  expect((await checked(records, { newRecords })).verdict).toBe(isReported ? 'diverged' : 'clean');
});

test.each<[string, object[], CheckOptions, RegExp]>([
  ['a window after the end', loop(0, 20), { from: at(900) }, /Nothing happened in the window/],
  ['a namespace that the log lacks', loop(0, 20), { namespace: ['shpo'] }, /those namespaces/],
  ['only reads', [bodiless(0, 'list', stored('', 1))], {}, /no events/],
  ['manifests and no rule', [manifest('web')], {}, /No trouble could show/],
])('%s is inconclusive', async (_name, records, options, cause) => {
  expect(await checked(records, options)).toMatchObject({
    verdict: 'inconclusive',
    inconclusive: [expect.stringMatching(cause)],
  });
});

test('a clean verdict says what could not show', async () => {
  const report = await checked([watch('ADDED', stored('web', 1)), watch('MODIFIED', stored('web', 2, { data: {} }))]);

  expect(report).toMatchObject({ verdict: 'clean', notChecked: [{ check: 'rejected-write' }] });
  expect(report.coverage!.log!.sought).toEqual(['hot-loop', 'stuck-deletion']);
});

test('of the example logs, only the one with refused writes diverges', async () => {
  const diverged: string[] = [];
  for (const name of readdirSync(exampleLog(''))) {
    if ((await check(await readHistory([exampleLog(name)]))).verdict === 'diverged') diverged.push(name);
  }
  expect(diverged).toEqual(['egress-port-names.audit.jsonl']);
});

test('the command writes JUnit, Markdown and a reproduction that `reproduce` runs', async () => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'rules.yaml'), JSON.stringify([NO_DEBUG]));
  const input = [...loop(0, 20), mode(9, 'debug', 'db')].map((record) => JSON.stringify(record)).join('\n');
  const flags = '--invariants rules.yaml --junit out.xml --markdown out.md --out found'.split(' ');

  const { code, stdout } = await relist(['check', '-', ...flags], { cwd, input });

  expect(code).toBe(1);
  expect(stdout).toContain('diverged: the log has 2 errors');
  expect(stdout).not.toMatch(/trial|seed|baseline|\(none\)/);
  expect(readFileSync(join(cwd, 'out.xml'), 'utf8')).toContain('failures="2"');
  const commands = readFileSync(join(cwd, 'out.md'), 'utf8').match(/(?<=^relist )reproduce .*$/gm)!;
  const results = await Promise.all(commands.map((command) => relist(command.split(' '), { cwd })));
  expect(results).toMatchObject([{ code: 1 }, { code: 1 }]);
  expect(results.map((result) => result.stdout).join()).toContain('hot-loop');
  rmSync(cwd, { recursive: true });
});
