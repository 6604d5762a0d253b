// What real operators do, and the verdict that each habit gets. A ConfigMap tells the operator what to do.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { historyOfText } from '#events';
import { loadReconciler, replay, type ReplayOptions } from '#replay';
import { configMap, logOf, named, outline } from '../../support/story.js';
import { BUILD_MS, built } from './support.js';

const MODULE = `
const operator = (version, settings) => ({ name: 'quirks', version, wasm: './operator.wasm', ...settings });
const resultIs = (text) => [{
  name: 'result',
  for: { apiVersion: 'v1', kind: 'ConfigMap' },
  check: ({ data }) => (data.result && data.result !== text ? 'The result is ' + data.result : undefined),
}];

export default [
  operator('plain'),
  operator('small', { memoryMb: 128 }),
  operator('priority', { args: ['--priority-queue'] }),
  operator('sweeping', { args: ['--sweep'], invariants: resultIs('swept') }),
  operator('misspelt', { args: ['--no-such-flag'] }),
  operator('calling', {
    outside: ({ url, body }, { memory }) => {
      memory.set('calls', (memory.get('calls') ?? 0) + 1);
      return { status: 201, body: [new URL(url).pathname, body, memory.get('calls')].join() };
    },
    invariants: resultIs('never'),
  }),
  operator('numbered', {
    outside: (_, { memory }) => ({ body: { id: 'key-' + memory.set('keys', (memory.get('keys') ?? 0) + 1).get('keys') } }),
  }),
  operator('accompanied', {
    alongside: [{
      name: 'asker',
      for: { apiVersion: 'v1', kind: 'ConfigMap' },
      async reconcile(key, { client }) {
        const asked = await client.get({ apiVersion: 'v1', kind: 'ConfigMap' }, key);
        if (asked?.data?.later && !asked.data.do) await client.update({ ...asked, data: { do: asked.data.later } });
      },
    }],
    invariants: resultIs('never'),
  }),
];`;

let folder: string;

beforeAll(async () => {
  folder = await built('test/fixtures/go-quirks');
  writeFileSync(join(folder, 'quirks.mjs'), MODULE);
}, BUILD_MS);
afterAll(() => rmSync(folder, { recursive: true }));

async function run(version: string, events: object[], options: ReplayOptions = {}) {
  const module = await loadReconciler(`${join(folder, 'quirks.mjs')}@${version}`, { allowPaths: true });
  return replay(await historyOfText(logOf(events), 'story.jsonl'), module, { perturb: [], ...options }, { threads: 1 });
}

const asking = (verb: string, text = '') => configMap(verb.replaceAll(' ', '-'), { do: verb, with: text });

test('a panic is a crash at its line, with its Go stack', async () => {
  const { divergences } = await run('plain', [asking('env', 'HOME'), asking('panic')]);

  expect(divergences).toMatchObject([
    {
      kind: 'crash',
      severity: 'error',
      subjects: [{ name: 'panic' }],
      summary: expect.stringContaining('nil pointer'),
      location: { file: 'script.go', function: 'main.misbehave' },
      stack: expect.stringContaining('main.script.Reconcile'),
      reproduction: { events: { length: 1 } },
    },
  ]);
});

test.each([
  ['crash', /nobody recovers from this/],
  ['exit', /exit/],
  ['loop', /loop|without end|never/],
  ['hoard', /memory/],
])('an operator that is told to %s ends its trial with a crash, and not the replay', async (verb, summary) => {
  const { divergences } = await run('small', [asking(verb)]);

  expect(divergences).toMatchObject([{ kind: 'crash', severity: 'error', summary: expect.stringMatching(summary) }]);
});

test('an operator that cannot start is refused, with its own words', async () => {
  await expect(run('misspelt', [asking('env')])).rejects.toThrow(/Check `args`.*no-such-flag/s);
});

test('sleeping, expiring and drawing random values are no findings, whatever goes wrong meanwhile', async () => {
  const events = [asking('sleep'), asking('expire'), asking('random')];

  expect(await run('plain', events, { perturb: undefined, trials: 20 })).toMatchObject({
    verdict: 'clean',
    divergences: [],
  });
});

test('an event that comes an hour early does not make the start, or a request, run out of time', async () => {
  const events = ['a', 'b', 'c'].map((name, hour) => ({
    type: 'ADDED',
    time: `2026-01-01T0${hour}:00:00Z`,
    object: configMap(name, { do: 'env', with: 'KUBECONFIG' }),
  }));

  expect(await run('plain', events, { perturb: ['timing', 'relist'], trials: 8 })).toMatchObject({ verdict: 'clean' });
});

test('after a restart on a lagging server, a cache that starts late has caught up with the others', async () => {
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: named('key') };
  const events = [configMap('first'), configMap('second'), secret, asking('look up', 'key')];

  expect(outline(await run('plain', events, { perturb: ['cache-rewind'], trials: 20 }))).toEqual([]);
});

test('a timer that is asked for once is lost with the priority queue, and kept with the older one', async () => {
  expect(outline(await run('priority', [asking('warm')]))).toEqual(['error missed-reconcile/no-requeue warm']);
  expect(outline(await run('plain', [asking('warm')]))).toEqual([]);
});

test('stand-ins get it past a Deployment, and without them the report says what it waits for', async () => {
  const without = await run('plain', [asking('deploy')], { standIns: false });

  expect(await run('plain', [asking('deploy')])).toMatchObject({
    verdict: 'clean',
    coverage: { waiting: [], writes: { ConfigMap: 1 } },
  });
  expect(without.coverage.waiting).toMatchObject([{ kind: 'Deployment', name: 'deploy' }]);
});

test('work on a ticker is judged by its results, and the report says that it cannot be probed', async () => {
  const report = await run('sweeping', [asking('sweep', 'swept'), configMap('wrong', { do: 'sweep', with: 'other' })]);

  expect(outline(report)).toEqual(['error invariant/result wrong']);
  expect(report.notChecked.map(({ check }) => check)).toContain('work outside reconciles');
});

test('a controller of plain client-go that keeps retrying is failing', async () => {
  const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: named('robot', { labels: { do: 'fail' } }) };

  expect((await run('plain', [account])).divergences).toMatchObject([
    { kind: 'failing', subjects: [{ name: 'robot' }] },
  ]);
});

test('`outside` answers its calls, and without it the report names the host that was refused', async () => {
  const events = [asking('post', 'https://keys.example.com/v1/keys')];

  expect((await run('calling', events)).divergences[0]?.summary).toMatch(/201 Created.*\/v1\/keys,hello,1/);
  expect((await run('plain', events)).warnings).toContainEqual(expect.stringContaining('https://keys.example.com'));
});

test('an id that `outside` hands out may differ after a restart', async () => {
  const report = await run('numbered', [asking('post', 'https://keys.example.com')], {
    perturb: ['restart'],
    trials: 6,
  });

  expect(report).toMatchObject({ divergences: [], accepted: [{ reason: 'another service hands it out' }] });
});

test('a module runs alongside it', async () => {
  const { divergences } = await run('accompanied', [configMap('one', { later: 'sleep' })]);

  expect(divergences).toMatchObject([{ kind: 'invariant', summary: expect.stringContaining('awake') }]);
});
