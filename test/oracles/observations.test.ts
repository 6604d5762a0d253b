// Oracles that need no experiment, given observations that are written by hand.
import { ApiError, objectId, refOf } from '#kube';
import { ABILITIES, Controller, newInvocation } from '#trial';
import { Cluster } from '#cluster';
import { ORACLES } from '#oracles';
import { configMap, named, Widget } from '../support/story.js';

const widgets = new Controller('widgets', Widget);
const [a, b] = ['a', 'b'].map((name) => widgets.key(named(name)));
const reconcile = (key, nowMs, rest = {}) => ({
  ...newInvocation(key, undefined, { nowMs, event: undefined, starts: 1 }),
  ...rest,
});
const update = (error?: ApiError, rest = {}) => ({
  verb: 'update',
  ref: refOf(configMap('a')),
  onStatus: false,
  error,
  ...rest,
});
const invalid = new ApiError(422, 'Invalid', 'bad', {
  causes: [{ field: 'spec.ports[2].name', message: 'Required value' }],
});

async function findingsOf(kind: string, parts: object, choices: object[] = []) {
  const final = new Cluster({ nowMs: () => 0, seed: 1 });
  const seen = { final, ending: 'idle', reconciles: [], handlers: [], loops: [], checkpoints: [], exits: [], ...parts };
  const trial = { seen, choices, abilities: new Set(ABILITIES), once: (work) => work(trial) };
  return ORACLES.find((oracle) => oracle.kind === kind).check(trial);
}

async function check(kind: string, parts: object) {
  const findings = await findingsOf(kind, parts);
  return findings.map(({ cause, subject, fromMs, untilMs }) => [cause, subject?.name, fromMs, untilMs]);
}

test('a refusal in run after run is one finding, which ends with the first run without it', async () => {
  const refused = { requests: [update(invalid)] };
  const reconciles = [
    reconcile(a, 1, refused),
    reconcile(b, 2),
    reconcile(a, 3, refused),
    reconcile(a, 4),
    reconcile(a, 5, refused),
  ];

  expect(await check('rejected-write', { reconciles })).toEqual([
    ['spec.ports.name', 'a', 1, 4],
    ['spec.ports.name', 'a', 5, undefined],
  ]);
});

test.each([
  ['was injected', [update(invalid, { injected: true })]],
  ['followed a stale read', [update(invalid, { raced: true })]],
  ['is a conflict', [update(new ApiError(409, 'Conflict', 'modified'))]],
  ['is followed by replacing the object', [update(invalid), update(undefined, { verb: 'delete' })]],
])('a refusal that %s is no finding', async (_, requests) => {
  expect(await check('rejected-write', { reconciles: [reconcile(a, 1, { requests })] })).toEqual([]);
});

test.each([
  ['goes on to watch', ['Widget'], 'warning'],
  ['only polls', [], 'error'],
])('a refusal at the start of a program that %s', async (_, kinds, severity) => {
  const handlers = [reconcile(undefined, 1, { requests: [update(invalid, { atStartup: true })] })];
  expect(await findingsOf('rejected-write', { handlers, watchedKinds: new Set(kinds) })).toMatchObject([{ severity }]);
});

test.each([
  ['a retry', undefined, 'warning'],
  ['the next event', { sequence: 2 }, 'error'],
])('a refusal in a disturbed trial that %s cures', async (_, event, severity) => {
  const reconciles = [reconcile(a, 1, { requests: [update(invalid)] }), reconcile(a, 2, { event })];
  const choices = [{ perturbation: 'timing', after: 0, tick: 1 }];
  expect(await findingsOf('rejected-write', { reconciles }, choices)).toMatchObject([{ severity }]);
});

test('a panic is a crash of its key, an exit is one of the whole reconciler, and an error is neither', async () => {
  const reconciles = [
    reconcile(a, 1, { failure: { message: 'nil', panic: { cause: 'TypeError', what: 'threw' } } }),
    reconcile(b, 2, { failure: { message: 'not ready' } }),
  ];

  expect(await check('crash', { reconciles, exits: [{ cause: 'exit', message: 'It ended.', atMs: 3 }] })).toEqual([
    ['TypeError', 'a', 1, undefined],
    ['exit', undefined, 3, undefined],
  ]);
});

test.each([
  ['the same object', 'a', 'fighting'],
  ['an object each', 'b', 'self-triggering'],
])('two keys that keep writing %s', async (_, second, cause) => {
  const write = (key, name) => ({
    kind: 'ConfigMap',
    id: objectId(configMap(name)),
    after: configMap(name),
    atMs: 7,
    by: reconcile(key, 7),
  });
  const loops = [{ keys: [a, b], writes: [write(a, 'a'), write(b, second)] }];

  expect(await check('hot-loop', { loops })).toEqual(['a', 'b'].map((name) => [cause, name, 7, undefined]));
});
