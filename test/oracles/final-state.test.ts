import { createHash } from 'node:crypto';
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
  Service,
  Source,
  source,
  tell,
  watchSources,
  Widget,
  widget,
} from '../support/story.js';

const watchAll = {
  ...Source,
  map: async (_, { client }) => (await client.list(Widget)).map(({ metadata }) => named(metadata.name)),
};
const resized = [widget('a', { size: '1' }), widget('b', { size: '1' }), widget('a', { size: '2' })];

describe('order-dependent', () => {
  const events = [source('x', '1'), source('y', '2'), widget('a')];
  const joining = (arrange) =>
    ifPresent(async (object, ctx) =>
      keepChild(object, ctx, { all: arrange((await ctx.client.list(Source)).map(({ spec }) => spec.value)).join() }),
    );

  test('a value joined in List order', async () => {
    const report = await tell(events, { reconcile: joining((values) => values), watches: [watchAll] });
    expect(outline(report)).toEqual(['error order-dependent/list-order a']);
    expect(report.divergences[0]).toMatchObject({
      needs: ['list-order'],
      changes: [{ path: 'data.all', expected: '1,2', actual: '2,1' }],
    });
  });

  test('not when it is sorted first', async () => {
    expect(outline(await tell(events, { reconcile: joining((values) => values.sort()), watches: [watchAll] }))).toEqual(
      [],
    );
  });

  test('not when only the keys of embedded JSON move', async () => {
    const reconcile = ifPresent(async (object, ctx) => {
      const sources = await ctx.client.list(Source);
      await keepChild(object, ctx, {
        all: JSON.stringify(Object.fromEntries(sources.map(({ metadata, spec }) => [metadata.name, spec.value]))),
      });
    });
    expect(outline(await tell(events, { reconcile, watches: [watchAll] }))).toEqual([]);
  });
});

describe('fault-dependent', () => {
  const generated = (reader) =>
    ifPresent(async (object, ctx) => {
      const labels = { widget: object.metadata.name };
      if ((await ctx[reader].list(ConfigMap, { namespace: 'shop', labels })).length > 0) return;
      await ctx.client.create({
        ...ConfigMap,
        metadata: { namespace: 'shop', generateName: 'child-', labels, ...ownedBy(object) },
      });
    });

  test('a child made twice because the cache lagged', async () => {
    const report = await tell(resized, { reconcile: generated('client'), owns: [ConfigMap] });
    expect(report.divergences).toMatchObject([
      { kind: 'fault-dependent', severity: 'error', changes: [{ path: '', expected: null }] },
    ]);
    expect(report.divergences[0].needs).toContain('stale-cache');
  });

  test('not when it looks on the server', async () => {
    expect(outline(await tell(resized, { reconcile: generated('live'), owns: [ConfigMap] }))).toEqual([]);
  });

  test('a second step that a restart skips for good', async () => {
    const reconcile = ifPresent(async (object, ctx) => {
      if (await ctx.live.get(ConfigMap, object.metadata)) return;
      await keepChild(object, ctx, {});
      await ctx.client.create(configMap(`${object.metadata.name}-extra`));
    });
    const report = await tell([widget('a')], { reconcile }, { perturb: ['restart'] });
    expect(report.divergences).toMatchObject([
      { kind: 'fault-dependent', needs: ['restart'], changes: [{ object: { name: 'a-extra' }, actual: null }] },
    ]);
  });

  test('a stopped reconcile runs none of its catch or finally blocks', async () => {
    let [started, ended] = [0, 0];
    const reconcile = ifPresent(async (object, ctx) => {
      started++;
      try {
        await keepChild(object, ctx, {});
      } finally {
        ended++;
      }
    });
    await tell([widget('a')], { reconcile }, { perturb: ['restart'] });
    expect(ended).toBeLessThan(started);
  });
});

