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
  Service,
  tell,
  Widget,
  widget,
} from '../support/story.js';

describe('rejected-write', () => {
  const exposing = (ports) =>
    ifPresent(async (object, { client, live }) => {
      if (!(await live.get(Service, object.metadata)))
        await client.create({ ...Service, metadata: named(object.metadata.name, ownedBy(object)), spec: { ports } });
    });

  test('names the refused field, without its index', async () => {
    const report = await tell([widget('a')], { reconcile: exposing([{ port: 80 }, { port: 81, name: 'b' }]) });
    expect(outline(report)).toEqual(['error rejected-write/spec.ports.name a']);
    expect(report.divergences[0].summary).toContain('spec.ports[0].name: Required value');
  });

  test('lasts until a run that is not refused', async () => {
    const [{ occurrences }] = (
      await tell([widget('a'), deleted(widget('a'))], { reconcile: exposing([{ port: 0 }]) }, { trials: 1 })
    ).divergences;
    expect(occurrences.map(({ staleFrom, staleUntil }) => Date.parse(staleUntil) - Date.parse(staleFrom))).toEqual([
      60_000,
    ]);
  });

  test('is quiet about races', async () => {
    const events = [widget('a'), widget('a', { n: 1 }), deleted(widget('a')), widget('a')];
    expect(outline(await tell(events, { reconcile: exposing([{ port: 80 }]), owns: [Service] }))).toEqual([]);
  });

  test('is quiet when the reconciler replaces an object that it may not change', async () => {
    const reconcile = ifPresent(async ({ metadata }, { client, live }) => {
      const object = await live.get(Widget, metadata);
      const wanted = {
        ...ConfigMap,
        metadata: named('a', ownedBy(object)),
        immutable: true,
        data: { n: `${object.spec.n}` },
      };
      if (!(await live.get(ConfigMap, named('a')))) return void (await client.create(wanted));
      await client.update(wanted).catch(async (error) => {
        if (error.reason !== 'Invalid') throw error;
        await client.delete(ConfigMap, named('a'));
      });
    });
    expect(
      outline(await tell([widget('a', { n: 1 }), widget('a', { n: 2 })], { reconcile, owns: [ConfigMap] })),
    ).toEqual([]);
  });
});

describe('lost-status', () => {
  const marking = (keepsStatus) =>
    ifPresent(async (object, { client }) => {
      const status = (object.status = { seen: true });
      if (!object.metadata.labels)
        await client.update(Object.assign(object, { metadata: { ...object.metadata, labels: { a: 'b' } } }));
      await client.updateStatus({ ...object, status: { ...(keepsStatus ? status : object.status), ready: true } });
    });

  test('an update wipes what was set in memory', async () => {
    const report = await tell([widget('a')], { reconcile: marking(false) });
    expect(outline(report)).toEqual(['warning lost-status/overwritten-by-update a']);
    expect(report.divergences[0].changes).toMatchObject([{ path: 'status.seen', expected: true }]);
  });

  test('not when the reconciler kept a copy', async () => {
    expect(outline(await tell([widget('a')], { reconcile: marking(true) }))).toEqual([]);
  });
});

describe('hot-loop', () => {
  const writing = (status) =>
    ifPresent(async (object, ctx) => void (await ctx.client.updateStatus({ ...object, status: status(object, ctx) })));

  test.each([
    ['a counter', ({ status }) => ({ runs: (status?.runs ?? 0) + 1 })],
    ['the clock', (_, ctx) => ({ at: ctx.now().toISOString() })],
  ])('a status that holds %s', async (_, status) => {
    expect(outline(await tell([widget('a')], { reconcile: writing(status) }, { trials: 5 }))).toEqual([
      'error hot-loop/self-triggering a',
    ]);
  });

  test('a keyed list that only changes its order is named', async () => {
    const reconcile = ifPresent(async (object, { client }) => {
      const service = await client.get(Service, object.metadata);
      const ports = service?.spec.ports.toReversed() ?? [80, 443].map((port) => ({ name: `port-${port}`, port }));
      if (service) await client.update({ ...service, spec: { ...service.spec, ports } });
      else await client.create({ ...Service, metadata: named('a', ownedBy(object)), spec: { ports } });
    });
    const { divergences } = await tell([widget('a')], { reconcile, owns: [Service] }, { trials: 1 });
    expect(divergences).toMatchObject([{ kind: 'hot-loop', changes: [{ path: 'spec.ports' }] }]);
  });

  test('two reconcilers that undo each other', async () => {
    const setting = (color) => ifPresent((object, ctx) => keepChild(object, ctx, { color }));
    const rival = { name: 'rival', for: Widget, owns: [ConfigMap], reconcile: setting('blue') };
    expect(
      outline(await tell([widget('a')], { reconcile: setting('red'), owns: [ConfigMap], alongside: [rival] })),
    ).toEqual(['error hot-loop/fighting a']);
  });

  test('not a hundred steps that come to an end', async () => {
    const reconcile = writing(({ status }) => ({ step: Math.min((status?.step ?? 0) + 1, 100) }));
    expect(outline(await tell([widget('a')], { reconcile }, { trials: 10 }))).toEqual([]);
  });

  test('not a heartbeat on a timer', async () => {
    const beat = writing((_, ctx) => ({ at: ctx.now().toISOString() }));
    const reconcile = async (key, ctx) => (await beat(key, ctx), { requeueAfterMs: 10_000 });
    expect(
      outline(await tell([widget('a')], { for: { ...Widget, filter: generationChanged }, reconcile }, { trials: 6 })),
    ).toEqual([]);
  });
});

