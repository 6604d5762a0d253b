import { readFileSync } from 'node:fs';
import { historyOfText, readHistory } from '#events';
import { parseManifests } from '#kube-yaml';
import { at, audit, bodiless, by, fixture, historyOf, jsonLines, list, stored, summaryOf, watch } from './builders.js';

const write = (name: string) => audit(1, 'create', stored(name, 1));
const text = (name: string) => JSON.stringify(write(name));
const aksId = (name: string) =>
  `/subscriptions/1/resourceGroups/g/providers/Microsoft.ContainerService/managedClusters/${name}`;
const insightsRow = (name: string) => [
  { field: '@message', value: text(name) },
  { field: '@log', value: `123:/aws/eks/${name}/cluster` },
];

describe('an export of two clusters', () => {
  test.each<[string, (cluster: string) => unknown]>([
    ['EKS subscriptions', (name) => ({ logGroup: `/aws/eks/${name}/cluster`, logEvents: [{ message: text(name) }] })],
    ['Logs Insights', (name) => ({ results: [insightsRow(name)] })],
    [
      'AKS records',
      (name) => ({ records: [{ resourceId: aksId(name).toUpperCase(), properties: { log: text(name) } }] }),
    ],
    ['AKS rows', (name) => ({ _ResourceId: aksId(name), log_s: text(name) })],
    ["OpenShift's records", (name) => ({ ...write(name), openshift: { cluster_id: name } })],
  ])('is refused as %s, until one is chosen', async (_name, wrap) => {
    const log = jsonLines(['staging', 'prod'].map(wrap));
    await expect(historyOfText(log)).rejects.toThrow(/2 clusters.*: prod, staging\. .*--source-cluster NAME/);
    const history = await historyOfText(log, 'log', { sourceCluster: 'prod' });
    expect(await history.state()).toEqual([stored('prod', 1)]);
    expect(await history.summary()).toMatchObject({ records: 2, skipped: { 'other-cluster': 1 }, warnings: [] });
  });

  test('invents no deletion from GKE', async () => {
    const log = [fixture('gke-two-clusters.json')];
    await expect(readHistory(log)).rejects.toThrow(/prod, staging.*--source-cluster/);
    await expect(readHistory(log, { sourceCluster: 'dev' })).rejects.toThrow(/"dev". The log has: prod, staging/);
    const { outline } = await readHistory(log, { sourceCluster: 'prod' });
    expect(outline.map(({ action }) => action)).toEqual(['exists', 'update', 'update', 'update']);
  });

  test('that share a name tells them apart by their place', async () => {
    const log = readFileSync(fixture('gke-two-clusters.json'), 'utf8').replace(
      '"staging","location":"us',
      '"prod","location":"eu',
    );
    await expect(historyOfText(log, 'log', { sourceCluster: 'prod' })).rejects.toThrow(
      'p/eu-central1/prod, p/us-central1/prod',
    );
    expect((await historyOfText(log, 'log', { sourceCluster: 'eu-central1/prod' })).outline).toHaveLength(2);
  });

  test('is not seen where one cluster is named in two ways, or beside a snapshot', async () => {
    const records = [{ results: [insightsRow('prod')] }, { logGroupName: '/aws/eks/prod/cluster', message: text('b') }];
    expect(await summaryOf(jsonLines([...records, stored('c', 3)]))).toMatchObject({ objects: 3, warnings: [] });
  });
});

test.each<[string, object, RegExp | undefined]>([
  ['an unfinished query', JSON.parse(readFileSync(fixture('insights-unfinished.json'), 'utf8')), /status Running/],
  ['a query cut at its limit', { results: [insightsRow('a')], statistics: { recordsMatched: 9 } }, /1 of the 9/],
  ['a whole query', { results: [insightsRow('a')], statistics: { recordsMatched: 1 }, status: 'Complete' }, undefined],
  ['one page of events', { events: [{ message: text('a') }], nextToken: 'x' }, /one page/],
  ['one page of a List', { ...list(stored('a', 1)), metadata: { continue: 'x' } }, /one page/],
  ['the first hits of a search', { hits: { total: { value: 70 }, hits: [{ _source: write('a') }] } }, /1 of the 70/],
])('%s says whether it is a partial export', async (_name, answer, reason) => {
  const { warnings } = await summaryOf(JSON.stringify(answer));
  expect(warnings.map((warning) => warning.split(': ')[0])).toEqual(reason ? ['log is a partial export'] : []);
  expect(warnings.join()).toMatch(reason ?? /^$/);
});

test('all the pages of an answer are not partial', async () => {
  const pages = [{ events: [{ message: text('a') }], nextToken: 'x' }, { events: [{ message: text('b') }] }];
  expect((await summaryOf(jsonLines(pages))).warnings).toEqual([]);
});

test('a watch without event types is told how to show deletions', async () => {
  const { warnings } = await readHistory([fixture('plain-watch.json')]);
  expect(warnings).toEqual([expect.stringMatching(/deleted objects stay.*--output-watch-events/)]);
});

