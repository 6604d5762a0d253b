import {
  ConfigMap,
  configMap,
  copySource,
  deleted,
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

const FAULT = ['error fault-dependent/fault a'];
const apply = (ctx, object) => ctx.client.apply(object, { fieldManager: 'w', force: true });

test('early returns in two nested loops have blockers in both', async () => {
  const map = async (_, { client }) => {
    const keys = [];
    for (const { spec } of await client.list(Source)) {
      if (!spec.value) return [];
      for (const user of await client.list(Widget)) {
        if (!user.spec.source) return [];
        keys.push(user.metadata);
      }
    }
    return keys;
  };
  const events = [
    source('blank', ''),
    source('db', '1'),
    widget('a', { source: 'db' }),
    widget('b'),
    source('db', '2'),
  ];
  const reconcile = ifPresent((object, ctx) => object.spec.source && copySource(object.metadata, ctx));
  const report = await tell(events, { reconcile, watches: [{ ...Source, map }] }, { perturb: [] });

  expect(outline(report)).toEqual(['error missed-reconcile/early-return a']);
  expect(report.divergences[0].blockers.map(({ name }) => name)).toEqual(['blank', 'b']);
});

test.each([
  ['the same ConfigMap undo each other', () => 'shared', ['error hot-loop/fighting a,b']],
  ['a ConfigMap each do not', (name) => name, []],
])('two keys that poll and write %s', async (_, nameOf, expected) => {
  const reconcile = ifPresent(async ({ metadata: { name } }, ctx) => {
    await apply(ctx, configMap(nameOf(name), { name }));
    return { requeueAfterMs: 60_000 };
  });
  expect(outline(await tell([widget('a'), widget('b')], { reconcile }, { trials: 5 }))).toEqual(expected);
});

test.each([
  ['drawn again for its copy', (drawn) => drawn, FAULT],
  ['read back for its copy', (drawn, stored) => stored ?? drawn, []],
])('a password that is %s after a restart', async (_, choose, expected) => {
  const reconcile = ifPresent(async (_, { client, live, random }) => {
    const stored = await live.get(ConfigMap, named('server'));
    const password = choose(`pw${random.int(1e6, 1e7)}`, stored?.data.password);
    if (!stored) await client.create(configMap('server', { password }));
    if (!(await live.get(ConfigMap, named('client')))) await client.create(configMap('client', { password }));
  });
  expect(outline(await tell([widget('a')], { reconcile }, { perturb: ['restart'] }))).toEqual(expected);
});

test('a key that trips for good over its own half-done work', async () => {
  const reconcile = ifPresent(async (object, { client, live }) => {
    if (await live.get(ConfigMap, named('second'))) return;
    for (const name of ['first', 'second'])
      await client.create({ ...ConfigMap, metadata: named(name, ownedBy(object)) });
  });
  const report = await tell([widget('a')], { reconcile }, { perturb: ['restart'] });

  expect(outline(report)).toEqual([...FAULT, 'warning failing/AlreadyExists a']);
  expect(report.divergences[0].changes).toMatchObject([{ object: { name: 'second' }, actual: null }]);
});

test('a rollout that a restart skips', async () => {
  const reconcile = ifPresent(async (object, ctx) => {
    const old = await ctx.live.get(ConfigMap, object.metadata);
    await keepChild(object, ctx, object.spec);
    await apply(ctx, source('workload', 'x'));
    if (!old || old.data.size === object.spec.size) return;
    await ctx.client.patch(Source, named('workload'), {
      spec: { template: { annotations: { at: ctx.now().toISOString() } } },
    });
  });
  const report = await tell(
    [widget('a', { size: '1' }), widget('a', { size: '2' })],
    { reconcile },
    { perturb: ['restart'] },
  );

  expect(outline(report)).toEqual(FAULT);
  expect(report.divergences[0].trigger.line).toBe(2);
});

test('an update from a lagging cache that wipes what another key wrote, on every seed', async () => {
  const reconcile = ifPresent(async ({ metadata: { name } }, { client }) => {
    const table = await client.get(ConfigMap, named('table'));
    if (!table?.data[name])
      await client[table ? 'update' : 'create'](configMap('table', { ...table?.data, [name]: 'x' }));
  });
  for (const seed of [1, 2, 3]) {
    const report = await tell([widget('a'), widget('b'), widget('c')], { reconcile }, { seed });
    expect(report.divergences[0].needs).toContain('stale-cache');
  }
});

describe('one fault is one error:', () => {
  test('a crash in map is not also a miss', async () => {
    const watches = [{ ...Source, map: ({ metadata }) => [named(metadata.labels.user)] }];
    const events = [widget('a', { source: 'db' }), source('db', 'x')];
    expect(outline(await tell(events, { reconcile: copySource, watches }))).toEqual(['error crash/TypeError db']);
  });

  test('a refusal that is swallowed is not also a stale field', async () => {
    const reconcile = ifPresent((object, ctx) => keepChild(object, ctx, { [object.spec.key]: 'x' }).catch(() => {}));
    const events = [widget('a', { key: 'good' }), widget('a', { key: 'not good' })];
    expect(outline(await tell(events, { reconcile }, { perturb: [] }))).toEqual(['error rejected-write/data a']);
  });

  test('a miss is not also a fault, when a restart makes it for good', async () => {
    const isIn = ({ metadata }) => metadata.labels?.managed === 'yes';
    const reconcile = ifPresent((object, ctx) =>
      isIn(object) ? keepChild(object, ctx, {}) : ctx.client.delete(ConfigMap, object.metadata),
    );
    const events = [widget('a', {}, { labels: { managed: 'yes' } }), widget('a')];
    const report = await tell(events, { for: { ...Widget, filter: ({ object }) => isIn(object) }, reconcile });
    expect(outline(report)).toEqual(['error missed-reconcile/filtered a']);
  });

  test('a value in List order is not also a miss of its own write', async () => {
    const reconcile = ifPresent(async (object, ctx) =>
      keepChild(object, ctx, { all: (await ctx.client.list(Source)).map(({ spec }) => spec.value).join() }),
    );
    const events = [source('x', '1'), source('y', '2'), source('z', '3'), widget('a')];
    const report = await tell(
      events,
      { reconcile, watches: [{ ...Source, map: () => [named('a')] }] },
      { trials: 200 },
    );
    expect(outline(report)).toEqual(['error order-dependent/list-order a']);
  });
});

test('a child that a fault leaves behind is traced to the deletion that should have removed it', async () => {
  const reconcile = async (key, ctx) => {
    if (await ctx.client.get(Widget, key)) await apply(ctx, configMap(key.name));
    else await ctx.client.delete(ConfigMap, key);
  };
  const report = await tell([widget('a'), deleted(widget('a'))], { reconcile }, { perturb: ['restart'] });

  expect(report.divergences).toMatchObject([
    {
      summary: 'For Widget shop/a, ConfigMap shop/a is left over long after a restart, and does not exist otherwise.',
      trigger: { line: 2 },
    },
  ]);
});

test.each([
  ['after', FAULT],
  ['before', []],
])("somebody else's volume that is resized %s the evidence is overwritten", async (when, expected) => {
  const reconcile = ifPresent(async (object, ctx) => {
    const old = await ctx.live.get(ConfigMap, object.metadata);
    const resize = () =>
      old &&
      old.data.size !== object.spec.size &&
      ctx.client.patch(Source, named('volume'), { spec: { value: object.spec.size } });
    if (when === 'before') await resize();
    await keepChild(object, ctx, object.spec);
    await resize();
  });
  const start = {
    apiVersion: 'v1',
    kind: 'List',
    items: [source('volume', '1Gi', { uid: 'v' }), widget('a', { size: '1Gi' }, { uid: 'a' })],
  };
  const report = await tell([start, widget('a', { size: '2Gi' })], { reconcile });

  expect(outline(report)).toEqual(expected);
  for (const { needs } of report.divergences) expect(needs).toEqual(['restart']);
});

test('a child that is only ever created is stale, although the key fails from scratch too', async () => {
  const reconcile = ifPresent(({ spec, metadata }, { client }) => client.create(configMap(metadata.name, spec)));
  const watches = [{ ...ConfigMap, map: ({ metadata }) => [metadata] }];
  const report = await tell(
    [widget('a', { size: '1' }), widget('a', { size: '2' })],
    { reconcile, watches },
    { perturb: [] },
  );

  expect(outline(report)).toEqual(['error failing/AlreadyExists a', 'error history-dependent/history a']);
  expect(report.divergences.map(({ trigger }) => trigger.line)).toEqual([1, 2]);
});

describe('a child in another namespace than its owner', () => {
  const reconcile = ifPresent((object, ctx) =>
    apply(ctx, { ...ConfigMap, metadata: { namespace: 'system', name: 'a', ...ownedBy(object) } }),
  );

  test('would be collected', async () => {
    expect(outline(await tell([widget('a')], { reconcile }))).toEqual([
      'warning rejected-write/metadata.ownerReferences a',
    ]);
  });

  test('is fine, and wakes it, when the owner names no namespace', async () => {
    const events = [{ ...Widget, metadata: { name: 'a' } }];
    expect(outline(await tell(events, { reconcile, owns: [ConfigMap] }, { whatIf: true }))).toEqual([]);
  });
});

describe('a child that was there before the log began', () => {
  const parent = { ...widget('a', { size: '1' }, { uid: 'a' }), status: { size: '1' } };
  const child = { ...configMap('a', { size: '1' }), metadata: named('a', { uid: 'child', ...ownedBy(parent) }) };
  const start = { apiVersion: 'v1', kind: 'List', items: [parent, child] };
  const skipping = (isDone) =>
    ifPresent(async (object, ctx) => {
      if (isDone(object, await ctx.live.get(ConfigMap, object.metadata))) return;
      await keepChild(object, ctx, object.spec);
      await ctx.client.updateStatus({ ...object, status: object.spec });
    });

  test.each([
    ['is never updated', (_, found) => found, [widget('a', { size: '2' })], 'data.size'],
    ['is never rebuilt', ({ spec, status }) => spec.size === status?.size, [], ''],
  ])('and %s', async (_, isDone, later, path) => {
    const run = (reconcile) => tell([start, ...later], { reconcile, owns: [ConfigMap] }, { whatIf: true, trials: 10 });
    const report = await run(skipping(isDone));

    expect(outline(report)).toEqual(['error history-dependent/history a']);
    expect(report.divergences[0].changes[0]).toMatchObject({ object: { kind: 'ConfigMap' }, path });
    expect(outline(await run(skipping(() => false)))).toEqual([]);
  });
});
