import {
  ConfigMap,
  copySource,
  configMap,
  deleted,
  generationChanged,
  ifPresent,
  keepChild,
  named,
  outline,
  Source,
  source,
  tell,
  usersOf,
  watchSources,
  Widget,
  widget,
} from '../support/story.js';

const edited = [source('db', 'old'), widget('a', { source: 'db' }), source('db', 'new')];

describe('a changed input that never wakes its key', () => {
  test('is quiet when the watch maps it', async () => {
    expect(await tell(edited, { reconcile: copySource, watches: [watchSources] })).toMatchObject({
      verdict: 'clean',
      divergences: [],
      warnings: [],
    });
  });

  test.each([
    ['no-watch', []],
    ['filtered', [{ ...watchSources, filter: ({ type }) => type !== 'update' }]],
    ['not-mapped', [{ ...Source, map: () => [] }]],
  ])('has the cause %s', async (cause, watches) => {
    const report = await tell(edited, { reconcile: copySource, watches });
    expect(outline(report)).toEqual([`error missed-reconcile/${cause} a`]);
    expect(report.divergences[0]).toMatchObject({
      trigger: { file: 'story.jsonl', line: 3, object: { kind: 'Source', name: 'db' } },
      changes: [{ object: { kind: 'ConfigMap', name: 'a' }, path: 'data.value', expected: 'new', actual: 'old' }],
      occurrences: [{ staleUntil: null }],
      needs: [],
    });
  });

  test('is found although a later event heals it', async () => {
    const report = await tell([...edited, widget('a', { source: 'db', note: 'edited' })], { reconcile: copySource });
    const [{ staleFrom, staleUntil }] = report.divergences[0].occurrences;
    expect(Math.round((Date.parse(staleUntil) - Date.parse(staleFrom)) / 1000)).toBe(60);
  });

  test('is blamed on the change that matters, among others', async () => {
    const reconcile = ifPresent(async (object, ctx) => {
      await ctx.client.get(Source, named('ignored'));
      await copySource(object.metadata, ctx);
    });
    const report = await tell([...edited, source('ignored', 'x')], { reconcile });
    expect(report.divergences.map(({ trigger }) => trigger.line)).toEqual([3]);
  });

  test.each([
    [30_000, []],
    [1_800_000, ['warning missed-reconcile/no-watch a']],
  ])('with a requeue after %i ms gives %j', async (requeueAfterMs, expected) => {
    const reconcile = async (key, ctx) => (await copySource(key, ctx), { requeueAfterMs });
    expect(outline(await tell(edited, { reconcile }, { trials: 20 }))).toEqual(expected);
  });

  test('includes a deleted child that was written blindly', async () => {
    const reconcile = ifPresent(
      async ({ metadata }, { client }) =>
        void (await client.apply(configMap(metadata.name, { a: 'b' }), { fieldManager: 'w' })),
    );
    expect(outline(await tell([widget('a'), deleted(configMap('a'))], { reconcile }))).toEqual([
      'error missed-reconcile/no-watch a',
    ]);
  });
});

describe('a handler that leaves its loop', () => {
  const events = [
    source('db', 'old'),
    widget('a', { source: 'db' }),
    widget('b'),
    widget('c', { source: 'db' }),
    source('db', 'new'),
  ];
  const reconcile = ifPresent((object, ctx) => (object.spec.source ? copySource(object.metadata, ctx) : undefined));
  const watch = (onStranger) => ({
    ...Source,
    async map(_, { client }) {
      const keys = [];
      for (const { metadata, spec } of await client.list(Widget)) {
        if (!spec.source) return onStranger(keys);
        keys.push(named(metadata.name));
      }
      return keys;
    },
  });

  test.each([
    ['with nothing', () => [], 'a,c', 6],
    ['with its matches so far', (keys) => keys, 'c', 4],
  ])('%s is blocked by the stranger', async (_, onStranger, subjects, affected) => {
    const report = await tell(events, { reconcile, watches: [watch(onStranger)] });
    expect(outline(report)).toEqual([`error missed-reconcile/early-return ${subjects}`]);
    expect(report.divergences[0].blockers.map(({ name }) => name)).toEqual(['b']);
    expect(report.divergences[0].orderings).toEqual({ tried: 6, affected: subjects === 'c' ? 3 : affected });
  });

  test('needs another List order when the stranger sorts last', async () => {
    const report = await tell([source('db', 'old'), widget('a', { source: 'db' }), widget('z'), source('db', 'new')], {
      reconcile,
      watches: [watch((keys) => keys)],
    });
    expect(report.divergences).toMatchObject([
      { cause: 'early-return', needs: ['list-order'], orderings: { tried: 2, affected: 1 } },
    ]);
  });
});

