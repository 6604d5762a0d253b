import { readFileSync } from 'node:fs';
import { historyOfText } from '#events';
import { refOf } from '#kube';
import { replay, type TimelineStep } from '#replay';
import type { Driver } from '#trial';
import { ConfigMap, ifPresent, keepChild, logOf, named, ownedBy, tell, Widget, widget } from '../support/story.js';

/** Such as `write update orders 15Gi`, with the values that are at issue. */
function lineOf(step?: TimelineStep) {
  if (!step) return '';
  const { type, action, verb, object, fields = [], names = [], isEarly, isInjected } = step as Record<string, never>;
  const values = fields.filter(({ isAtIssue }) => isAtIssue).map(({ value }) => value ?? 'removed');
  const notes = [isEarly && 'early', isInjected && 'injected'];
  return [type, action ?? verb, object?.['name'], ...values, ...names, ...notes].filter(Boolean).join(' ');
}

async function timelineOfExample(name: string, kind: string) {
  const path = `examples/reconcilers/${name}`;
  const { default: versions } = await import(`../../${path}.ts`);
  const faulty = [versions].flat().find(({ version }) => version === 'faulty');
  const history = await historyOfText(readFileSync(`${path}.yaml`, 'utf8'), `${name}.yaml`);
  const { divergences } = await replay(history, faulty, { seed: 1 });
  return divergences.find((divergence) => divergence.kind === kind)!.timeline!;
}

test.each([
  ['interrupted-resize', 'fault-dependent', 'write update data-orders-0 15Gi', 'restart', 'write create orders'],
  [
    'unsorted-list',
    'order-dependent',
    'list node-a node-b',
    'list node-b node-a',
    'write create edge 192.0.2.2,192.0.2.1',
  ],
  ['fallible-handler', 'missed-reconcile', '', 'refusal list injected', 'queued'],
  ['hasty-cleanup', 'destructive', '', 'restart', 'stale-read delete orders'],
  ['remembered-child', 'unreverted-drift', '', 'watches-break', 'relist'],
  ['blind-patch', 'lost-update', 'write update builder', '', 'event update builder {"name":"vendor"} early'],
])('%s parts from its baseline at the fault', async (name, kind, usual, disturbed, later) => {
  const { reference, rows, parting } = await timelineOfExample(name, kind);

  expect(reference).toBe('baseline');
  expect([lineOf(rows[parting!]!.reference), lineOf(rows[parting!]!.trial)]).toEqual([usual, disturbed]);
  expect(rows.slice(parting! + 1).map(({ trial }) => lineOf(trial))).toContain(later);
  for (const row of rows.slice(0, parting)) expect(row.trial).toEqual(row.reference);
  for (const row of rows.filter(({ trial }) => trial?.type === 'event')) expect(row.reference?.type).toBe('event');
});

test('what depends on history stands beside a run from scratch', async () => {
  const { reference, rows } = await timelineOfExample('deleted-child', 'history-dependent');

  expect(reference).toBe('scratch');
  expect(rows.slice(-5, -2).map((row) => [lineOf(row.reference), lineOf(row.trial)])).toEqual([
    ['exists db', 'event delete db'],
    ['reconcile db', 'reconcile db'],
    ['write create db', ''],
  ]);
});

test('a loop is shown twice and then counted, the same each time', async () => {
  const timeline = await timelineOfExample('tug-of-war', 'hot-loop');

  expect(timeline.rows.map(({ trial }) => lineOf(trial)).filter((line) => line.startsWith('write update'))).toEqual([
    'write update photos public',
    'write update photos removed',
    'write update photos public',
    'write update photos removed',
  ]);
  expect(timeline.rows.at(-1)).toEqual({ trial: { type: 'repeats', count: expect.any(Number) } });
  expect(await timelineOfExample('tug-of-war', 'hot-loop')).toEqual(timeline);
});

test('a long trial with long values stays small, and keeps its end', async () => {
  const reconcile = ifPresent(async (owner, ctx) => {
    for (let index = 0; index < 400; index++)
      await keepChild({ ...owner, metadata: { ...owner.metadata, name: `part-${index}` } }, ctx, {});
    throw new TypeError('x'.repeat(10_000));
  });
  const { divergences } = await tell([widget('a')], { reconcile }, { trials: 1 });
  const { timeline } = divergences.find(({ kind }) => kind === 'crash')!;

  expect(JSON.stringify(timeline).length).toBeLessThan(12_000);
  expect(timeline!.rows.map(({ trial }) => trial!.type)).toEqual(expect.arrayContaining(['omitted', 'failure']));
});

test('where reconciles cannot be seen, the events and the writes are there', async () => {
  const driver: Driver = {
    name: 'unseen',
    version: 'v1',
    abilities: new Set(['deterministic', 'virtual-clock']),
    start(world) {
      const { cluster, seen } = world;
      for (const type of [Widget, ConfigMap]) seen.requestedKinds.add(world.use(type, true));
      seen.watchedKinds.add(world.use(Widget, true));
      world.restarted();
      const createOnce = (owner) => {
        const child = { ...ConfigMap, metadata: named('a', ownedBy(owner)), data: owner.spec };
        if (cluster.get(ConfigMap, child.metadata)) return;
        world.writer = world.begin(undefined);
        world.writer.requests.push({ verb: 'create', ref: refOf(child), onStatus: false });
        cluster.create(child, { manager: 'unseen' });
        world.handled(world.writer);
        world.writer = undefined;
      };
      return { settle: async () => (cluster.list(Widget).forEach(createOnce), 'idle'), stop() {} };
    },
  };
  const history = await historyOfText(logOf([widget('a', { size: 'S' }), widget('a', { size: 'L' })]), 'story.jsonl');
  const { rows } = (await replay(history, driver, { trials: 1 })).divergences[0]!.timeline!;

  expect(rows.map((row) => [lineOf(row.reference), lineOf(row.trial)])).toEqual([
    ['', 'event create a'],
    ['', 'write create a S'],
    ['exists a', 'event update a'],
    ['write create a L', ''],
  ]);
});
