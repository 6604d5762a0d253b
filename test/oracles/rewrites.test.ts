// What a reconciler writes again for no reason: at every run, on every poll, at a restart or after a fault.
import {
  ConfigMap,
  configMap,
  Deployment,
  deployment,
  generationChanged,
  ifPresent,
  keepChild,
} from '../support/story.js';
import { named, outline, ownedBy, Source, source, tell, Widget, widget } from '../support/story.js';

const Secret = { apiVersion: 'v1', kind: 'Secret' };
const Pod = { apiVersion: 'v1', kind: 'Pod' };
const FILTERED = { ...Widget, filter: (event) => event.type !== 'update' || generationChanged(event) };
const sizes = (...values) => values.map((size) => widget('a', { size }));
const apply = ({ client }, object) => client.apply(object, { fieldManager: 'w', force: true });
const password = (object, value) => ({ ...Secret, metadata: named('a', ownedBy(object)), data: { key: btoa(value) } });
const draw = ({ random }) => `key-${random.int(0, 1e9)}`;
const pod = (object) => ({
  ...Pod,
  metadata: named('a', ownedBy(object)),
  spec: { containers: [{ name: 'main', image: 'app' }] },
});
const variable = (key) => ({ name: 'VALUE', valueFrom: { configMapKeyRef: { name: 'a', key } } });

function stamped(object, at) {
  const child = deployment(object);
  child.spec.template.metadata = { ...child.spec.template.metadata, annotations: { at } };
  return child;
}

test.each([
  ['a new password', (object, ctx) => apply(ctx, password(object, draw(ctx))), undefined, 'error'],
  [
    'a new password, on an hourly timer',
    (object, ctx) => apply(ctx, password(object, draw(ctx))),
    3_600_000,
    'warning',
  ],
  [
    'a stamp on a pod template',
    (object, ctx) => apply(ctx, stamped(object, ctx.now().toISOString())),
    undefined,
    'error',
  ],
  [
    'one more condition of the same type',
    (object, { client }) => {
      const conditions = [...(object.status?.conditions ?? []), { type: 'Ready', status: 'True' }];
      return client.updateStatus({ ...object, status: { conditions } });
    },
    undefined,
    'error',
  ],
  ['a heartbeat', (object, ctx) => keepChild(object, ctx, { at: ctx.now().toISOString() }), undefined, undefined],
])('every run writes %s', async (_, write, requeueAfterMs, severity) => {
  const reconcile = ifPresent(async (object, ctx) => {
    await write(object, ctx);
    return requeueAfterMs ? { requeueAfterMs } : undefined;
  });
  const report = await tell(sizes(1), { for: FILTERED, reconcile }, { perturb: [] });

  expect(outline(report)).toEqual(severity ? [`${severity} hot-loop/every-run a`] : []);
});

test.each([
  ['that runs is a loop', true, 'error'],
  ['that never started may have timed out', false, 'warning'],
])('on each poll, replacing a Pod %s', async (_, standIns, severity) => {
  const reconcile = ifPresent(async (object, { client, live }) => {
    if (await live.get(Pod, named('a'))) await client.delete(Pod, named('a'));
    else await client.create(pod(object));
    return { requeueAfterMs: 120_000 };
  });
  const report = await tell(sizes(1), { reconcile, standIns }, { perturb: [] });

  expect(outline(report).filter((line) => line.includes('hot-loop'))).toEqual([`${severity} hot-loop/recreated a`]);
});

describe('a password', () => {
  const keeping = (read) =>
    ifPresent(async (object, ctx) => {
      if (!(await read(ctx))) await apply(ctx, password(object, draw(ctx)));
      await ctx.client.updateStatus({ ...object, status: { size: object.spec.size } });
    });
  const REDRAWN = ['error destructive/redrawn a'];

  test.each([
    ['is lost to a lagging cache', ({ client }) => client.get(Secret, named('a')), 'stale-cache', REDRAWN],
    ['is lost to a failed read', ({ live }) => live.get(Secret, named('a')).catch(() => null), 'api-error', REDRAWN],
    ['is kept by one that reads it live', ({ live }) => live.get(Secret, named('a')), 'api-error', []],
  ])('%s', async (_, read, fault, expected) => {
    const report = await tell(sizes(1, 2), { reconcile: keeping(read) }, { perturb: [fault], trials: 20 });
    expect(outline(report)).toEqual(expected);
  });

  test('may be drawn again if a crash came before it was recorded', async () => {
    const reconcile = ifPresent(async (object, ctx) => {
      if (object.status) return;
      await apply(ctx, password(object, draw(ctx)));
      await ctx.client.updateStatus({ ...object, status: { isIssued: true } });
    });
    expect(outline(await tell(sizes(1, 2), { reconcile }, { perturb: ['restart', 'api-error'] }))).toEqual([]);
  });
});

