// What a final state does not show: deletions that heal, undone edits, lost timers, and objects that the log later deletes.
import { TerminalError } from '#sdk';
import {
  ConfigMap,
  configMap,
  copySource,
  deleted,
  Deployment,
  deployment,
  generationChanged,
  ifPresent,
} from '../support/story.js';
import { keepChild, named, outline, ownedBy, Source, source, tell, Widget, widget } from '../support/story.js';

const sizes = (...values) => values.map((size) => widget('a', { size }));
const keepSize = ifPresent((object, ctx) => keepChild(object, ctx, { size: `${object.spec.size}` }));

describe('destructive', () => {
  const scaling = (reader, dataOf) => async (key, ctx) => {
    const object = await ctx[reader].get(Widget, key);
    const extra = await ctx.live.get(ConfigMap, named('extra'));
    if (object?.spec.size === 1 && extra) await ctx.client.delete(ConfigMap, extra.metadata);
    if (object?.spec.size === 2 && !extra)
      await ctx.client.create({ ...ConfigMap, metadata: named('extra', ownedBy(object)), data: dataOf(ctx) });
  };

  test.each([
    ['a child that comes back the same', 'client', () => ({}), ['warning destructive/deleted a']],
    [
      'one that comes back with another key',
      'client',
      ({ random }) => ({ key: `${random.int(0, 1e9)}` }),
      ['error destructive/deleted a'],
    ],
    ['none, if it asks the server first', 'live', () => ({}), []],
  ])('%s', async (_, reader, dataOf, expected) => {
    expect(outline(await tell(sizes(1, 2), { reconcile: scaling(reader, dataOf) }))).toEqual(expected);
  });
});

describe('too many children', () => {
  const Pod = { apiVersion: 'v1', kind: 'Pod' };
  const byName = (a, b) => a.metadata.name.localeCompare(b.metadata.name);
  const byAge = (a, b) => a.metadata.creationTimestamp.localeCompare(b.metadata.creationTimestamp) || byName(a, b);
  const pool = (reader, order) =>
    ifPresent(async (object, ctx) => {
      const pods = (await ctx[reader].list(Pod)).sort(order);
      const metadata = { namespace: 'shop', generateName: 'a-', ...ownedBy(object) };
      for (let count = pods.length; count < object.spec.size; count++)
        await ctx.client.create({ ...Pod, metadata, spec: { containers: [{ name: 'main', image: 'app' }] } });
      for (const pod of pods.slice(object.spec.size)) await ctx.client.delete(Pod, pod.metadata);
      await ctx.client.updateStatus({ ...object, status: { size: object.spec.size } });
    });
  const apart = sizes(2, 4).map((object, hour) => ({ type: 'MODIFIED', time: `2026-01-01T0${hour}:00:00Z`, object }));

  test.each([
    ['are an error if an older one then goes', 'client', byName, ['error destructive/surplus a']],
    ['are none if the newest go', 'client', byAge, []],
    ['are never made by one that counts them live', 'live', byName, []],
  ])('%s', async (_, reader, order, expected) => {
    const reconciler = { reconcile: pool(reader, order), owns: [Pod] };
    expect(outline(await tell(apart, reconciler, { perturb: ['stale-cache'], trials: 6 }))).toEqual(expected);
  });
});

test.each([
  ['that wakes its own key is a loop in waiting', undefined, ['warning hot-loop/self-triggering a']],
  ['behind a filter is none', generationChanged, []],
])('a stamp in whole seconds %s', async (_, filter, expected) => {
  const reconcile = ifPresent(async (object, { client, now }) => {
    await client.updateStatus({ ...object, status: { at: `${now().toISOString().slice(0, 19)}Z` } });
  });
  expect(outline(await tell(sizes(1), { for: { ...Widget, filter }, reconcile }, { perturb: [] }))).toEqual(expected);
});

test('setting its own field back, by a stale read or not, loses no update', async () => {
  const reconcile = ifPresent((object, { client }) =>
    client.apply(configMap('a', { size: `${object.spec.size}` }), { fieldManager: 'w', force: true }),
  );
  const watches = [{ ...ConfigMap, map: ({ metadata }) => [metadata] }];
  expect(outline(await tell([...sizes(1, 2), configMap('a', { size: '9' })], { reconcile, watches }))).toEqual([]);
});

