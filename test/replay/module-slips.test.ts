import { ConfigMap, configMap, ifPresent, named, tell, Widget, widget } from '../support/story.js';

const run = (reconciler) => tell([widget('a')], { reconcile: () => {}, ...reconciler }, { perturb: [] });

test.each([
  ['an async filter', { for: { ...Widget, filter: async () => false } }, 'at once, not a promise'],
  [
    'an async check',
    { invariants: [{ name: 'x', for: Widget, check: async () => 'wrong' }] },
    'at once, not a promise',
  ],
  [
    'a selector under another name',
    { reconcile: (_, { client }) => client.list(Widget, { labelSelector: 'a' }) },
    'no option "labelSelector"',
  ],
])('%s is not passed over in silence', async (_, reconciler, message) => {
  expect((await run(reconciler)).divergences).toMatchObject([
    { kind: 'crash', summary: expect.stringContaining(message) },
  ]);
});

test('a delay under another name gets a note', async () => {
  expect((await run({ reconcile: () => ({ requeueAfter: 5 }) })).warnings).toEqual([
    expect.stringContaining('{ requeueAfterMs }'),
  ]);
});

test('a Date is written as JSON writes it, and an object may stand for its key', async () => {
  const written = [];
  const reconcile = ifPresent(async (_, { client }) => {
    const applied = await client.apply(configMap('a', { x: new Date(0) }), { fieldManager: 'w' });
    written.push((await client.patch(ConfigMap, applied, { data: { y: new Date(0) } })).data);
  });
  await run({ reconcile });

  expect(written[0]).toEqual({ x: '1970-01-01T00:00:00.000Z', y: '1970-01-01T00:00:00.000Z' });
});

test('a logged error leaves its stack out of the trace', async () => {
  const reconcile = async (_, { client, log }) => {
    await client.create({ ...ConfigMap, metadata: named('Not Valid') }).catch((error) => log('oops', error));
  };
  const { trace } = (await run({ reconcile })).divergences[0];

  expect(trace.at(-1)).toMatch(/^ {2}log: oops \w*Error: ConfigMap "Not Valid" is invalid[^\n]*$/);
});
