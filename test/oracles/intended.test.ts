import {
  ConfigMap,
  configMap,
  deleted,
  Deployment,
  deployment,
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
    ['the previous value', (old) => ({ previous: old.size }), []],
    ['the last few values', (old) => ({ sizes: [...(old.sizes ?? []), old.size].slice(-5) }), []],
    ['but a list that only grows is', (old) => ({ history: [...(old.history ?? []), old.size] }), STALE],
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

describe('a child that stays while the reconciler makes none:', () => {
  const reconcile = ifPresent(async (object, ctx) => {
    const { size, hold, extra } = object.spec;
    if (hold || object.metadata.annotations?.['example.com/x']) return;
    if (size === 'huge') await ctx.client.updateStatus({ ...object, status: { word: 'no' } });
    else if (extra) await keepChild(object, ctx, { size });
  });
  const edited = (spec, metadata = {}) => widget('a', { size: '1', extra: true, ...spec }, metadata);

  test.each([
    ['a switch that holds back an edit', edited({ hold: true, size: '2' }), []],
    ['an annotation that does', edited({ size: '2' }, { annotations: { 'example.com/x': 'y' } }), []],
    ['a switch with nothing to hold back', edited({ hold: true }), EXCUSED],
    ['a spec that the status objects to', edited({ size: 'huge' }), EXCUSED],
    ['a feature that is switched off', edited({ extra: false }), STALE],
    ['the same, with an edit after it', edited({ extra: false, size: '2' }), STALE],
    ['the same, beside a field that only sounds like a switch', edited({ extra: false, paused: true }), STALE],
  ])('%s', async (_, last, expected) => {
    expect(outline(await tell([edited({}), last], { reconcile }, { perturb: [] }))).toEqual(expected);
  });
});

describe('a field that does not follow an edit', () => {
  const stale = (spec) => [widget('a', { size: '1', ...spec }), widget('a', { size: '2', ...spec })];
  const judge = async (events, dataOf) => {
    const reconcile = ifPresent((object, ctx) => keepChild(object, ctx, (old) => dataOf(object.spec, old)));
    return outline(await tell(events, { reconcile }, { perturb: [] }));
  };

  test('is gated by a field that does nothing else', async () => {
    expect(
      await judge(stale({ mode: 'm' }), ({ size, mode }, old) => ({ size: mode ? (old.size ?? size) : size })),
    ).toEqual([]);
  });

  test('is a bug in a branch that builds something else', async () => {
    const dataOf = ({ size, mode }, old) => (mode ? { size: old.size ?? size, mode } : { size });
    expect(await judge(stale({ mode: 'm' }), dataOf)).toEqual(STALE);
  });

  test('is a bug if only another edit brings it up to date', async () => {
    const events = [widget('a', { size: '1', image: 'x' }), ...stale({ image: 'y' })];
    expect(await judge(events, (spec, old) => (old.image === spec.image ? old : spec))).toEqual(STALE);
  });

  test('is a bug if it was taken out of the spec', async () => {
    const events = [
      widget('a', { size: '1', note: 'n1' }),
      widget('a', { size: '2', note: 'n2' }),
      widget('a', { size: '3' }),
    ];
    expect(await judge(events, (spec, old) => ({ ...old, ...spec }))).toEqual(STALE);
  });

  test.each([
    ['waits for a timer', true, []],
    ['has none', false, ['error missed-reconcile/no-requeue a']],
  ])('until the next day, and %s', async (_, requeues, expected) => {
    const reconcile = ifPresent(async (object, ctx) => {
      const leftMs = Date.parse(object.metadata.creationTimestamp) + 86_400_000 - ctx.now().getTime();
      await keepChild(object, ctx, (old) => ({ size: leftMs > 0 ? (old.size ?? object.spec.size) : object.spec.size }));
      return requeues ? { requeueAfterMs: leftMs } : undefined;
    });
    expect(outline(await tell(stale({}), { reconcile }, { perturb: [] }))).toEqual(expected);
  });

  test.each([
    ['follows once a Deployment is ready', true, []],
    ['does not follow even then', false, STALE],
  ])('and %s', async (_, follows, expected) => {
    const reconcile = ifPresent(async (object, ctx) => {
      const { metadata, status } = await ctx.client.apply(deployment(object), { fieldManager: 'w' });
      const isReady = follows && status?.observedGeneration === metadata.generation && status.readyReplicas === 1;
      await keepChild(object, ctx, (old) => ({ size: isReady ? object.spec.size : (old.size ?? object.spec.size) }));
    });
    expect(outline(await tell(stale({}), { reconcile, owns: [Deployment] }, { perturb: [] }))).toEqual(expected);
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
    ['while the object is still there', events, (name, names) => names.includes(name), []],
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
    expect(outline(await tell(events, { reconcile: allocating('live') }))).toEqual([]);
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

  test.each([
    ['of an input may be protecting its user', [], 'warning'],
    ['of an input whose user has gone never ends', [deleted(widget('a'))], 'error'],
  ])('%s', async (_, later, severity) => {
    const reconcile = ifPresent(async (_object, { client, live }) => {
      const input = await live.get(Source, named('input'));
      if (!input || input.metadata.finalizers) return;
      await client.update({ ...input, metadata: { ...input.metadata, finalizers: ['example.com/in-use'] } });
    });
    const events = [source('input', ''), widget('a'), deleted(source('input', '')), ...later];
    expect(outline(await tell(events, { reconcile }, { perturb: [] }))).toEqual([
      `${severity} stuck-deletion/finalizer input`,
    ]);
  });
});

describe('an old child that is still there', () => {
  /** Makes a ConfigMap for each size, and deletes all but the newest few. */
  const keeping = (mostOf) =>
    ifPresent(async (object, { client, live }) => {
      await client.apply(configMap(`a-${String(object.spec.size).padStart(3, '0')}`), { fieldManager: 'w' });
      const old = (await live.list(ConfigMap)).slice(0, -mostOf(object.spec));
      for (const { metadata } of old) await client.delete(ConfigMap, metadata);
    });

  test.each([
    ['as one of the last two', () => 2, []],
    ['as one of the last ten, which the log never reaches', () => 10, []],
    ['because a field asks for that', ({ policy }) => (policy ? Infinity : 1), []],
    ['whatever that field says', () => Infinity, STALE],
  ])('%s', async (_, mostOf, expected) => {
    const events = [1, 2, 3].map((size) => widget('a', { size, policy: 'Retain' }));
    expect(outline(await tell(events, { reconcile: keeping(mostOf) }, { perturb: [] }))).toEqual(expected);
  });
});

test('children that are named by their revision are alike', async () => {
  const reconcile = ifPresent(async (object, { client, live }) => {
    const last = (await live.list(ConfigMap)).at(-1);
    if (last?.data.size === object.spec.size) return;
    await client.create(configMap(`a-${Number(last?.metadata.name.slice(2) ?? 100) + 1}`, { size: object.spec.size }));
    if (last) await client.delete(ConfigMap, last.metadata);
  });
  const report = await tell(resized, { reconcile }, { perturb: [] });
  expect([outline(report), report.accepted.map(({ reason }) => reason).sort()]).toEqual([
    [],
    ['it counts the changes', 'older ones go as new ones come'],
  ]);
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
  ['for good', () => true, EXCUSED],
  ['until its spec changes', (old, { metadata }) => old.seen === metadata.generation, STALE],
])('an object that has its result and ignores a later input %s', async (_, isDone, expected) => {
  const reconcile = keepStatus(async (old, object, { client }) =>
    old.value && isDone(old, object)
      ? old
      : { seen: object.metadata.generation, value: (await client.get(Source, named('db'))).spec.value },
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
    [
      'what depends on the time',
      (_, ctx) => (ctx.now() < new Date('2025-06-01') ? 'valid' : '77'),
      ['error missed-reconcile/no-requeue a'],
    ],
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
