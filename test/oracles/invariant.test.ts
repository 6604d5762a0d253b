import { parseInvariants } from '#replay';
import { ConfigMap, ifPresent, keepChild, outline, tell, Widget, widget } from '../support/story.js';

const reconcile = ifPresent((object, ctx) => keepChild(object, ctx, { port: `${object.spec.port}` }));
const events = [widget('a', { port: 80 }), widget('b', { port: 4191 })];
const cel = (expression, type = Widget) => ({ invariants: [{ name: 'rule', for: type, expression }] });

test('a module’s rule names its violators', async () => {
  const invariants = [
    { name: 'no-admin-port', for: ConfigMap, check: ({ data }) => (data.port === '4191' ? 'exposes 4191' : undefined) },
  ];
  expect(outline(await tell(events, { reconcile, invariants }))).toEqual(['error invariant/no-admin-port b']);
});

test('a violation that comes on a timer is put down to the event that it is about', async () => {
  const later = ifPresent(async (object, ctx) => {
    const waitMs = Date.parse(object.metadata.creationTimestamp!) + 120_000 - ctx.now().getTime();
    return waitMs > 0 ? { requeueAfterMs: waitMs } : keepChild(object, ctx, { port: `${object.spec.port}` });
  });
  const options = { ...cel('object.data.port != "4191"', ConfigMap), trials: 1 };
  const { divergences } = await tell(events.toReversed(), { reconcile: later }, options);
  expect(divergences.map(({ trigger }) => trigger?.object.name)).toEqual(['b']);
});

test.each([
  ['object.spec.port != 4191', ['error invariant/rule b']],
  ['object.spec.port + 1 > 80 && input.spec.port == object.spec.port', []],
  ['cluster.list("v1", "ConfigMap", "shop").size() < 2', ['error invariant/rule a,b']],
  ['cluster.get("v1", "ConfigMap", "shop", object.metadata.name).data.port == string(object.spec.port)', []],
  ['cluster.get("v1", "ConfigMap", "shop", "absent") == null && !has(object.status)', []],
])('%s gives %j under every fault', async (expression, expected) => {
  const report = await tell(events, { reconcile }, cel(expression));
  expect([outline(report), report.warnings]).toEqual([expected, []]);
});

describe('a state that the reconciler passes through', () => {
  const inTwoWrites = ifPresent(async (object, ctx) => {
    await keepChild(object, ctx, {});
    await keepChild(object, ctx, { port: `${object.spec.port}` });
  });
  const file = (always) =>
    `- { name: rule, for: { apiVersion: v1, kind: ConfigMap }, expression: has(object.data), always: ${always} }`;

  test.each([
    [false, []],
    [true, ['error invariant/rule a,b']],
  ])('with always: %s gives %j', async (always, expected) => {
    const report = await tell(
      events,
      { reconcile: inTwoWrites },
      { invariants: parseInvariants(file(always)), perturb: [] },
    );

    expect([outline(report), report.coverage.invariants]).toEqual([expected, { rule: 2 }]);
    for (const { reproduction } of report.divergences) expect(reproduction.invariants).toMatchObject([{ always }]);
  });

  test('is not there if it writes once', async () => {
    expect(outline(await tell(events, { reconcile }, { invariants: parseInvariants(file(true)) }))).toEqual([]);
  });
});

test('what only the reconciler wrote has no input', async () => {
  expect((await tell(events, { reconcile }, cel('input == null', ConfigMap))).verdict).toBe('clean');
});

test('a rule that cannot be evaluated makes the replay inconclusive', async () => {
  const report = await tell(events, { reconcile }, cel('object.status.ready'));
  expect(report).toMatchObject({ verdict: 'inconclusive', warnings: [expect.stringContaining('has()')] });
});

test.each([
  ['', /no invariants/],
  ['- name: [', /not valid YAML/],
  ['- { name: a, expression: "true" }', /\[0\]\.for/],
  ['- { name: a, for: { apiVersion: v1, kind: Pod }, expression: "1 +" }', /not valid CEL/],
  ['- { name: a, for: { apiVersion: v1, kind: Pod }, expression: "true", always: 1 }', /\[0\]\.always/],
])('the file %j is refused', (text, message) => {
  expect(() => parseInvariants(text)).toThrow(message);
});
