import {
  ConfigMap,
  configMap,
  deleted,
  generationChanged,
  ifPresent,
  keepChild,
  named,
  outline,
  ownedBy,
  Source,
  source,
  tell,
  Widget,
  widget,
} from '../support/story.js';

const Job = { apiVersion: 'batch/v1', kind: 'Job' };
const resized = [widget('a', { size: 'S' }), widget('a', { size: 'M' }), widget('a', { size: 'M', note: 'x' })];
const STALE = ['error history-dependent/history a'];
const EXCUSED = ['warning history-dependent/history a'];
const wakeAll = (type) => ({
  ...type,
  map: async (_, { client }) => (await client.list(Widget)).map(({ metadata }) => metadata),
});
const keepStatus = (statusOf) =>
  ifPresent(async (object, ctx) => {
    await ctx.client.updateStatus({ ...object, status: await statusOf(object.status ?? {}, object, ctx) });
  });
/** Adds `note` to the status whenever the size changes. */
const onResize = (note) =>
  keepStatus((old, { spec: { size } }, ctx) =>
    old.size && old.size !== size ? { ...old, ...note(old, ctx), size } : { ...old, size },
  );

describe('a record of what happened is not stale:', () => {
  test.each([
    ['a revision number', (old) => ({ revision: (old.revision ?? 0) + 1 }), []],
    ['the time of a restart', (_, ctx) => ({ restartedAt: ctx.now().toISOString() }), []],
    ['a condition put back to False', () => ({ conditions: [{ type: 'Resizing', status: 'False' }] }), []],
    ['the previous value', (old) => ({ previous: old.size }), EXCUSED],
    ['a list of earlier values', (old) => ({ history: [...(old.history ?? []), old.size] }), EXCUSED],
    ['but any other list that only grows is', (old) => ({ sizes: [...(old.sizes ?? []), old.size] }), STALE],
  ])('%s', async (_, note, expected) => {
    expect(outline(await tell(resized, { reconcile: onResize(note) }))).toEqual(expected);
  });

  test('but a number that was right when it was written is', async () => {
    const reconcile = keepStatus((old, { spec }) => ({ size: Math.max(old.size ?? 0, spec.size) }));
    const events = [1, 2, 1].map((size) => widget('a', { size }));
    expect(outline(await tell(events, { reconcile }))).toEqual(STALE);
  });

  test.each([
    [
      'the count and time of failures',
      (old, ctx) => ({ failures: (old.failures ?? 0) + 1, at: ctx.now().toISOString() }),
      [],
    ],
    ['but an error that is never cleared is', () => ({ error: 'cannot write' }), ['error fault-dependent/fault a']],
  ])('%s', async (_, note, expected) => {
    const reconcile = ifPresent((object, ctx) =>
      keepChild(object, ctx, {}).catch(async (error) => {
        await ctx.client.updateStatus({ ...object, status: note(object.status ?? {}, ctx) });
        throw error;
      }),
    );
    expect(outline(await tell([widget('a')], { reconcile }, { perturb: ['api-error'] }))).toEqual(expected);
  });
});

describe('a child that stays while the reconciler stands back', () => {
  const reconcile = ifPresent(async (object, ctx) => {
    if (object.spec.size === 'huge') await ctx.client.updateStatus({ ...object, status: { phase: 'InvalidSpec' } });
    else if (object.spec.size === '1') await keepChild(object, ctx, { size: '1' });
  });

  test.each([
    ['spec.suspend', widget('a', { suspend: true }), EXCUSED],
    ['a pause annotation', widget('a', {}, { annotations: { 'example.com/paused': '' } }), EXCUSED],
    ['a spec that the status calls invalid', widget('a', { size: 'huge' }), EXCUSED],
    ['spec.suspend set to false', widget('a', { suspend: false }), STALE],
    ['a feature that is switched off', widget('a', { alertmanager: false }), STALE],
  ])('for %s', async (_, last, expected) => {
    expect(outline(await tell([widget('a', { size: '1' }), last], { reconcile }, { perturb: [] }))).toEqual(expected);
  });
});

test('a table of all keys may outlive the last, and nothing need wake that key to make it again', async () => {
  const reconcile = async (_, { client }) => {
    const names = (await client.list(Widget)).map(({ metadata }) => metadata.name).sort();
    await client.apply(configMap('table', { names: names.join() }), { fieldManager: 'w' });
  };
  const report = await tell(
    [widget('a'), deleted(widget('a'))],
    { reconcile, watches: [wakeAll(ConfigMap)] },
    { whatIf: true },
  );
  expect(outline(report)).toEqual(EXCUSED);
});

