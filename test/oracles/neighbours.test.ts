// Harm to what is not the key's own: another key's objects, a user's, or a step whose turn has not come.
import { ConfigMap, configMap, deleted, Deployment, deployment, ifPresent } from '../support/story.js';
import { named, outline, ownedBy, tell, Widget, widget } from '../support/story.js';

const Secret = { apiVersion: 'v1', kind: 'Secret' };
const CALM = { perturb: [] };
const by = (actor, object) => ({ type: 'ADDED', actor, object });

describe('a second Deployment that waits for the first', () => {
  const isRolledOut = ({ metadata, status }) =>
    status?.observedGeneration === metadata.generation &&
    status.replicas === 1 &&
    status.updatedReplicas === 1 &&
    status.readyReplicas === 1;
  const staged = (read) =>
    ifPresent(async (object, ctx) => {
      const keep = (name) =>
        ctx.client.apply({ ...deployment(object), metadata: named(name, ownedBy(object)) }, { fieldManager: 'w' });
      await keep('first');
      const first = await read(ctx);
      if (!first || isRolledOut(first)) await keep('second');
    });
  const live = ({ live }) => live.get(Deployment, named('first'));

  test.each([
    [
      'comes too soon after a failed read',
      (ctx) => live(ctx).catch(() => undefined),
      ['error fault-dependent/premature a'],
    ],
    ['keeps its turn if the error is returned', live, []],
  ])('%s', async (_, read, expected) => {
    const reconciler = { reconcile: staged(read), owns: [Deployment], standIns: true };
    const report = await tell([widget('a', { size: 1 })], reconciler, { perturb: ['api-error'], trials: 20 });
    expect(outline(report)).toEqual(expected);
  });

  test.each([
    ['its next poll', 1],
    ['a tick that no waking brings forward', 8],
  ])('may come sooner if a restart only saves it the wait for %s', async (_, pollsPerLook) => {
    const reconcile = async (key, ctx) => {
      const polls = ctx.memory.get('polls') ?? 0;
      ctx.memory.set('polls', polls + 1);
      if (polls % pollsPerLook === 0) await staged(live)(key, ctx);
      return { requeueAfterMs: 45_000 / pollsPerLook };
    };
    const events = [widget('a', { size: 1 }), widget('a', { size: 2 })];
    const report = await tell(events, { reconcile, standIns: true }, { perturb: ['restart'], trials: 20 });
    expect(outline(report)).toEqual([]);
  });
});

test('a write that comes a moment sooner, as the one before it has failed, has skipped no wait', async () => {
  const reconcile = ifPresent(async (object, { client, live }) => {
    let failure;
    for (const kind of [ConfigMap, Secret]) {
      if (await live.get(kind, named('a'))) continue;
      await client.create({ ...kind, metadata: named('a', ownedBy(object)) }).catch((error) => (failure = error));
    }
    if (failure) throw failure;
  });
  expect(outline(await tell([widget('a')], { reconcile }, { perturb: ['api-error'], trials: 20 }))).toEqual([]);
});

test.each([
  ['by its name alone takes a user’s', () => true, ['error destructive/foreign b']],
  ['only if it owns it does not', (child) => child.metadata.ownerReferences, []],
])('deleting an unwanted child %s', async (_, isOwn, expected) => {
  const reconcile = ifPresent(async (object, { client, live }) => {
    const { name } = object.metadata;
    const child = await live.get(ConfigMap, named(name));
    if (object.spec.wanted && !child) await client.create({ ...ConfigMap, metadata: named(name, ownedBy(object)) });
    if (!object.spec.wanted && child && isOwn(child)) await client.delete(ConfigMap, named(name));
  });
  const events = [widget('a', { wanted: true }), by('on-call', configMap('b')), widget('b')];

  expect(outline(await tell(events, { reconcile }, CALM))).toEqual(expected);
});

test.each([
  ['that the first alone owns goes with it', () => 'shared', ['error destructive/shared a']],
  ['of its own stays', ({ metadata }) => metadata.name, []],
])('a password %s', async (_, nameOf, expected) => {
  const reconcile = ifPresent(async (object, { client, live, random }) => {
    const metadata = named(nameOf(object), ownedBy(object));
    if (!(await live.get(Secret, metadata)))
      await client.create({ ...Secret, metadata, data: { key: btoa(`key-${random.int(0, 1e9)}`) } });
  });
  const watches = [{ ...Secret, map: async (_, { client }) => (await client.list(Widget)).map((o) => o.metadata) }];
  const report = await tell([widget('a'), widget('b'), deleted(widget('a'))], { reconcile, watches }, CALM);

  expect(outline(report)).toEqual(expected);
});

