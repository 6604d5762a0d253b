import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import type { Change } from '#cluster';
import { Guest, type GuestHooks, type WasmProgram } from '#wasm';
import { root } from '../../support/cli.js';
import { BUILD_MS, programOf, START_MS, World } from './support.js';

const SERVICE = { apiVersion: 'v1', kind: 'Service' };
const SECRET = { apiVersion: 'v1', kind: 'Secret' };
const WEB = { namespace: 'default', name: 'web' };
const SHOP = { namespace: 'default', name: 'shop' };
const FLAGS = ['--leader-elect', '--metrics-bind-address=:8080', '--health-probe-bind-address=:8081'];

const service = (clusterIP: string) => ({ ...SERVICE, metadata: WEB, spec: { clusterIP, ports: [{ port: 80 }] } });
const ingress = (name: string, ingressClassName = 'tailscale') => ({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'Ingress',
  metadata: { namespace: 'default', name },
  spec: { ingressClassName, defaultBackend: { service: { name: 'web', port: { number: 80 } } } },
});

let program: WasmProgram;
let faulty: Guest;
let fixed: Guest;

beforeAll(async () => {
  program = await programOf('examples/go-operator');
  faulty = new Guest(program, { initialisedAtMs: START_MS, args: [...FLAGS, '--early-return'] });
  fixed = new Guest(program, { initialisedAtMs: START_MS, args: FLAGS });
}, BUILD_MS);

async function started(guest: Guest, hooks?: GuestHooks) {
  const world = new World(guest, hooks);
  world.cluster.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'tailscale' } });
  world.cluster.create(service('10.96.0.10'));
  return world.start();
}

/** With an Ingress of another class, and one that has its proxy. */
async function provisioned(guest: Guest, hooks?: GuestHooks) {
  const world = await started(guest, hooks);
  world.cluster.create(ingress('other', 'nginx'));
  world.cluster.create(ingress('shop'));
  await world.pass();
  world.sightings = [];
  return world;
}

function moveBackend({ cluster }: World, address = '10.96.0.20') {
  cluster.delete(SERVICE, WEB);
  return cluster.create(service(address));
}

function proxiedAddress({ cluster }: World) {
  const [secret] = cluster.list(SECRET);
  return /10\.96\.0\.\d+/.exec(atob(secret?.data['serve-config'] ?? ''))?.[0];
}

test('every hook matches the example', () => {
  expect(program.info.missingHooks).toEqual([]);
  expect(program.info.hooks).toEqual(expect.arrayContaining(['reads', 'handlers', 'queues', 'reconciles']));
});

test('a reconcile is reported with the event that woke it, what it read and where it wrote', async () => {
  const world = await started(fixed);
  world.sightings = [];
  const { resourceVersion } = world.cluster.create(ingress('shop')).metadata;
  await world.pass();

  const queued = [{ controller: 'ingress', key: SHOP }];
  expect(world.seen('handler-ended')[0]).toMatchObject({ event: 'add', key: SHOP, resourceVersion, queued });
  const [reconcile] = world.seen('reconcile-ended');
  expect(reconcile).toMatchObject({ ...queued[0], type: { kind: 'Ingress' }, outcome: 'success', readClock: false });
  expect(world.seen('cached-get').filter(({ by }) => by === reconcile!.id)).toMatchObject([
    { type: { kind: 'Ingress' }, key: SHOP, resourceVersion },
    { type: SERVICE, key: WEB },
  ]);
  expect(world.writes().map(({ by, call, location }) => [by, call.type.kind, location?.function])).toEqual([
    [reconcile!.id, 'Ingress', 'proxy.(*Reconciler).provision'],
    [reconcile!.id, 'Service', 'proxy.(*Reconciler).ensureService'],
    [reconcile!.id, 'Secret', 'proxy.(*Reconciler).ensureSecret'],
    [reconcile!.id, 'StatefulSet', 'proxy.(*Reconciler).ensureStatefulSet'],
  ]);
});

test("the early return shows as a handler that lists and queues nothing, at the List's line", async () => {
  const world = await provisioned(faulty);
  moveBackend(world);
  await world.pass(3_600_000);

  const handler = world.seen('handler-ended').at(-1)!;
  expect(handler).toMatchObject({ controller: 'ingress', type: SERVICE, event: 'add', filtered: false, queued: [] });
  const list = world.seen('cached-list').at(-1)!;
  expect(list).toMatchObject({ by: handler.id, namespace: 'default', items: [{ name: 'other' }, { name: 'shop' }] });
  const source = readFileSync(join(root, 'examples/go-operator', list.location!.file), 'utf8').split('\n');
  expect(source[list.location!.line - 1]).toContain('r.Client.List(ctx, &ingresses');
  expect(proxiedAddress(world)).toBe('10.96.0.10');

  expect(faulty.wake('ingress', SHOP)).toBe(true);
  await world.pass();
  expect(proxiedAddress(world)).toBe('10.96.0.20');
});