describe('a choice that is kept', () => {
  const picking = (isKept) =>
    keepStatus(async (old, _, { client }) => {
      const names = (await client.list(Source)).map(({ metadata }) => metadata.name).sort();
      return isKept(old.source, names) ? old : { source: names[0] };
    });
  const events = [source('y', ''), widget('a'), source('x', '')];

  test.each([
    ['while the object is still there', events, (name, names) => names.includes(name), EXCUSED],
    ['after it has gone', [...events, deleted(source('y', ''))], (name) => name, STALE],
  ])('%s', async (_, history, isKept, expected) => {
    const report = await tell(history, { reconcile: picking(isKept), watches: [wakeAll(Source)] }, { perturb: [] });
    expect(outline(report)).toEqual(expected);
  });
});

describe('the lowest free slot', () => {
  const allocating = (reader) => async (key, ctx) => {
    const object = await ctx.live.get(Widget, key);
    if (!object || object.status) return;
    const taken = (await ctx[reader].list(Widget)).map(({ status }) => status?.slot);
    await ctx.client.updateStatus({
      ...object,
      status: { slot: ['p', 'q', 'r'].find((slot) => !taken.includes(slot)) },
    });
  };

  test('stays with the last key left', async () => {
    const events = [widget('b'), widget('a'), deleted(widget('b'))];
    expect(outline(await tell(events, { reconcile: allocating('live') }))).toEqual(EXCUSED);
  });

  test.each([
    ['live', 'clean'],
    ['client', 'diverged'],
  ])('found through ctx.%s is %s: no two keys may get the same', async (reader, verdict) => {
    const report = await tell([widget('a'), widget('b'), widget('c')], { reconcile: allocating(reader) });
    expect(report.verdict).toBe(verdict);
  });
});

test('a finished Job that is deleted need not run again', async () => {
  const spec = { template: { spec: { restartPolicy: 'Never', containers: [{ name: 'c', image: 'x' }] } } };
  const reconcile = ifPresent(async (object, { client }) => {
    if (object.status?.done) return;
    const job =
      (await client.get(Job, object.metadata)) ??
      (await client.create({ ...Job, metadata: named('a', ownedBy(object)), spec }));
    if (job.status?.succeeded) await client.updateStatus({ ...object, status: { done: true } });
  });
  const events = [widget('a'), { ...Job, metadata: named('a'), spec, status: { succeeded: 1 } }];
  expect((await tell(events, { reconcile, owns: [Job] }, { whatIf: true })).verdict).toBe('clean');
});

test('replicas with generated names are alike, whichever of them remain', async () => {
  const reconcile = ifPresent(async (object, { client, live }) => {
    const labels = { widget: object.metadata.name };
    const replicas = await live.list(ConfigMap, { labels });
    const metadata = { namespace: 'shop', generateName: `${labels.widget}-`, labels, ...ownedBy(object) };
    if (replicas.length < object.spec.size) await client.create({ ...ConfigMap, metadata });
    if (replicas.length > object.spec.size) await client.delete(ConfigMap, replicas[0].metadata);
  });
  const events = [
    widget('a', { size: 3 }),
    widget('b', { size: 1 }),
    widget('a', { size: 1 }),
    widget('b', { size: 3 }),
  ];
  const for_ = { ...Widget, filter: generationChanged };
  expect(outline(await tell(events, { for: for_, reconcile, owns: [ConfigMap] }))).toEqual([]);
});

describe('a finalizer that waits', () => {
  const holding = (mustWait) =>
    ifPresent(async (object, ctx) => {
      const isDeleted = object.metadata.deletionTimestamp !== undefined;
      if (!isDeleted) await keepChild(object, ctx, {});
      else if (await mustWait(ctx)) return;
      await ctx.client.patch(Widget, object.metadata, {
        metadata: { finalizers: isDeleted ? null : ['example.com/f'] },
      });
    });

  test.each([
    ["for somebody else's object may be protecting it", Source, 'warning'],
    ['for its own child never ends', ConfigMap, 'error'],
  ])('%s', async (_, type, severity) => {
    const reconcile = holding(async ({ client }) => (await client.list(type)).length > 0);
    const report = await tell([source('user', ''), widget('a'), deleted(widget('a'))], { reconcile }, { perturb: [] });
    expect(outline(report)).toEqual([`${severity} stuck-deletion/finalizer a`]);
  });
});