describe('what is known only to the running process', () => {
  test('stamps a pod template at each restart', async () => {
    const reconcile = ifPresent(async (object, ctx) => {
      if (!ctx.memory.get('at')) ctx.memory.set('at', ctx.now().toISOString());
      await apply(ctx, stamped(object, ctx.memory.get('at')));
    });
    expect(outline(await tell(sizes(1), { reconcile }, { perturb: [] }))).toEqual(['error destructive/rolled a']);
  });

  test('stops a Pod at each restart', async () => {
    const reconcile = ifPresent(async (object, { client, live, memory }) => {
      const running = await live.get(Pod, named('a'));
      if (running && !memory.get('isCurrent')) return client.delete(Pod, named('a'));
      if (!running) await client.create(pod(object));
      memory.set('isCurrent', true);
    });
    const report = await tell(sizes(1), { reconcile, owns: [Pod] }, { perturb: ['restart'], trials: 10 });
    expect(outline(report)).toEqual(['error destructive/deleted a']);
  });
});

test.each([
  [
    'a default for a failed read is wrong for a while',
    () => undefined,
    ['error missed-reconcile/swallowed-error a', 'error fault-dependent/transient a'],
  ],
  ['an error that is returned is not', (error) => Promise.reject(error), []],
])('%s', async (_, onError, expected) => {
  const reconcile = ifPresent(async (object, ctx) => {
    const input = await ctx.live.get(Source, named('db')).catch(onError);
    await keepChild(object, ctx, { value: input?.spec.value ?? 'none' });
  });
  const events = [source('db', 'x'), ...sizes(1, 2)];
  const report = await tell(events, { reconcile, owns: [ConfigMap] }, { perturb: ['api-error'] });

  expect(outline(report)).toEqual(expected);
});

test.each([
  ['only with the phase falls behind', (object) => !object.status, ['error history-dependent/generation a']],
  ['at every edit does not', () => true, []],
])('an observedGeneration that is written %s', async (_, isDue, expected) => {
  const reconcile = ifPresent(async (object, ctx) => {
    await apply(ctx, deployment(object));
    const status = { phase: 'Ready', observedGeneration: object.metadata.generation };
    if (isDue(object)) await ctx.client.updateStatus({ ...object, status });
  });
  expect(outline(await tell(sizes(1, 2), { reconcile, owns: [Deployment] }, { perturb: [] }))).toEqual(expected);
});

test.each([
  [
    'now and then in another order',
    ({ random }) => (random.int(0, 3) === 0 ? 'b,a' : 'a,b'),
    ['error hot-loop/every-run a'],
  ],
  ['sorted', ({ random }) => (random.int(0, 3) === 0 ? ['b', 'a'] : ['a', 'b']).sort().join(), []],
])('a pod template with a map’s keys %s', async (_, keysOf, expected) => {
  const reconcile = ifPresent((object, ctx) => apply(ctx, stamped(object, keysOf(ctx))));

  expect(outline(await tell(sizes(1), { reconcile }, { perturb: [] }))).toEqual(expected);
});

test.each([
  ['a Deployment is a loop', deployment, ['error hot-loop/every-run a']],
  ['a Pod may be a probe', pod, []],
])('in one run, making and deleting %s', async (_, childOf, expected) => {
  const reconcile = ifPresent(async (object, { client }) => {
    const child = await client.create(childOf(object));
    await client.delete(child, child.metadata);
  });

  expect(outline(await tell(sizes(1), { reconcile }, { perturb: [] }))).toEqual(expected);
});

test.each([
  ['stays old in the environment', { envFrom: [{ configMapRef: { name: 'a' } }] }, false, true],
  ['stays old in one variable', { env: [variable('size')] }, false, true],
  ['is not the variable that is read', { env: [variable('other')] }, false, false],
  ['comes with a new template', { envFrom: [{ configMapRef: { name: 'a' } }] }, true, false],
])('a changed setting %s', async (_, environment, isHashed, isOld) => {
  const reconcile = ifPresent(async (object, ctx) => {
    await keepChild(object, ctx, { size: `${object.spec.size}`, other: 'x' });
    const child = stamped({ ...object, spec: { size: 1 } }, isHashed ? `${object.spec.size}` : '');
    Object.assign(child.spec.template.spec.containers[0], environment);
    await apply(ctx, child);
  });
  const report = await tell(sizes(1, 2), { reconcile }, { perturb: [] });

  expect(outline(report)).toEqual(isOld ? ['error history-dependent/not-restarted a'] : []);
});

test.each([
  ['is a warning once the status has it', true, ['warning history-dependent/not-restarted a']],
  ['is the user’s to roll out otherwise', false, []],
])('a change to a user’s settings, which the Pods do not get, %s', async (_, isNoted, expected) => {
  const reconcile = ifPresent(async (object, ctx) => {
    const child = deployment(object);
    child.spec.template.spec.containers[0].envFrom = [{ configMapRef: { name: 'settings' } }];
    await apply(ctx, child);
    const settings = await ctx.live.get(ConfigMap, named('settings'));
    if (isNoted) await ctx.client.updateStatus({ ...object, status: settings.data });
  });
  const events = [configMap('settings', { level: 'info' }), ...sizes(1), configMap('settings', { level: 'debug' })];
  const watches = [{ ...ConfigMap, map: () => [named('a')] }];

  expect(outline(await tell(events, { reconcile, watches }, { perturb: [] }))).toEqual(expected);
});