test('a handler that is run again on chosen items shows which one blocks a key, and wakes nothing', async () => {
  let listed: string[] = [];
  const orderCachedList = () => (listed.length > 0 ? listed.map((name) => ({ ...SHOP, name })) : undefined);
  const world = await provisioned(faulty, { orderCachedList });
  const { handler } = faulty.handlers.find(({ type }) => type.kind === 'Service')!;
  const keysGiven = async (...names: string[]) => {
    listed = names;
    const ended = await faulty.rerunHandler(handler, { event: 'add', object: world.cluster.get(SERVICE, WEB)! });
    return ended!.queued.map(({ key }) => key.name);
  };

  expect(await keysGiven('shop')).toEqual(['shop']);
  expect(await keysGiven('shop', 'other')).toEqual([]);
  expect(world.seen('cached-list').at(-1)!.items).toMatchObject([{ name: 'shop' }, { name: 'other' }]);
  await world.pass(60_000);
  expect(world.reconciled()).toEqual([]);
});

test('a key that may not be reconciled is dropped until it is woken', async () => {
  let isAllowed = true;
  const world = await provisioned(fixed, { mayReconcile: () => isAllowed });
  isAllowed = false;
  moveBackend(world);
  await world.pass(60_000);
  isAllowed = true;
  await world.pass(60_000);
  expect(world.reconciled()).toEqual([]);

  fixed.wake('ingress', SHOP);
  await world.pass();
  expect(proxiedAddress(world)).toBe('10.96.0.20');
  expect(fixed.wake('no such controller', SHOP)).toBe(false);
});

test('an idle hour with leader election, metrics and probes on has no request and no timer', async () => {
  const world = await provisioned(fixed);
  await world.pass(600_000);
  expect(await world.pass(3_600_000)).toBe(0);
  expect(world.sightings).toEqual([]);
  expect(fixed.output).toContain('Serving metrics server');
});

describe('at a request', () => {
  const isSecretWrite = ({ verb, kind }: { verb: string; kind: string }) => verb === 'create' && kind === 'Secret';

  test.each([
    ['before', 0],
    ['after', 1],
  ] as const)('a fault %s it takes effect fails the reconcile, which is retried', async (when, secrets) => {
    let faults = 1;
    const world = await started(fixed, {
      intercept: (call) => (isSecretWrite(call) && faults-- ? { when } : undefined),
    });
    let secretsAtFailure;
    world.hooks.onCall = (_, { injected }) => injected && (secretsAtFailure = world.cluster.list(SECRET).length);
    world.cluster.create(ingress('shop'));
    await world.pass(1000);

    expect(secretsAtFailure).toBe(secrets);
    expect(world.seen('reconcile-ended')[0]).toMatchObject({
      outcome: 'error',
      message: expect.stringContaining('injected'),
    });
    expect(proxiedAddress(world)).toBe('10.96.0.10');
  });

  test.each([
    ['intercept', 0],
    ['onCall', 1],
  ] as const)('a kill in %s leaves %d Secrets, and a new process finishes the work', async (hook, secrets) => {
    const world = await started(fixed, { [hook]: (call: never) => void (isSecretWrite(call) && fixed.kill()) });
    world.cluster.create(ingress('shop'));
    await world.pass(1000);
    expect(fixed.exit?.reason).toBe('killed');
    expect(world.cluster.list(SECRET)).toHaveLength(secrets);

    delete world.hooks[hook];
    await world.start();
    expect(world.cluster.list({ apiVersion: 'apps/v1', kind: 'StatefulSet' })).toHaveLength(1);
  });

  test('an outside write just ahead of an update makes it conflict', async () => {
    const world = await started(fixed);
    world.hooks.intercept = ({ verb, type }) => {
      if (verb === 'update') world.cluster.patch(type, SHOP, { metadata: { labels: { edited: 'yes' } } });
      return undefined;
    };
    world.cluster.create(ingress('shop'));
    await world.pass(1000);

    const updates = world.seen('request').filter(({ call }) => call.verb === 'update');
    expect(updates.map(({ outcome }) => outcome.code)).toEqual([409, 200]);
  });

  test('a snapshot can be taken, from which the request is made again', async () => {
    const world = await started(fixed);
    let saved: ReturnType<World['save']> | undefined;
    world.hooks.intercept = (call) => void (isSecretWrite(call) && (saved ??= world.save()));
    world.cluster.create(ingress('shop'));
    await world.pass();
    const finalState = world.cluster.all();

    world.restore(saved!);
    expect(fixed.unfinished).toHaveLength(1);
    await world.pass();
    expect(world.writes().map(({ call }) => call.type.kind)).toEqual(['Secret', 'StatefulSet']);
    expect(world.cluster.all()).toEqual(finalState);
  });

  test("a hook's exception reaches the caller, and is no answer to the operator", async () => {
    const world = await started(fixed);
    world.hooks.intercept = () => Promise.reject(new Error('a mistake in the caller'));
    world.cluster.create(ingress('shop'));
    await expect(world.pass()).rejects.toThrow('a mistake in the caller');
  });
});

