import { join } from 'node:path';
import { Guest, readPodFiles, type GuestHooks, type GuestSettings, type WasmProgram } from '#wasm';
import { root } from '../../support/cli.js';
import { BUILD_MS, programOf, START_MS, World } from './support.js';

const FOLDER = 'test/fixtures/go-quirks';
const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };
const SETTINGS: GuestSettings = {
  initialisedAtMs: START_MS,
  namespace: 'quirks',
  args: ['--watch-file=/etc/quirks/go.mod'],
  env: { CERTS: '/certs', WHERE: '{certDir}:{port:a}:{port:b}:{port:a}' },
  files: readPodFiles({ '/etc/quirks': '.', '/certs': '{certDir}' }, join(root, FOLDER)),
  memoryMb: 128,
  loopSteps: 50_000_000,
};

let program: WasmProgram;
let guest: Guest;

beforeAll(async () => {
  program = await programOf(FOLDER);
  guest = new Guest(program, SETTINGS);
}, BUILD_MS);

const started = (hooks?: GuestHooks) => new World(guest, hooks).start();

/** Returns the answer, if one comes without time passing. */
async function ask(world: World, verb: string, text = '', labels?: Record<string, string>) {
  const metadata = { namespace: 'default', name: `script-${world.cluster.list(CONFIG_MAP).length}`, labels };
  world.cluster.create({ ...CONFIG_MAP, metadata, data: { do: verb, with: text } });
  await world.pass();
  return world.cluster.get(CONFIG_MAP, metadata)?.data.result as string | undefined;
}

test('it starts with a webhook server, secure metrics, leader election and a watched file, and then is quiet', async () => {
  const world = await started();
  expect(guest.exit).toBeUndefined();
  expect(guest.output).toContain('Serving webhook server');
  expect(guest.output).toContain('k8s-metrics-server/serving-certs/tls.crt');
  expect(guest.controllers).toEqual(expect.arrayContaining([{ name: 'script', type: CONFIG_MAP }]));
  await world.pass(600_000);
  expect(await world.pass(3_600_000)).toBe(0);
});

describe.each([
  ['the plain work queue', []],
  ['the priority queue', ['--priority-queue']],
])('with %s', (_, args) => {
  let own: Guest;
  beforeAll(() => {
    own = args.length > 0 ? new Guest(program, { ...SETTINGS, args }) : guest;
  });

  test.each([
    ['fail', { outcome: 'error', message: 'it failed' }],
    ['give up', { outcome: 'terminal-error', message: 'terminal error: it is hopeless' }],
    ['requeue', { outcome: 'requeue' }],
    ['expire', { outcome: 'requeue-after', delayMs: expect.closeTo(600_000, 0), readClock: true, drewRandom: false }],
    ['random', { outcome: 'success', readClock: false, drewRandom: true }],
    ['secret', { outcome: 'success', readClock: false, drewRandom: true }],
    ['panic', { outcome: 'panic', stack: expect.stringMatching(/^goroutine .*\nmain.misbehave.*\n.*script.go:\d+/) }],
  ])('a reconcile that is told to %s ends so', async (verb, ending) => {
    const world = await new World(own).start();
    await ask(world, verb);
    expect(world.seen('reconcile-ended')[0]).toMatchObject({ controller: 'script', type: CONFIG_MAP, ...ending });
    expect(own.exit).toBeUndefined();
  });

  test('a timer fires just after its deadline, and not before', async () => {
    const world = await new World(own).start();
    await ask(world, 'expire');
    await world.pass(599_999);
    expect(world.cluster.list(CONFIG_MAP)).toHaveLength(1);
    await world.pass(1);
    expect(world.cluster.list(CONFIG_MAP)).toHaveLength(0);
  });

  test('a failing key can be stopped, and a key that was never seen can be woken', async () => {
    let retries = 3;
    const world = await new World(own, { mayReconcile: (_, { name }) => name === 'new' || retries-- > 0 }).start();
    own.wake('script', { name: 'new' });
    await ask(world, 'fail');
    await world.pass(3_600_000);
    expect(world.reconciled()).toEqual(['new', ...Array(3).fill('default/script-0')]);
  });

  test('what a handler queues when it is run again reaches no queue', async () => {
    const world = await new World(own).start();
    const { handler } = own.handlers.find(({ controller }) => controller === 'script')!;
    const object = { ...CONFIG_MAP, metadata: { namespace: 'default', name: 'gone' } };
    const ended = await own.rerunHandler(handler, { event: 'delete', object });
    expect(ended?.queued).toEqual([{ controller: 'script', key: object.metadata }]);
    expect(world.reconciled()).toEqual([]);
  });
});