test.each([
  ['goes without, and nothing says so', () => 'Ready', ['error collision/namesake a']],
  ['is told that the name is taken', (isOwn) => (isOwn ? 'Ready' : 'Taken'), []],
])('the second Widget of a name %s', async (_, phaseOf, expected) => {
  const reconcile = ifPresent(async (object, { client, live }) => {
    const { name, namespace } = object.metadata;
    const metadata = { namespace: 'system', name };
    const entry =
      (await live.get(ConfigMap, metadata)) ?? (await client.create({ ...ConfigMap, metadata, data: { namespace } }));
    await client.updateStatus({ ...object, status: { phase: phaseOf(entry.data.namespace === namespace) } });
  });
  const report = await tell([widget('a'), widget('a', {}, { namespace: 'store' })], { reconcile }, CALM);

  expect(outline(report)).toEqual(expected);
});

test.each([
  ['all of a user’s annotations loses some', () => ({}), ['error lost-update/overwritten a']],
  ['the one that asked for work does not', (old) => ({ ...old, request: undefined }), []],
])('replacing %s', async (_, kept, expected) => {
  const reconcile = ifPresent(async (_, { client, live }) => {
    const target = await live.get(ConfigMap, named('target'));
    target.metadata.annotations = { ...kept(target.metadata.annotations), done: 'yes' };
    await client.update(target);
  });
  const target = { ...ConfigMap, metadata: named('target', { annotations: { request: 'now' } }) };

  expect(outline(await tell([by('on-call', target), widget('a')], { reconcile }, CALM))).toEqual(expected);
});

describe('a lock on a shared object, which each Widget needs until it is done', () => {
  const events = [configMap('target'), widget('a'), widget('b'), widget('a', { isDone: true })];
  const watches = [{ ...ConfigMap, map: () => [named('a'), named('b')] }];
  const locking = ({ mayLock = () => true, mayUnlock = () => true }) =>
    ifPresent(async ({ metadata: { name }, spec }, { client, live }) => {
      const target = await live.get(ConfigMap, named('target'));
      const { [name]: mark, ...others } = target.metadata.annotations ?? {};
      const isAlone = Object.keys(others).length === 0;
      if (spec.isDone ? !mark : !mayLock(isAlone)) return;
      target.metadata.annotations = spec.isDone ? others : { ...others, [name]: 'at work' };
      if (!spec.isDone || mayUnlock(isAlone)) target.data = spec.isDone ? {} : { locked: 'yes' };
      await client.update(target);
    });

  test.each([
    ['is lost if the first to finish takes it away', {}, ['error destructive/released a']],
    ['stays until the last has finished', { mayUnlock: (isAlone) => isAlone }, []],
    ['may be handed to one that waited for its turn', { mayLock: (isAlone) => isAlone }, []],
  ])('%s', async (_, habits, expected) => {
    expect(outline(await tell(events, { reconcile: locking(habits), watches }, CALM))).toEqual(expected);
  });
});

describe('a lock that a user has set', () => {
  const events = [configMap('target'), configMap('target', { locked: 'yes' }), widget('a')];
  const working = ({ locks, unlocks }) =>
    ifPresent(async (_, { client, live }) => {
      const target = await live.get(ConfigMap, named('target'));
      if (target.metadata.annotations?.done) return;
      const wasLocked = target.data?.locked !== undefined;
      if (locks) await client.update(Object.assign(target, { data: { locked: 'yes' } }));
      target.metadata.annotations = { done: 'yes' };
      await client.update(unlocks(wasLocked) ? { ...target, data: {} } : target);
    });

  test.each([
    ['is lost if it is taken for its own', { locks: true, unlocks: () => true }, ['error lost-update/lifted a']],
    ['stays if it looks first', { locks: true, unlocks: (wasLocked) => !wasLocked }, []],
    ['may go if unlocking is all that it does', { locks: false, unlocks: () => true }, []],
  ])('%s', async (_, habits, expected) => {
    expect(outline(await tell(events, { reconcile: working(habits) }, CALM))).toEqual(expected);
  });
});