describe('watches', () => {
  test('held events leave the cache behind, also in a snapshot, until they are released', async () => {
    const world = await provisioned(fixed);
    fixed.watches.hold('Service');
    moveBackend(world);
    await world.pass(60_000);
    expect(world.sightings).toEqual([]);

    world.restore(world.save());
    fixed.watches.releaseNext('Service');
    await world.pass();
    expect(world.seen('cached-get').at(-1)).toMatchObject({ key: WEB, resourceVersion: undefined });
    fixed.watches.release('Service');
    await world.pass();
    expect(proxiedAddress(world)).toBe('10.96.0.20');
  });

  test('after they expire, a deletion and a creation arrive as one update', async () => {
    const world = await provisioned(fixed);
    fixed.watches.hold('Service');
    moveBackend(world);
    fixed.watches.expireWatches('Service');
    await world.pass(5000);

    const events = world.seen('handler-ended').filter(({ key }) => key.name === 'web');
    expect(events.map(({ event }) => event)).toEqual(['update']);
    expect(proxiedAddress(world)).toBe('10.96.0.20');
  });

  test('a new process can start from an earlier state, and then catch up', async () => {
    const changes: Change[] = [];
    const world = await provisioned(fixed, { onChange: (change) => changes.push(change) });
    changes.length = 0;
    moveBackend(world);
    await world.pass();

    await world.start({ lagBehind: changes.splice(0) });
    expect(proxiedAddress(world)).toBe('10.96.0.10');
    fixed.watches.release();
    await world.pass();
    expect(proxiedAddress(world)).toBe('10.96.0.20');
  });
});

describe('snapshots', () => {
  async function storyFrom(world: World, saved: ReturnType<World['save']>, seed?: number) {
    world.restore(saved, seed);
    world.cluster.create(ingress('blog'));
    moveBackend(world);
    await world.pass(60_000);
    return { sightings: world.sightings, output: world.guest.output, objects: world.cluster.all() };
  }

  test('one seed gives one story, on any guest and whatever ran there before', async () => {
    const world = await provisioned(fixed);
    const saved = world.save();
    const first = await storyFrom(world, saved, 7);
    const otherSeed = await storyFrom(world, saved, 8);
    const elsewhere = new World(new Guest(program, { initialisedAtMs: START_MS, args: FLAGS }));

    expect(await storyFrom(world, saved, 7)).toEqual(first);
    expect(await storyFrom(elsewhere, saved, 7)).toEqual(first);
    // The log has each reconcile's random id.
    expect(otherSeed.output).not.toEqual(first.output);
  });

  test('without a seed, a restored guest goes on as the original does', async () => {
    const world = await provisioned(fixed);
    const saved = world.save();
    world.cluster.create(ingress('blog'));
    moveBackend(world);
    await world.pass(60_000);
    const original = { sightings: world.sightings, output: fixed.output, objects: world.cluster.all() };

    expect(await storyFrom(world, saved)).toEqual(original);
  });

  test('memory that a restore gives back is used again', async () => {
    const world = await provisioned(fixed);
    const saved = world.save();
    const sizes = new Set<number>();
    for (let round = 0; round < 3; round++) {
      world.restore(saved, 1);
      for (let count = 0; count < 15; count++) world.cluster.create(ingress(`more-${count}`));
      await world.pass();
      sizes.add(fixed.memoryBytes);
    }
    world.restore(saved);
    expect(sizes.size).toBe(1);
    expect(fixed.memoryBytes).toBeLessThan([...sizes][0]!);
  });

  test('a cluster that has moved on is refused', async () => {
    const world = await provisioned(fixed);
    const { snapshot } = world.save();
    moveBackend(world);
    expect(() => fixed.restore(snapshot, world)).toThrow('The snapshot is of version');
  });
});

test('another thread runs the same compiled program to the same output', async () => {
  const world = await new World(fixed).start();
  const script = `
    const { parentPort, workerData: { program, settings, libs } } = require('node:worker_threads');
    Promise.all(['wasm', 'cluster'].map((name) => import(libs + name + '/index.js'))).then(async ([wasm, { Cluster }]) => {
      const guest = new wasm.Guest(program, settings);
      let atMs = settings.initialisedAtMs;
      guest.start({ cluster: new Cluster({ nowMs: () => atMs, seed: 1 }), nowMs: () => atMs, seed: 1 });
      while ((await guest.settle()) && guest.nextTimerMs <= settings.initialisedAtMs + 1000) atMs = guest.nextTimerMs;
      parentPort.postMessage(guest.output);
    });`;
  const workerData = { program, settings: { initialisedAtMs: START_MS, args: FLAGS }, libs: join(root, 'dist/libs/') };
  const [output] = await once(new Worker(script, { eval: true, workerData }), 'message');

  expect(output).toContain('Starting workers');
  expect(output).toBe(world.guest.output);
});

test('an unknown flag ends it at once, with its own words', async () => {
  const guest = new Guest(program, { initialisedAtMs: START_MS, args: ['--no-such-flag'] });
  const world = await new World(guest).start();
  expect(world.seen('exit')).toMatchObject([{ reason: 'exited', code: 2 }]);
  expect(guest.output).toContain('flag provided but not defined: -no-such-flag');
});
