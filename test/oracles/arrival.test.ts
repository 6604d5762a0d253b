// Results that depend on when things came: rightly, or by a bug that looks much the same.
import { Deployment, deployment, ifPresent, keepChild, named, outline, Source, source } from '../support/story.js';
import { tell, widget } from '../support/story.js';

const CALM = { perturb: [] };
const STALE = ['error history-dependent/history a'];
const watches = [{ ...Source, map: () => [named('a')] }];

describe('an entry for each Source, which is kept once it is made', () => {
  const keeping = (valueOf) =>
    ifPresent(async (object, ctx) => {
      const sources = await ctx.live.list(Source);
      await keepChild(object, ctx, (old) => {
        const entries = { ...old };
        for (const input of sources) entries[input.metadata.name] ??= valueOf(input, entries);
        return entries;
      });
    });

  test('may go by their order of arrival', async () => {
    const reconcile = keeping((_, entries) => `shard-${Object.keys(entries).length % 2}`);
    const events = [widget('a'), source('y', '1'), source('x', '1'), source('z', '1')];
    const report = await tell(events, { reconcile, watches }, CALM);

    expect(outline(report)).toEqual(['warning history-dependent/history a']);
    expect(report.divergences[0].summary).toContain('the order in which the Source objects came');
  });

  test('is stale if it is an old copy, even of a value that another entry has', async () => {
    const reconcile = keeping(({ spec }) => spec.value);
    const events = [widget('a'), source('x', '1'), source('y', '2'), source('x', '2'), source('y', '1')];

    expect(outline(await tell(events, { reconcile, watches }, CALM))).toEqual(STALE);
  });
});

test('a value that is taken once from whichever Source is there is stale', async () => {
  const reconcile = ifPresent(async (object, ctx) => {
    const values = (await ctx.live.list(Source)).map(({ spec }) => spec.value);
    if (values.length > 0) await keepChild(object, ctx, (old) => ({ all: old.all ?? values.join() }));
  });

  expect(outline(await tell([widget('a'), source('x', '1'), source('y', '2')], { reconcile, watches }, CALM))).toEqual(
    STALE,
  );
});

test('a change that only a run of wakings lets through has not waited for a child', async () => {
  const reconcile = ifPresent(async (object, { client, live, memory }) => {
    const wanted = deployment(object);
    const found = await live.get(Deployment, named('a'));
    memory.set('runs', found && object.spec.size > 1 ? (memory.get('runs') ?? 0) + 1 : 0);
    if (memory.get('runs') === 0 || memory.get('runs') > 2) await client.apply(wanted, { fieldManager: 'w' });
  });
  const events = [widget('a', { size: 1 }), widget('a', { size: 2 })];

  expect(outline(await tell(events, { reconcile, owns: [Deployment] }, CALM))).toEqual(STALE);
});

describe('a mark on one of the Sources', () => {
  const events = [source('y', 'up'), widget('a'), source('x', 'up')];
  const reconcile = ifPresent(async (_, { client, live }) => {
    const sources = await live.list(Source);
    if (!sources[0] || sources.some(({ metadata }) => metadata.labels?.chosen)) return;
    await client.patch(Source, sources[0].metadata, { metadata: { labels: { chosen: 'yes' } } });
  });

  test.each([
    ['may stay when another turns up', [], []],
    ['may be stale once that Source has changed', [source('y', 'down')], ['warning history-dependent/history a']],
  ])('%s', async (_, later, expected) => {
    expect(outline(await tell([...events, ...later], { reconcile, watches }, CALM))).toEqual(expected);
  });
});
