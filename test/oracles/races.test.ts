// Another writer gets in between a reconcile's read and its write.
import { reproduce } from '#replay';
import { ConfigMap, configMap, generationChanged, ifPresent, keepChild, named } from '../support/story.js';
import { outline, Source, source, tell, Widget, widget } from '../support/story.js';

describe('a Conflict', () => {
  const events = [widget('a', { size: 1 }), widget('a', { size: 2 })];
  const FAILURES = { perturb: ['api-error'] };
  const keepSize = ifPresent((object, ctx) => keepChild(object, ctx, { size: `${object.spec.size}` }));
  const givesUp = (key, ctx) =>
    keepSize(key, ctx).catch((error) => {
      if (error.reason !== 'Conflict') throw error;
    });

  test.each([
    ['is retried like any error', { reconcile: keepSize }, []],
    ['may be ignored, if the other write wakes the key', { reconcile: givesUp, owns: [ConfigMap] }, []],
    ['may not be, if nothing does', { reconcile: givesUp }, ['error missed-reconcile/swallowed-error a']],
    [
      'may not be, if a filter drops that write',
      { reconcile: givesUp, owns: [{ ...ConfigMap, filter: generationChanged }] },
      ['error missed-reconcile/swallowed-error a'],
    ],
  ])('%s', async (_, reconciler, expected) => {
    expect(outline(await tell(events, reconciler, FAILURES))).toEqual(expected);
  });

  test('never meets an update that names no version', async () => {
    const reasons = new Set();
    const reconcile = ifPresent(({ spec }, { client }) =>
      client.update(configMap('target', { size: `${spec.size}` })).then(
        () => undefined,
        (error) => Promise.reject((reasons.add(error.reason), error)),
      ),
    );
    await tell([configMap('target'), ...events], { reconcile }, FAILURES);

    expect(reasons).toContain('InternalError');
    expect(reasons).not.toContain('Conflict');
  });

  test('is in the trace, and in the reproduction', async () => {
    const [found] = (await tell(events, { reconcile: givesUp }, FAILURES)).divergences;
    const again = (reconcile) => reproduce(found.reproduction, { name: 'widgets', for: Widget, reconcile });

    expect(found.trace).toContain('  somebody else writes to ConfigMap shop/a first');
    expect([(await again(givesUp)).verdict, (await again(keepSize)).verdict]).toEqual(['diverged', 'clean']);
  });
});

describe('two controllers that each add an entry to one ConfigMap', () => {
  const adding =
    (name, isLocked) =>
    async (_, { client, live }) => {
      const { data, metadata } = await live.get(ConfigMap, named('table'));
      const version = isLocked ? { resourceVersion: metadata.resourceVersion } : {};
      await client.update({ ...ConfigMap, metadata: named('table', version), data: { ...data, [name]: 'yes' } });
    };
  const both = (isLocked) => ({
    reconcile: adding('first', isLocked),
    alongside: [{ name: 'second', for: Widget, reconcile: adding('second', true) }],
  });
  const events = [configMap('table'), widget('a')];

  test('lose one if the other works between a read and a write with no version', async () => {
    const report = await tell(events, both(false), { perturb: ['timing'] });

    expect(outline(report)).toContain('error lost-update/stale-write a');
    expect(report.divergences[0].trace).toContain('  other controllers work meanwhile');
  });

  test('lose none with the version, whatever else goes wrong', async () => {
    expect(outline(await tell(events, both(true), { trials: 300 }))).toEqual([]);
  });
});

test('two keys of one controller never run at once', async () => {
  let most = 0;
  const reconcile = async (key, { live, memory }) => {
    memory.set(key.name, true);
    await live.get(Widget, key);
    most = Math.max(most, memory.size);
    memory.delete(key.name);
  };
  const other = { name: 'sources', for: Source, reconcile: (key, { live }) => live.get(Source, key).then(() => {}) };
  const events = [widget('a'), widget('b'), source('x', '1'), widget('c')];
  await tell(events, { reconcile, alongside: [other] }, { perturb: ['timing'] });

  expect(most).toBe(1);
});

test('an entry that a user adds to a list is lost to a patch of the whole list', async () => {
  const reconcile = ifPresent(async ({ metadata, spec: { taints = [] } }, { client }) => {
    if (taints.some(({ key }) => key === 'mine')) return;
    await client.patch(Widget, metadata, { spec: { taints: [...taints, { key: 'mine' }] } });
  });
  const events = [widget('a'), widget('a', { taints: [{ key: 'mine' }, { key: 'theirs' }] })];

  expect(outline(await tell(events, { reconcile }, { perturb: ['timing'] }))).toContain(
    'error lost-update/stale-write a',
  );
});
