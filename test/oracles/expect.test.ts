import { parseExpectations, reproduce } from '#replay';
import { formatReport } from '#reporting';
import { ConfigMap, ifPresent, keepChild, outline, tell, Widget, widget } from '../support/story.js';

const events = ['a', 'b'].flatMap((name) => ['1', '2'].map((size) => widget(name, { size })));
const reconcile = ifPresent((object, ctx) => keepChild(object, ctx, (old) => ({ size: old.size ?? object.spec.size })));
const entry = { kind: 'history-dependent', reason: 'Set once.' };
const run = (more: object) => tell(events, { reconcile, expect: [{ ...entry, ...more }] }, { trials: 5 });

test.each([
  [{}, []],
  [{ for: ConfigMap, path: 'data' }, []],
  [{ when: 'object.metadata.name == "a"' }, ['error history-dependent/history b']],
  [{ path: 'data.si' }, ['error history-dependent/history a,b']],
  [{ for: Widget }, ['error history-dependent/history a,b']],
  [{ kind: 'fault-dependent' }, ['error history-dependent/history a,b']],
])('the entry %j leaves %j', async (more, expected) => {
  const report = await run(more);
  const covered = 2 - (report.divergences[0]?.subjects.length ?? 0);

  expect(outline(report)).toEqual(expected);
  expect(report.accepted).toEqual(
    covered ? [{ ...entry, object: 'ConfigMap', path: more.path ?? 'data.size', count: covered }] : [],
  );
  expect(report.warnings.some((warning) => warning.includes('matched nothing'))).toBe(covered === 0);
});

test('the entry that a finding prints accepts it, and goes into a reproduction of what is left', async () => {
  const printed = /add to `expect`: (.*)/.exec(formatReport(await tell(events, { reconcile }, { trials: 5 })))[1];
  const [pasted] = parseExpectations(`- ${printed}`);
  expect((await tell(events, { reconcile }, { expect: [pasted] })).verdict).toBe('clean');

  const some = [{ ...pasted, when: 'object.metadata.name == "a"' }];
  const [{ reproduction }] = (await tell(events, { reconcile }, { expect: some })).divergences;
  expect(reproduction.expect).toEqual(some);
  expect(outline(await reproduce(reproduction, { name: 'widgets', for: Widget, reconcile }))).toEqual([
    'error history-dependent/history b',
  ]);
});

test('an entry covers any kind of finding', async () => {
  const failing = () => Promise.reject(new Error('no licence'));
  const report = await tell(
    [widget('a')],
    { reconcile: failing },
    { expect: [{ kind: 'failing', for: Widget, reason: 'Unlicensed.' }] },
  );

  expect([report.divergences, report.accepted]).toMatchObject([[], [{ kind: 'failing', count: 1 }]]);
});

test.each([
  [{ reason: ' ' }, /reason/],
  [{ kind: 'history' }, /kind.*history-dependent/],
  [{ when: 'object.(' }, /when.*not valid CEL/],
  [{ paht: 'data' }, /paht/],
])('the entry %j is refused', async (more, message) => {
  await expect(run(more)).rejects.toThrow(message);
});
