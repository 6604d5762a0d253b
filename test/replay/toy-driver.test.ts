// A third kind of reconciler, to show that the engine needs nothing of one but the `Driver` interface.
import { historyOfText } from '#events';
import { refOf } from '#kube';
import { replay, reproduce } from '#replay';
import { formatReport } from '#reporting';
import { objectOf, type Driver } from '#trial';
import { ConfigMap, logOf, outline, ownedBy, Source, source, Widget, widget } from '../support/story.js';

/** Runs `rule` on every Widget at its start, and whenever an object of a watched kind changes. It can see nothing else. */
function ruleDriver(watched: (typeof Widget)[], rule): Driver {
  return {
    name: 'toy',
    version: 'v1',
    abilities: new Set(['deterministic', 'virtual-clock']),
    start(world) {
      const { cluster, seen } = world;
      for (const type of [Widget, Source, ConfigMap]) seen.requestedKinds.add(world.use(type, true));
      for (const type of watched) seen.watchedKinds.add(world.use(type, true));
      world.restarted();
      let isDue = true;
      world.onWrite = (write) =>
        void (isDue ||= seen.watchedKinds.has(write.kind) && objectOf(write).kind !== 'ConfigMap');
      const put = (object) => {
        world.writer = world.begin(undefined);
        world.writer.requests.push({ verb: 'apply', ref: refOf(object), onStatus: false });
        cluster.apply(object, { manager: 'toy' });
        world.handled(world.writer);
        world.writer = undefined;
      };
      return {
        async settle() {
          if (isDue) for (const object of cluster.list(Widget)) put(rule(object, cluster));
          isDue = false;
          return 'idle';
        },
        stop() {},
      };
    },
  };
}

const child = (owner, name, data) => ({ ...ConfigMap, metadata: { namespace: 'shop', name, ...ownedBy(owner) }, data });
const copy = (owner, cluster) =>
  child(owner, owner.metadata.name, cluster.get(Source, { namespace: 'shop', name: owner.spec.source })?.spec);
const events = [
  source('db', 'old'),
  source('cache', 'x'),
  widget('a', { source: 'db' }),
  widget('b', { source: 'cache' }),
  source('db', 'new'),
];
const run = async (driver: Driver, story = events) =>
  replay(await historyOfText(logOf(story), 'story.jsonl'), driver, { trials: 5 });

test('a miss is found, explained, shrunk, reported and reproduced', async () => {
  const report = await run(ruleDriver([Widget], copy));
  const [{ id, trigger, minimal, reproduction }] = report.divergences;

  expect(outline(report)).toEqual(['error missed-reconcile/no-watch a']);
  expect([trigger.line, minimal, reproduction.events.map(({ line }) => line)]).toEqual([5, true, [1, 3, 5]]);
  expect(formatReport(report)).toMatch(/expected +"new"[^]*unchecked \| cached reads/);
  expect((await reproduce(reproduction, ruleDriver([Widget], copy))).divergences).toMatchObject([{ id }]);
  expect((await reproduce(reproduction, ruleDriver([Widget, Source], copy))).verdict).toBe('clean');
});

test('so is a child that is left behind', async () => {
  const driver = ruleDriver([Widget], (owner) => child(owner, `size-${owner.spec.size}`, {}));

  expect(outline(await run(driver, [widget('a', { size: 1 }), widget('a', { size: 2 })]))).toEqual([
    'error history-dependent/history a',
  ]);
});

test('a sound one is clean, and the report says what its driver cannot do', async () => {
  const { verdict, notChecked, coverage } = await run(ruleDriver([Widget, Source], copy));

  expect([verdict, coverage.reconciles, coverage.writes]).toEqual(['clean', null, { ConfigMap: 3 }]);
  expect(notChecked.map(({ check }) => check)).toEqual(expect.arrayContaining(['lost-status', 'cached reads']));
  expect(notChecked.map(({ check }) => check)).not.toContain('timers');
});