describe('an old child that is still there', () => {
  /** Makes a ConfigMap for each size, and deletes all but the newest few. */
  const keeping = (most) =>
    ifPresent(async (object, { client, live }) => {
      await client.apply(configMap(`a-${object.spec.size}`), { fieldManager: 'w' });
      for (const { metadata } of (await live.list(ConfigMap)).slice(0, -most)) await client.delete(ConfigMap, metadata);
    });

  test.each([
    ['as one of the last two', 2, {}, EXCUSED],
    ['under a policy to retain it', 9, { deletionPolicy: 'Retain' }, EXCUSED],
    ['under a policy to delete it', 9, { deletionPolicy: 'Delete' }, STALE],
  ])('%s', async (_, most, spec, expected) => {
    const events = [1, 2, 3].map((size) => widget('a', { size, ...spec }));
    expect(outline(await tell(events, { reconcile: keeping(most) }, { perturb: [] }))).toEqual(expected);
  });
});

test.each([
  ['says so', { phase: 'ResizeNotSupported' }, EXCUSED],
  ['says nothing', { phase: 'Ready' }, STALE],
])('a reconciler that does not follow an edit, and %s', async (_, status, expected) => {
  const reconcile = ifPresent(async (object, ctx) => {
    const size = (await ctx.live.get(ConfigMap, object.metadata))?.data.size ?? object.spec.size;
    await keepChild(object, ctx, { size });
    await ctx.client.updateStatus({ ...object, status: size === object.spec.size ? { phase: 'Ready' } : status });
  });
  expect(outline(await tell(resized, { reconcile }, { perturb: [] }))).toEqual(expected);
});

test.each([
  ['Completed', EXCUSED],
  ['Ready', STALE],
])('the result of an object that is %s ignores a later input', async (phase, expected) => {
  const reconcile = keepStatus(async (old, _, { client }) =>
    old.phase ? old : { phase, value: (await client.get(Source, named('db'))).spec.value },
  );
  const events = [source('db', 'old'), widget('a'), source('db', 'new')];
  expect(outline(await tell(events, { reconcile }, { perturb: [] }))).toEqual(expected);
});

test('a count of runs is higher after a restart', async () => {
  const reconcile = keepStatus((old) => ({ runs: (old.runs ?? 0) + 1 }));
  expect(outline(await tell([widget('a')], { for: { ...Widget, filter: generationChanged }, reconcile }))).toEqual([]);
});

describe('a snapshot, which has no managedFields and no time,', () => {
  const snapshot = (...items) => ({
    apiVersion: 'v1',
    kind: 'List',
    items: items.map((item) => ({ ...item, metadata: { ...item.metadata, uid: item.kind } })),
  });
  const apply = (ctx, data) => ctx.client.apply(configMap('a', data), { fieldManager: 'w' });

  test('lets an apply change and remove what the reconciler had set', async () => {
    const events = [
      snapshot(widget('a', { x: '1', y: '1' }), configMap('a', { x: '1', y: '1' })),
      widget('a', { x: '2' }),
    ];
    expect(outline(await tell(events, { reconcile: ifPresent((object, ctx) => apply(ctx, object.spec)) }))).toEqual([]);
  });

  test.each([
    ['a copied resourceVersion', (object) => object.metadata.resourceVersion, []],
    ['what depends on the time', (_, ctx) => (ctx.now() < new Date('2025-06-01') ? 'valid' : '77'), []],
    ['anything else', () => 'other', ['error recorded-drift/stale-in-production a']],
  ])('and drift in %s', async (_, valueOf, expected) => {
    const events = [snapshot(widget('a', {}, { resourceVersion: '77' }), configMap('a', { value: '77' }))];
    const reconcile = ifPresent((object, ctx) => apply(ctx, { value: valueOf(object, ctx) }));
    expect(outline(await tell(events, { reconcile }, { drift: true, perturb: [] }))).toEqual(expected);
  });
});

test.each([
  ['live', 'warning'],
  ['client', 'error'],
])('deleting what ctx.%s finds no Source for: a fault gives a %s', async (reader, severity) => {
  const reconcile = ifPresent(async (object, ctx) => {
    if (!(await ctx[reader].get(Source, named('db')))) await ctx.client.delete(Widget, object.metadata);
  });
  const gap = reader === 'live' ? [deleted(source('db', '')), source('db', '')] : [];
  const report = await tell([source('db', ''), widget('a'), ...gap], { reconcile, watches: [wakeAll(Source)] });
  expect(outline(report)).toEqual([`${severity} fault-dependent/fault a`]);
});

test('the last good state is kept when only a missing input is left', async () => {
  const reconcile = ifPresent(async (object, ctx) => {
    const found = await Promise.all(object.spec.sources.map((name) => ctx.client.get(Source, named(name))));
    if (found.some(Boolean)) await keepChild(object, ctx, {});
  });
  const events = [source('db', ''), widget('a', { sources: ['db', 'typo'] }), widget('a', { sources: ['typo'] })];
  expect(outline(await tell(events, { reconcile }, { perturb: [] }))).toEqual(EXCUSED);
});