describe('history-dependent', () => {
  test('a field that is set once and never updated', async () => {
    const reconcile = ifPresent((object, ctx) =>
      keepChild(object, ctx, (old) => ({ size: old.size ?? object.spec.size })),
    );
    const report = await tell(resized, { reconcile });
    expect(outline(report)).toEqual(['error history-dependent/history a']);
    expect(report.divergences[0].changes).toMatchObject([{ path: 'data.size', expected: '2', actual: '1' }]);
  });

  test('although another key never stops failing', async () => {
    const reconcile = ifPresent(async (object, ctx) => {
      await keepChild(object, ctx, (old) => ({ size: old.size ?? object.spec.size }));
      if (object.metadata.name === 'b') throw new Error('broken');
    });
    const report = await tell([...resized, widget('b', { size: '2' })], { reconcile }, { trials: 10 });
    expect(outline(report)).toEqual(['error history-dependent/history a', 'warning failing/error b']);
  });

  test('a field that is random from scratch, and fixed after this history', async () => {
    const reconcile = ifPresent((object, ctx) =>
      keepChild(object, ctx, (old) => ({
        size: object.spec.size,
        port: old.size && old.size !== object.spec.size ? '9002' : (old.port ?? `${ctx.random.int(1, 999)}`),
      })),
    );
    expect(outline(await tell(resized, { reconcile }, { perturb: [] }))).toEqual(['error history-dependent/history a']);
  });

  test('the orphan of a deleted parent', async () => {
    const reconcile = ifPresent(
      async ({ metadata }, { client, live }) =>
        void ((await live.get(ConfigMap, metadata)) ?? (await client.create(configMap(metadata.name)))),
    );
    expect(outline(await tell([widget('a'), deleted(widget('a'))], { reconcile }))).toEqual([
      'error history-dependent/history a',
    ]);
  });

  test('a deleted child that a flag keeps from being rebuilt', async () => {
    const reconcile = ifPresent(async (object, ctx) => {
      if (object.status?.made) return;
      await keepChild(object, ctx, {});
      await ctx.client.updateStatus({ ...object, status: { made: true } });
    });
    expect(outline(await tell([widget('a'), deleted(configMap('a'))], { reconcile, owns: [ConfigMap] }))).toEqual([
      'error history-dependent/history a',
    ]);
  });

  const keepingLastGood = ifPresent(
    async (object, ctx) =>
      (await ctx.client.get(Source, named(object.spec.source))) && copySource(object.metadata, ctx),
  );
  test.each([
    ['was deleted', deleted(source('db', 'x'))],
    ['was swapped for one that never existed', widget('a', { source: 'typo' })],
  ])('only a warning when its input %s', async (_, last) => {
    const report = await tell([source('db', 'x'), widget('a', { source: 'db' }), last], {
      reconcile: keepingLastGood,
      watches: [watchSources],
    });
    expect(outline(report)).toEqual(['warning history-dependent/history a']);
  });

  test('only a warning for what goes to whoever comes first', async () => {
    const reconcile = ifPresent(async (object, ctx) => {
      const taken = (await ctx.live.list(ConfigMap)).length;
      await keepChild(object, ctx, (old) => ({ slot: old.slot ?? `${taken}` }));
    });
    expect((await tell([widget('b'), widget('a')], { reconcile })).verdict).toBe('clean');
  });
});

describe('what differs between any two runs is not reported:', () => {
  const sticky = (make) =>
    ifPresent((object, ctx) =>
      keepChild(object, ctx, (old) => ({ size: object.spec.size, kept: old.kept ?? make(object, ctx) })),
    );

  test.each([
    ['a random password', sticky((_, ctx) => `${ctx.random.int(0, 1e9)}`)],
    ['one of two random values', sticky((_, ctx) => `${ctx.random.int(0, 1)}`)],
    ['the time of creation', sticky((_, ctx) => ctx.now().toISOString())],
    ['a random key in embedded JSON', sticky((_, ctx) => JSON.stringify({ [`port-${ctx.random.int(0, 999)}`]: 'db' }))],
    [
      'a resourceVersion',
      ifPresent((object, ctx) => keepChild(object, ctx, { seen: object.metadata.resourceVersion })),
    ],
  ])('%s', async (_, reconcile) => {
    expect(outline(await tell(resized, { reconcile, owns: [ConfigMap] }))).toEqual([]);
  });

  test('a generated name and an address, in other names, in values and hashed', async () => {
    const reconcile = ifPresent(async (object, ctx) => {
      const labels = { widget: object.metadata.name };
      const metadata = { namespace: 'shop', generateName: 'w-', labels, ...ownedBy(object) };
      const [
        service = await ctx.client.create({ ...Service, metadata, spec: { type: 'NodePort', ports: [{ port: 80 }] } }),
      ] = await ctx.live.list(Service, { labels });
      const url = `http://${service.metadata.name}.shop:80?ip=${service.spec.clusterIP}`;
      const data = { url, hash: createHash('sha1').update(url).digest('hex') };
      await ctx.client.apply(
        { ...ConfigMap, metadata: named(`${service.metadata.name}-0`, ownedBy(service)), data },
        { fieldManager: 'w' },
      );
    });
    const events = [...resized, deleted(widget('b')), widget('b', { size: '3' })];
    expect(outline(await tell(events, { reconcile, owns: [Service] }))).toEqual([]);
  });

  test('what an outside writer adds to a child', async () => {
    const reconcile = ifPresent((object, ctx) => keepChild(object, ctx, (old) => ({ ...old, size: object.spec.size })));
    expect(
      outline(await tell([...resized, configMap('a', { note: 'mine' })], { reconcile, owns: [ConfigMap] })),
    ).toEqual([]);
  });
});