test('an edit of a field that is only ever set at creation is no drift', async () => {
  const reconcile = ifPresent((object, ctx) => keepChild(object, ctx, (old) => ({ size: old.size ?? '1' })));
  expect(outline(await tell([...sizes(1), configMap('a', { size: '9' })], { reconcile }))).toEqual([]);
});

test('a collision lists the id that it had as a miss', async () => {
  const reconcile = ifPresent(({ metadata }, { client }) =>
    client.apply(configMap('one', { owner: metadata.name }), { fieldManager: 'w' }),
  );
  const report = await tell([widget('a'), widget('b')], { reconcile }, { perturb: [] });

  expect(report.divergences).toMatchObject([{ kind: 'collision', formerIds: ['07447f895421'] }]);
});

describe('time as an input', () => {
  const warming = ifPresent(async (object, { client, now }) => {
    if (!object.status) {
      await client.updateStatus({ ...object, status: { phase: 'Warming', since: now().toISOString() } });
      return { requeueAfterMs: 2000 };
    }
    if (now().getTime() - Date.parse(object.status.since) >= 2000)
      await client.updateStatus({ ...object, status: { phase: 'Ready' } });
  });

  test.each([
    ['the older queue keeps a timer that an event overtakes', undefined, []],
    ['the priority queue drops it', 'priority', ['error missed-reconcile/no-requeue a']],
  ])('%s', async (_, queue, expected) => {
    expect(outline(await tell([widget('a')], { reconcile: warming, queue }, { perturb: [] }))).toEqual(expected);
  });

  test('a note of when it last looked needs no timer', async () => {
    const reconcile = ifPresent(async (object, { client, now }) => {
      if (now().getTime() - Date.parse(object.status?.at ?? 0) > 600_000)
        await client.updateStatus({ ...object, status: { at: now().toISOString() } });
    });
    expect(outline(await tell([widget('a')], { reconcile }))).toEqual([]);
  });
});

test.each([
  ['an ordinary error is retried', () => new Error('no Source'), []],
  ['a terminal one is not', () => new TerminalError('no Source'), ['error missed-reconcile/no-watch a']],
  [
    'nor one that is wrapped',
    () => new Error('outer', { cause: new TerminalError('no Source') }),
    ['error missed-reconcile/no-watch a'],
  ],
])('%s', async (_, errorOf, expected) => {
  const reconcile = ifPresent(async (object, ctx) => {
    if (!(await ctx.client.get(Source, named('db')))) throw errorOf();
    await keepChild(object, ctx, {});
  });
  expect(outline(await tell([widget('a'), source('db', '')], { reconcile }, { perturb: [] }))).toEqual(expected);
});

test.each([
  [
    'creating its own child again',
    sizes(1, 2),
    ifPresent(async (_, { client }) => void (await client.create(configMap('a')))),
    'error failing/AlreadyExists a',
  ],
  [
    'writing to its own deleted object',
    [...sizes(1), deleted(widget('a'))],
    async (key, { client }) => void (await client.patch(Widget, key, { metadata: { labels: { seen: 'yes' } } })),
    'error failing/NotFound a',
  ],
  [
    'writing to an object that may yet come',
    sizes(1),
    async (key, { client }) => void (await client.patch(Source, key, { metadata: { labels: { seen: 'yes' } } })),
    'warning failing/NotFound a',
  ],
])('a key that fails for good at %s', async (_, events, reconcile, expected) => {
  expect(outline(await tell(events, { reconcile }, { perturb: [] }))).toEqual([expected]);
});

test('a broken watch hands over a deletion and a creation as one update, which a generation filter drops', async () => {
  const reconciler = {
    for: { ...Widget, filter: (event) => event.type !== 'update' || generationChanged(event) },
    reconcile: keepSize,
  };
  const report = await tell([...sizes(1), deleted(widget('a')), ...sizes(2)], reconciler);

  expect(report.divergences).toMatchObject([{ kind: 'missed-reconcile', cause: 'filtered', needs: ['relist'] }]);
});

