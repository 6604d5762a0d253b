import { Random, isIn, Notes } from '#trial';
import { dependenciesOf } from '#oracles';
import { historyOfText } from '#events';
import { buildScenario, PERTURBATIONS } from '#replay';
import { Plan } from '../../dist/libs/replay/exploration/plan.js';
import { terrainOf } from '../../dist/libs/replay/exploration/survey.js';
import { check } from '../../dist/libs/replay/lab/judge.js';
import { Lab } from '../../dist/libs/replay/lab/lab.js';
import { subjectOf } from '../../dist/libs/replay/subject.js';
import { ConfigMap, deleted, logOf, outline, ownedBy, Source, tell, Widget } from '../support/story.js';

const SETTINGS = { namespace: 'system', name: 'settings' };
const object = (type, namespace, name, spec) => ({ ...type, metadata: { namespace, name }, spec });

/** Reads shared settings and a Source that may be in another namespace. It has a fault of each of several kinds. */
const reconciler = {
  name: 'widgets',
  for: Widget,
  watches: [
    {
      ...Source,
      async map({ metadata }, { client }) {
        const users = await client.list(Widget, {
          namespace: metadata.name === SETTINGS.name ? undefined : metadata.namespace,
        });
        return users
          .filter(({ spec }) => metadata.name === SETTINGS.name || spec.source.name === metadata.name)
          .map((user) => user.metadata);
      },
    },
  ],
  async reconcile(key, { client, live }) {
    const owner = await client.get(Widget, key);
    if (!owner) return;
    const [settings, input] = [await client.get(Source, SETTINGS), await client.get(Source, owner.spec.source)];
    const child = await live.get(ConfigMap, key);
    const data = {
      settings: settings?.spec.value,
      value: input?.spec.value,
      size: child?.data.size ?? owner.spec.size,
    };
    const metadata = { ...key, ...ownedBy(owner) };
    await client.apply({ ...ConfigMap, metadata, data }, { fieldManager: 'w' });
    if (!child)
      await client.apply({ ...ConfigMap, metadata: { ...metadata, name: `${key.name}-more` } }, { fieldManager: 'w' });
  },
};

function randomHistory(random: Random) {
  const place = () => [`ns-${random.int(0, 11)}`, `n${random.int(0, 1)}`];
  const events = [object(Source, 'system', 'settings', { value: '0' })];
  for (let count = 0; count < 45; count++) {
    const [namespace, name] = place();
    const from = random.chance(0.15) ? place()[0] : namespace;
    const made = random.chance(0.5)
      ? object(Widget, namespace, name, {
          size: `${random.int(1, 2)}`,
          source: { namespace: from, name: `n${random.int(0, 1)}` },
        })
      : object(Source, namespace, name, { value: `${count}` });
    events.push(random.chance(0.1) ? deleted(made) : made);
  }
  return events;
}

const summaryOf = (findings, ids) =>
  findings
    .filter(({ subject }) => ids.has(`Widget.example.com/${subject.namespace}/${subject.name}`))
    .map(({ severity, kind, cause, subject, changes }) =>
      JSON.stringify([severity, kind, cause, subject, changes.map(({ path }) => path)]),
    )
    .sort();

test.each([1, 2, 3, 4])(
  'given the same choices, a slice and the whole history give the same findings (seed %i)',
  async (seed) => {
    const random = new Random(seed);
    const { events } = buildScenario(await (await historyOfText(logOf(randomHistory(random)), 'random.jsonl')).all(), {
      actors: [],
    });
    const given = { seed, events, identities: [], invariants: [] };
    const whole = new Lab(await subjectOf(reconciler, {}), { notes: new Notes(), work: 0 }, given);
    const dependencies = dependenciesOf(await whole.baseline());
    const kinds = new Set();

    for (const key of random.shuffled([...dependencies.shapes.keys()]).slice(0, 4)) {
      const ids = dependencies.sliceOf(key);
      const slice = whole.withCase({ events: events.filter((event) => isIn(ids, event)) });
      expect(slice.given.events.length).toBeLessThan(events.length / 2);
      const plan = new Plan(
        await terrainOf(slice),
        PERTURBATIONS.filter((name) => ['restart', 'api-error', 'list-order'].includes(name)),
        seed,
      );
      for (let trial = 0; trial < 12; trial++) {
        // An outage counts events, of which the whole has more.
        const choices = plan.choicesOf(trial).map((choice) => ({ ...choice, events: undefined }));
        const inSlice = await check(slice, choices);
        expect(summaryOf(inSlice, new Set([key.id]))).toEqual(
          summaryOf(await check(whole, choices), new Set([key.id])),
        );
        for (const { kind } of inSlice) kinds.add(kind);
      }
    }
    expect([...kinds]).toContain('fault-dependent');
  },
);

const many = (count, make) => Array.from({ length: count }, (_, index) => make(`ns-${index}`)).flat();

test('a fault that needs a rare history is found among many objects, which one ConfigMap does not join', async () => {
  const reconcile = async (key, { client, live }) => {
    const owner = await client.get(Widget, key);
    const input = await client.get(Source, key);
    if (!owner || !input) return;
    await client.apply(
      { ...ConfigMap, metadata: SETTINGS, data: { [key.namespace]: 'x' } },
      { fieldManager: key.namespace },
    );
    if (!(await live.get(ConfigMap, key)))
      await client.create({ ...ConfigMap, metadata: { ...key, ...ownedBy(owner) } });
  };
  const watches = [
    { ...Source, map: async ({ metadata }, { live }) => ((await live.get(Widget, metadata)) ? [metadata] : []) },
  ];
  const pair = (namespace) => [object(Source, namespace, 'a', {}), object(Widget, namespace, 'a', {})];
  const report = await tell([...many(100, pair), ...pair('rare').reverse()], { reconcile, watches });

  expect(outline(report)).toEqual(['error missed-reconcile/swallowed-error a']);
  expect(report.divergences[0].subjects).toMatchObject([{ namespace: 'rare' }]);
  expect(report.coverage.slices).toMatchObject({ slices: expect.any(Number), tried: report.coverage.slices.shapes });
  expect(report.coverage.slices.slices).toBeGreaterThan(90);
});

test('a trial that reads beyond its slice gets what it reads', async () => {
  const reconcile = async (key, { client, live }) => {
    try {
      if (!(await live.get(ConfigMap, key))) await client.create({ ...ConfigMap, metadata: key });
    } catch (error) {
      // Only a fault leads here, and the settings are always there.
      (await client.get(Source, SETTINGS)).spec.value.trim();
      throw error;
    }
  };
  const events = [
    object(Source, 'system', 'settings', { value: '0' }),
    ...many(100, (namespace) => object(Widget, namespace, 'a', {})),
  ];
  const report = await tell(events, { reconcile });

  expect([outline(report), report.coverage.slices.slices, report.coverage.faults['api-error'].tried]).toEqual([
    [],
    100,
    2,
  ]);
});

test('in a long history, a key with a past is still compared with a run from scratch', async () => {
  const start = [object(Source, 'system', 'settings', { value: '0' })];
  const widget = (namespace, size = '1') => object(Widget, namespace, 'a', { size, source: { namespace, name: 'a' } });
  const report = await tell([...start, ...many(100, widget), widget('ns-7', '2')], reconciler, { perturb: [] });

  expect(report.divergences).toMatchObject([
    { kind: 'history-dependent', subjects: [{ namespace: 'ns-7' }], trigger: { line: 102 } },
  ]);
});