describe('stuck-deletion', () => {
  const holding = (releases) =>
    ifPresent(async (object, { client }) => {
      const { deletionTimestamp, finalizers = [] } = object.metadata;
      const others = finalizers.filter((name) => name !== 'example.com/hold');
      if (deletionTimestamp && !releases) return;
      await client.update({
        ...object,
        metadata: { ...object.metadata, finalizers: deletionTimestamp ? others : [...others, 'example.com/hold'] },
      });
    });

  test.each([
    ['it added', [widget('a'), deleted(widget('a'))]],
    ['the object came with', [widget('a', {}, { finalizers: ['example.com/hold'] }), deleted(widget('a'))]],
    ['blocks a new object of the same name', [widget('a'), deleted(widget('a')), widget('a')]],
  ])('a finalizer that %s', async (_, events) => {
    expect(outline(await tell(events, { reconcile: holding(false) }))).toEqual(['error stuck-deletion/finalizer a']);
  });

  test('not when someone else’s finalizer holds it', async () => {
    const events = [widget('a', {}, { finalizers: ['other.com/hold'] }), deleted(widget('a'))];
    expect(outline(await tell(events, { reconcile: holding(true) }))).toEqual([]);
  });
});

describe('failing', () => {
  const failingFor =
    (failures) =>
    (_, { memory }) => {
      if (memory.set('runs', (memory.get('runs') ?? 0) + 1).get('runs') <= failures) throw new Error('not ready');
    };

  test('a key that never succeeds', async () => {
    const report = await tell([widget('a')], { reconcile: failingFor(Infinity) });
    expect(outline(report)).toEqual(['warning failing/error a']);
    expect(report.divergences[0].summary).toContain('not ready');
  });

  test('an error with an empty reason lists the id that it had with an empty cause', async () => {
    const reconcile = () => Promise.reject(Object.assign(new Error('not ready'), { reason: '' }));

    expect((await tell([widget('a')], { reconcile })).divergences).toMatchObject([
      { cause: 'error', formerIds: ['3a40baa026fb'] },
    ]);
  });

  test('only a warning if a restart merely wakes it to find that an input is gone', async () => {
    const reconcile = ifPresent(async (_, { live }) => {
      if (!(await live.get(ConfigMap, named('input')))) throw new Error('no input');
    });
    const events = [configMap('input'), widget('a'), deleted(configMap('input'))];

    expect(outline(await tell(events, { reconcile }))).toEqual(['warning failing/error a']);
  });

  test('not one that succeeds in the end', async () => {
    expect(outline(await tell([widget('a')], { reconcile: failingFor(12) }))).toEqual([]);
  });
});

describe('crash', () => {
  test('a TypeError', async () => {
    const report = await tell([widget('a')], { reconcile: ifPresent((object) => object.spec.template.size) });
    expect(outline(report)).toEqual(['error crash/TypeError a']);
  });

  test('a map that returns no keys', async () => {
    const report = await tell([widget('a')], { reconcile() {}, watches: [{ ...Widget, map: () => ['shop/a'] }] });
    expect(report.divergences).toMatchObject([
      { kind: 'crash', summary: expect.stringContaining('map must return an array of keys') },
    ]);
  });

  test('not one that the module catches', async () => {
    const reconcile = (key, ctx) => ifPresent((object) => object.spec.template.size)(key, ctx).catch(() => {});
    expect(outline(await tell([widget('a')], { reconcile }))).toEqual([]);
  });
});