describe('a field index', () => {
  const watches = [
    {
      ...Source,
      map: async ({ metadata }, { client }) =>
        (await client.list(Widget, { fields: { source: metadata.name } })).map((user) => user.metadata),
    },
  ];
  const events = [widget('a', { source: 'db' }), widget('b', { source: 'other' }), source('db', 'x')];

  test.each([
    ['finds the keys that name an object', [{ ...Widget, field: 'source', values: ({ spec }) => [spec.source] }], []],
    ['that is missing is an error, which loses the event', [], ['error missed-reconcile/not-mapped a']],
  ])('%s', async (_, indexes, expected) => {
    expect(outline(await tell(events, { reconcile: copySource, watches, indexes }))).toEqual(expected);
  });
});

test('a manifest with only a status updates a child, and makes no stub where the run from scratch has none', async () => {
  const reconcile = ifPresent(async (object, { client, live }) => {
    const job = await live.get(Source, object.metadata);
    if (!job && !object.spec.hold) await client.create({ ...Source, metadata: named('a', ownedBy(object)), spec: {} });
    await client.updateStatus({ ...object, status: { hasSpec: job ? job.spec !== undefined : true } });
  });
  const status = { ...Source, metadata: named('a'), status: { done: true } };
  const report = await tell([widget('a'), status, widget('a', { hold: true })], { reconcile }, { perturb: [] });

  expect(report.divergences.flatMap(({ changes }) => changes)).toMatchObject([
    { path: '', expected: null, actual: 'present' },
  ]);
});

test('an object is judged although the log goes on to delete it', async () => {
  const reconcile = ifPresent((object, ctx) =>
    keepChild(object, ctx, (old) => ({ size: old.size ?? `${object.spec.size}` })),
  );
  const report = await tell([...sizes(1, 2), deleted(widget('a'))], { reconcile });

  expect(report.divergences).toMatchObject([
    { kind: 'history-dependent', trigger: { line: 2 }, reproduction: { events: { length: 2 } } },
  ]);
});

test('a loop that ends by chance is a warning', async () => {
  const reconcile = ifPresent(async (object, { client, random }) => {
    await client.updateStatus({ ...object, status: { jitter: random.int(0, 30) } });
  });
  expect(outline(await tell([widget('a'), widget('b')], { reconcile }, { perturb: [] }))[0]).toMatch(
    /^warning hot-loop/,
  );
});

test('a key that writes until its cache catches up is no hot loop', async () => {
  const reconcile = ifPresent(async (object, { client }) => {
    if (await client.get(ConfigMap, object.metadata)) return;
    await client.apply(configMap('a'), { fieldManager: 'w' });
    await client.patch(Widget, object.metadata, {
      metadata: { annotations: { turn: `${object.metadata.annotations?.turn !== 'true'}` } },
    });
  });
  const report = await tell([widget('a')], { reconcile }, { perturb: ['stale-cache'] });

  expect(report.divergences.map(({ kind }) => kind)).not.toContain('hot-loop');
  expect(report.coverage.faults['stale-cache']).toEqual({ points: 2, tried: 2 });
});

test('every write gets a crash and a failure', async () => {
  const { coverage } = await tell(sizes(1, 2, 3), { reconcile: keepSize }, { trials: 100 });

  for (const { points, tried } of [coverage.faults.restart, coverage.faults['api-error']]) {
    expect(points).toBeGreaterThanOrEqual(3);
    expect(tried).toBe(points);
  }
});

describe('stand-ins', () => {
  const reconcile = ifPresent(async (object, { client }) => {
    const { status } = await client.apply(deployment(object), { fieldManager: 'w' });
    if (status?.readyReplicas) await client.create(configMap('not a name'));
  });

  test('take a reconciler past its wait for a Deployment', async () => {
    const report = await tell(sizes(1), { reconcile, owns: [Deployment], standIns: true });
    expect([outline(report), report.coverage.waiting]).toEqual([['error rejected-write/metadata.name a'], []]);
  });

  test('can be switched off, and the report then says what waits', async () => {
    const report = await tell(sizes(1), { reconcile, owns: [Deployment], standIns: true }, { standIns: false });
    expect([outline(report), report.coverage.waiting]).toMatchObject([[], [{ kind: 'Deployment', name: 'a' }]]);
  });
});