test.each([[['readme-in-folder']], [['readme-in-folder/README.md', 'readme-in-folder/oven.yaml']]])(
  'a README is not a log, in %s',
  async (paths) => {
    const history = await readHistory(paths.map(fixture));
    expect(history.outline.map(({ ref }) => ref.name)).toEqual(['oven']);
    expect(history.warnings).toEqual([expect.stringMatching(/^Not read: .*README.md is documentation/)]);
  },
);

describe('YAML that only kubectl accepts', () => {
  test('is read as a log and as manifests', async () => {
    const data = { text: 'A quoted value whose second line is indented no further than its key.' };
    expect(await (await readHistory([fixture('under-indented.yaml')])).state()).toMatchObject([{ data }]);
    expect(parseManifests(readFileSync(fixture('under-indented.yaml'), 'utf8'))).toMatchObject([{ data }]);
  });

  test.each<[string, object]>([
    ["a:\n  b: \"x \\\"\ny\n\n  z\"\n  c: 'it''s\n  so'\nd: 1", { a: { b: 'x " y\nz', c: "it's so" }, d: 1 }],
    ['a:\n  - b: [1,\n  2, {c: "x\n y"},\n]\n    d: 3', { a: [{ b: [1, 2, { c: 'x y' }], d: 3 }] }],
    ["a: |\n  it's\n  'kept\nb: 'x\ny'", { a: "it's\n'kept\n", b: 'x y' }],
  ])('keeps its values (%#)', (yaml, value) => {
    expect(parseManifests(yaml)).toEqual([value]);
  });

  test.each(["a: 'x\n---\nb: 'y'", 'a: [1,\n---\nb: 2', 'a: [1,\nb: 2\n'])(
    'is not guessed from what is broken (%#)',
    (yaml) => {
      expect(() => parseManifests(yaml)).toThrow();
    },
  );
});

describe('a kind', () => {
  const definition = stored('cacti.example.com', 1, {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    spec: { group: 'example.com', names: { kind: 'Cactus', plural: 'cacti', shortNames: ['cac'] } },
  });
  const log = [
    definition,
    stored('a', 2),
    stored('b', 3, { apiVersion: 'apps/v1', kind: 'Deployment' }),
    stored('c', 4, { apiVersion: 'example.com/v1', kind: 'Cactus' }),
  ];

  test.each([
    ['cm', 'a'],
    ['deploy', 'b'],
    ['deploy.apps', 'b'],
    ['deployments.v1.apps', 'b'],
    ['cac', 'c'],
    ['cacti', 'c'],
  ])('may be named %s', async (kind, name) => {
    const history = await historyOf(log);
    expect(await history.state({ kind })).toMatchObject([{ metadata: { name } }]);
    expect(await history.filterWarnings({ kind })).toEqual([]);
  });

  test('that the log lacks gives nothing, and a list of those that it has', async () => {
    const history = await historyOf(log.slice(1));
    expect(await history.state({ kind: 'svc' })).toEqual([]);
    expect(await history.filterWarnings({ kind: 'svc' })).toEqual([
      'The log has no kind named "svc". Its kinds: Cactus.example.com, ConfigMap, Deployment.apps.',
    ]);
  });
});

describe('the advice for missing bodies', () => {
  const update = (fields = {}, kind = 'ConfigMap') => bodiless(100, 'update', stored('a', 1, { kind }), fields);
  const gke = { methodName: 'io.k8s.core.v1.configmaps.update', resourceName: 'core/v1/namespaces/a/configmaps/a' };

  test.each<[string, object[], RegExp, string?]>([
    ['a cluster of your own', [update()], /as examples\/audit-policy.yaml does/],
    ['EKS', [{ logStreamName: 'kube-apiserver-audit-1', message: JSON.stringify(update()) }], /^EKS does not let you/],
    ['EKS without its wrapper', [update(by('eks:addon-manager'))], /^EKS does not let you/],
    ['GKE', [{ protoPayload: gke }], /^GKE does not let you/],
    ['AKS', [{ category: 'kube-audit', properties: { log: JSON.stringify(update()) } }], /^AKS does not let you/],
    ['OpenShift', [update(by('system:serviceaccount:openshift-dns:dns'))], /WriteRequestBodies/],
    ['a Secret', [update({}, 'Secret')], /on purpose/, 'Secret'],
    ['a recording that ends early', [{ ...watch('ADDED', stored('a', 1)), time: at(0) }, update()], /Keep it running/],
  ])('fits %s', async (_name, records, expected, kind = 'ConfigMap') => {
    const history = await historyOf(records);
    const advice = history.adviceForMissingBodies(kind);
    expect(advice).toMatch(expected);
    expect(advice).toMatch(new RegExp(`relist record --kinds ${kind.toLowerCase()}s$`));
    expect((await history.summary()).warnings).toEqual([expect.stringContaining(advice)]);
  });
});