describe('a failed call', () => {
  test('that reconcile swallows is never retried', async () => {
    const reconcile = (key, ctx) => copySource(key, ctx).catch(() => {});
    const report = await tell(edited, { reconcile, watches: [watchSources] });
    expect(outline(report)).toEqual(['error missed-reconcile/swallowed-error a']);
    expect(report.divergences[0].needs).toEqual(['api-error']);
  });

  test('that reconcile makes good at once is no miss', async () => {
    const reconcile = (key, ctx) => copySource(key, ctx).catch(() => copySource(key, ctx));
    expect(outline(await tell(edited, { reconcile, watches: [watchSources] }))).toEqual([]);
  });

  test('in map loses the event', async () => {
    const watches = [{ ...Source, map: (object, { live }) => usersOf(object, live).catch(() => []) }];
    expect(outline(await tell(edited, { reconcile: copySource, watches }))).toEqual([
      'error missed-reconcile/swallowed-error a',
    ]);
  });

  test('that only records an Event is no miss', async () => {
    const reconcile = ifPresent(async (object, ctx) => {
      await copySource(object.metadata, ctx);
      const event = {
        apiVersion: 'v1',
        kind: 'Event',
        metadata: { namespace: 'shop', generateName: 'a.' },
        involvedObject: { namespace: 'shop' },
        reason: 'Synced',
      };
      await ctx.client.create(event).catch(() => {});
    });
    expect(outline(await tell(edited, { reconcile, watches: [watchSources] }))).toEqual([]);
  });
});

describe('a filter on the reconciler’s own kind', () => {
  test('that hides its own finalizer write leaves the work undone', async () => {
    const reconcile = ifPresent(async (object, ctx) => {
      if (object.metadata.finalizers) return keepChild(object, ctx, { a: 'b' });
      await ctx.client.update({ ...object, metadata: { ...object.metadata, finalizers: ['example.com/f'] } });
    });
    expect(outline(await tell([widget('a')], { for: { ...Widget, filter: generationChanged }, reconcile }))).toEqual([
      'error missed-reconcile/filtered a',
    ]);
  });

  const optedIn = ({ metadata }) => metadata.labels?.managed === 'yes';
  const reconcile = ifPresent((object, ctx) => keepChild(object, ctx, { size: String(object.spec.size) }));

  test('that drops the update which opts an object in means it is never reconciled', async () => {
    const filter = (event) => optedIn(event.object) && generationChanged(event);
    const events = [
      widget('first', {}, { labels: { managed: 'yes' } }),
      widget('a'),
      widget('a', {}, { labels: { managed: 'yes' } }),
    ];
    expect(outline(await tell(events, { for: { ...Widget, filter }, reconcile }))).toEqual([
      'error missed-reconcile/filtered a',
    ]);
  });

  test('that shuts other objects out is no miss', async () => {
    const events = [widget('mine', {}, { labels: { managed: 'yes' } }), widget('a'), widget('a', { size: 2 })];
    expect(
      outline(await tell(events, { for: { ...Widget, filter: ({ object }) => optedIn(object) }, reconcile })),
    ).toEqual([]);
  });
});

test.each([
  ['the clock', (_, ctx) => ctx.now().toISOString()],
  ['a random number', (_, ctx) => ctx.random.int(0, 1_000_000)],
  ['a coin toss', (_, ctx) => ctx.random.int(0, 2)],
])('%s written on every run is not taken for a miss', async (_, stamp) => {
  const reconcile = ifPresent(async (object, ctx) => {
    await ctx.client.get(Source, named('db'));
    await ctx.client.get(ConfigMap, named('db'));
    await ctx.client.updateStatus({ ...object, status: { stamp: stamp(object, ctx) } });
  });
  expect(outline(await tell(edited, { for: { ...Widget, filter: generationChanged }, reconcile }))).toEqual([]);
});

test.each([2, 3])('a table that each of %i keys writes in List order is no miss', async (count) => {
  const reconcile = async (_, { client, live }) => {
    const data = { names: (await client.list(Widget, {})).map(({ metadata }) => metadata.name).join() };
    const table = await live.get(ConfigMap, named('table'));
    await (table ? client.update({ ...table, data }) : client.create(configMap('table', data)));
  };
  const events = ['b', 'a', 'c'].slice(0, count).map((name) => widget(name));
  const { divergences } = await tell(events, { reconcile }, { perturb: ['list-order'] });
  expect(divergences.map(({ kind }) => kind)).toEqual(['order-dependent']);
});