test('a predicate that drops an event is seen', async () => {
  const world = await started();
  await ask(world, 'fail', '', { ignore: 'yes' });
  expect(world.seen('handler-ended')).toMatchObject([{ controller: 'script', filtered: true, queued: [] }]);
});

test('a reconcile that sleeps is unfinished until the clock moves', async () => {
  const world = await started();
  await ask(world, 'sleep');
  expect(guest.unfinished).toEqual([world.seen('reconcile-started')[0]!.id]);
  await world.pass(60_000);
  expect(guest.unfinished).toEqual([]);
  expect(await ask(world, 'time', 'Asia/Tokyo')).toBe('2026-01-01T09:01:01+09:00');
});

describe('cached Lists', () => {
  test('come sorted, or as the caller orders them, and are reported without what the selector leaves out', async () => {
    const world = await started();
    for (const team of ['red', 'blue', 'red', 'red']) await ask(world, 'nothing', '', { team });
    expect(await ask(world, 'list by label', 'red')).toBe('script-0 script-2 script-3');
    world.hooks.orderCachedList = ({ items }) => items.toReversed();
    expect(await ask(world, 'list by label', 'red')).toBe('script-3 script-2 script-0');

    const list = world.seen('cached-list').at(-1);
    expect(list).toMatchObject({ namespace: 'default', labelSelector: 'team=red', location: { file: 'script.go' } });
    expect(list?.items).toHaveLength(3);
  });

  test('by an index count for the reconcile that started their goroutine', async () => {
    const world = await started();
    expect(await ask(world, 'list by index', 'list by index')).toBe('script-0');
    expect(world.seen('cached-list').at(-1)).toMatchObject({
      by: world.seen('reconcile-started')[0]!.id,
      fieldSelector: 'do=list by index',
      index: { name: 'field:do' },
    });
  });
});

describe('a controller of plain client-go', () => {
  async function withAccount(labels: Record<string, string>) {
    const world = await started();
    world.cluster.create({
      apiVersion: 'v1',
      kind: 'ServiceAccount',
      metadata: { namespace: 'default', name: 'a', labels },
    });
    await world.pass();
    return world;
  }

  test.each([
    ['nothing', { outcome: 'success' }],
    ['fail', { outcome: 'error' }],
    ['wait', { outcome: 'requeue-after', delayMs: 30_000 }],
  ])('that does %s with a key has that outcome', async (verb, ending) => {
    const world = await withAccount({ do: verb });
    const type = { kind: 'ServiceAccount' };
    expect(world.seen('reconcile-ended')).toMatchObject([{ controller: 'accounts', type, ...ending }]);
  });

  test("has its lister's selector and its filter seen, and can be woken", async () => {
    const world = await withAccount({ do: 'list' });
    expect(world.seen('cached-list').at(-1)).toMatchObject({
      labelSelector: 'do=list',
      location: { file: 'plain.go' },
    });
    expect(guest.output).toContain('peers: 1');

    const filtered = await withAccount({});
    expect(filtered.seen('handler-ended')).toMatchObject([{ filtered: true }]);
    guest.wake('accounts', { namespace: 'default', name: 'a' });
    expect(filtered.reconciled()).toEqual(['default/a']);
  });
});

