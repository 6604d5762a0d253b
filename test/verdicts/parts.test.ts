import { formatReport } from '#reporting';
import { ConfigMap, configMap, ifPresent, keepChild, named, tell, widget } from '../support/story.js';

const setOnce = ifPresent(async (object, ctx) => {
  await keepChild(object, ctx, (old) => ({ text: old.text ?? object.spec.text }));
  if (!object.status) await ctx.client.updateStatus({ ...object, status: { host: object.spec.host } });
});
const story = [
  widget('a', { text: 'old', host: 'x' }),
  widget('a', { text: 'new', host: 'x' }),
  widget('a', { text: 'new', host: 'y' }),
  widget('a', { text: 'new', host: 'y', note: 'unrelated' }),
];

test('two unrelated faults under one id are two parts, each with its own summary and trigger', async () => {
  const report = await tell(story, { reconcile: setOnce }, { perturb: [] });
  const [{ parts, summary, trigger }] = report.divergences;

  expect(parts).toMatchObject([
    { kind: 'ConfigMap', path: 'data.text', summary: expect.stringContaining('data.text'), trigger: { line: 2 } },
    { kind: 'Widget', path: 'status.host', summary: expect.stringContaining('status.host'), trigger: { line: 3 } },
  ]);
  expect({ summary, trigger }).toEqual({ summary: parts[0].summary, trigger: parts[0].trigger });
  expect(formatReport(report)).toMatch(/also \| .*status\.host.*\n.*story.jsonl:3/);
});

test('a part keeps its key when the other is fixed, and in another log', async () => {
  const [{ parts }] = (await tell(story, { reconcile: setOnce }, { perturb: [] })).divergences;
  const hostOnly = [widget('b', { text: 't', host: '1' }), widget('b', { text: 't', host: '2' })];

  expect((await tell(hostOnly, { reconcile: setOnce }, { perturb: [] })).divergences[0].parts).toMatchObject([
    { key: parts[1].key },
  ]);
});

test('one fault in many objects, and in several fields of each, is one part', async () => {
  const reconcile = ifPresent((object, ctx) =>
    keepChild(object, ctx, (old) => (old.size ? old : { size: object.spec.size, twice: object.spec.size })),
  );
  const events = ['1', '2'].flatMap((size) => [widget('a', { size }), widget('b', { size })]);

  expect((await tell(events, { reconcile }, { perturb: [] })).divergences).toMatchObject([
    { parts: [{ subjects: { length: 2 } }] },
  ]);
});

test('faults that need a restart at different places are parts too', async () => {
  const reconcile = ifPresent(async (object, { client, live }) => {
    for (const [guard, finish] of [
      ['first', () => client.create(configMap('second'))],
      ['third', () => client.patch(object, object.metadata, { status: { done: true } }, { subresource: 'status' })],
    ] as const) {
      if (await live.get(ConfigMap, named(guard))) continue;
      await client.create(configMap(guard));
      await finish();
    }
  });
  const [{ parts }] = (await tell([widget('a')], { reconcile }, { perturb: ['restart'] })).divergences;

  expect(parts.map(({ kind, path }) => `${kind} ${path}`).sort()).toEqual(['ConfigMap ', 'Widget status.done']);
});