test.each([
  ['exit', { reason: 'exited', code: 3 }],
  ['crash', { reason: 'panic', message: 'nobody recovers from this', stack: expect.stringContaining('script.go') }],
  ['loop', { reason: 'endless-loop', stack: expect.stringMatching(/main.misbehave.*\n.*script.go:\d+/) }],
  ['recurse', { reason: 'panic', message: 'stack overflow', stack: expect.stringContaining('main.misbehave') }],
  ['hoard', { reason: 'out-of-memory', stack: expect.stringContaining('main.misbehave') }],
])('a reconcile that is told to %s ends the process, and the guest can be restored', async (verb, exit) => {
  const world = await started();
  const saved = world.save();
  await ask(world, verb);
  expect(guest.exit).toMatchObject({ ...exit, by: world.seen('reconcile-started')[0]!.id });
  expect(world.seen('exit')).toEqual([guest.exit]);

  world.restore(saved);
  expect(await ask(world, 'env', 'CERTS')).toBe('/certs');
});

describe('the world outside', () => {
  const URL = 'https://billing.example.com/v1/keys';

  test('is what `outside` says', async () => {
    const world = await started({
      outside: ({ headers, ...request }) => ({ status: 201, body: [request, headers['content-type']] }),
    });
    const echoed = JSON.stringify([{ method: 'POST', url: URL, body: 'hello' }, 'text/plain']);
    expect(await ask(world, 'post', URL)).toBe(`201 Created application/json ${echoed}`);
    expect(world.seen('outside')).toMatchObject([
      { by: world.seen('reconcile-started')[0]!.id, url: URL, status: 201 },
    ]);
  });

  test('otherwise refuses every connection', async () => {
    const world = await started();
    expect(await ask(world, 'post', URL)).toContain('onnection refused');
    expect(await ask(world, 'dial', 'db.example.com:5432')).toBe('dial tcp: lookup db.example.com: no such host');
    expect(await ask(world, 'exec', 'cat')).toContain('onnection refused');
  });

  test('plays a command in a Pod', async () => {
    const world = await started({
      outside: ({ url, body }) => (url.endsWith('/pods/db/exec?command=cat') ? { body } : { status: 500 }),
    });
    expect(await ask(world, 'exec', 'cat')).toBe('hello');
    expect(await ask(world, 'exec', 'false')).toBe('command terminated with exit code 1');
  });

  test('must answer with a status that can be', async () => {
    const world = await started({ outside: () => ({ status: 42 }) });
    await expect(ask(world, 'post', URL)).rejects.toThrow(`\`outside\` must answer POST ${URL}`);
  });
});

test('it has the files and variables that it was given, and no others', async () => {
  const world = await started();
  expect(await ask(world, 'read', '/etc/quirks/go.mod')).toContain('module example.com/go-quirks');
  expect(await ask(world, 'read', '/var/run/secrets/kubernetes.io/serviceaccount/namespace')).toBe('quirks');
  expect(await ask(world, 'read', '/certs/ca.crt')).toContain('CERTIFICATE');
  expect(await ask(world, 'read', join(root, 'package.json'))).toContain('o such file');
  expect(await ask(world, 'env', 'WHERE')).toBe('/tmp/k8s-webhook-server/serving-certs:20000:20001:20000');
});

test('what it writes to a file is in a snapshot, and gone after a restart', async () => {
  const world = await started();
  await ask(world, 'append', '/tmp/a/b');
  const saved = world.save();
  for (let round = 0; round < 2; round++) {
    expect(await ask(world, 'append', '/tmp/a/b')).toBe('line;line;');
    world.restore(saved);
  }
  await world.start();
  expect(await ask(world, 'append', '/tmp/a/b')).toBe('line;');
});

test.each(['random', 'secret'])('a %s value follows the seed, after a start and after a restore', async (verb) => {
  const afterStart = async (seed: number) => ask(await new World(guest).start({ seed }), verb);
  expect(await afterStart(1)).toBe(await afterStart(1));
  expect(await afterStart(2)).not.toBe(await afterStart(1));

  const world = await started();
  const saved = world.save();
  const afterRestore = (seed: number) => (world.restore(saved, seed), ask(world, verb));
  expect(await afterRestore(3)).toBe(await afterRestore(3));
  expect(await afterRestore(4)).not.toBe(await afterRestore(3));
});
