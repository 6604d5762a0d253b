import { readHistory, type History } from '#events';
import { at, audit, bodiless, fixture, historyOf, list, stored, storyOf, watch } from './builders.js';

const findingsOf = async (history: History) => (await history.summary()).findings.map(({ kind }) => kind);
const namesOf = async (history: History, at?: number) =>
  (await history.state({ at })).map(({ metadata }) => metadata.name);
const held = { finalizers: ['example.com/hold'] };

describe("a CustomResourceDefinition's deletion", () => {
  const cleanup = { finalizers: ['customresourcecleanup.apiextensions.k8s.io'], deletionTimestamp: at(5) };
  const definition = (version: number, metadata = {}) =>
    stored('ovens.example.com', version, {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { namespace: undefined, ...metadata },
      spec: { group: 'example.com', names: { kind: 'Oven', plural: 'ovens' } },
    });
  const oven = (name: string, version: number, metadata = {}) =>
    stored(name, version, { apiVersion: 'example.com/v1', kind: 'Oven', metadata });
  const ovens = [audit(1, 'create', oven('a', 1, { namespace: 'other' })), audit(2, 'create', oven('b', 2, held))];
  const deletion = audit(5, 'delete', definition(3, cleanup));

  test('takes its objects with it, and is not stuck', async () => {
    const history = await readHistory([fixture('crd-deleted.jsonl')]);
    expect(await namesOf(history)).toEqual(['menu']);
    expect(await findingsOf(history)).toEqual([]);
    expect(await history.events(['Oven.bakery.test'])).toMatchObject([{}, { gone: true, actor: 'on-call' }]);
  });

  test('waits for an object with a finalizer, which is then the one that is stuck', async () => {
    const history = await historyOf([...ovens, deletion, bodiless(900, 'get', oven('b', 2))]);
    expect(await namesOf(history)).toEqual(['ovens.example.com', 'b']);
    expect((await history.summary()).findings.map(({ object }) => object.name)).toEqual(['ovens.example.com', 'b']);
  });

  test('leaves nothing once the definition is forced to go', async () => {
    const forced = audit(9, 'patch', definition(3, { deletionTimestamp: at(5) }));
    expect(await namesOf(await historyOf([...ovens, deletion, forced]))).toEqual([]);
  });

  test('needs no body, and spares objects of a later definition', async () => {
    const history = await historyOf([
      ovens[0]!,
      bodiless(5, 'delete', definition(0)),
      audit(9, 'create', oven('c', 9)),
    ]);
    expect(await namesOf(history)).toEqual(['c']);
  });

  test('adds nothing to a recording of the objects', async () => {
    const recording = [
      { ...watch('ADDED', oven('a', 1)), time: at(1) },
      { ...watch('DELETED', oven('a', 4)), time: at(6) },
    ];
    const events = await (await historyOf([deletion], recording)).events(['Oven.example.com']);
    expect(events.map(({ action, file }) => `${action} ${file}`)).toEqual(['create file-2', 'delete file-2']);
  });
});

describe('a Pod', () => {
  const pod = (fields = {}) => stored('web', 1, { kind: 'Pod', spec: { nodeName: 'n1' }, ...fields });
  const eviction = (seconds: number, deleteOptions?: object) =>
    bodiless(seconds, 'create', pod(), { objectRef: { subresource: 'eviction' }, requestObject: { deleteOptions } });
  const deletion = (seconds: number, requestObject?: object) => bodiless(seconds, 'delete', pod(), { requestObject });

  test('that is evicted from a dead node is still there, terminating', async () => {
    const history = await readHistory([fixture('evicted-on-dead-node.jsonl')]);
    expect(await history.state({ kind: 'Pod' })).toMatchObject([
      { metadata: { deletionTimestamp: '2030-05-06T09:01:30Z', deletionGracePeriodSeconds: 30 } },
    ]);
    expect(await findingsOf(history)).toEqual(['stuck-deletion']);
  });

  test('that terminates for 29 minutes is stuck, and its node is named', async () => {
    const { findings } = await (await readHistory([fixture('pod-terminating-29-min.jsonl')])).summary();
    expect(findings).toMatchObject([{ kind: 'stuck-deletion', summary: expect.stringMatching(/29 min.*dead-node/) }]);
  });

  test('is not stuck within a long grace period', async () => {
    const history = await historyOf([
      audit(1, 'create', pod()),
      eviction(2, { gracePeriodSeconds: 3600 }),
      bodiless(1800, 'get', pod()),
    ]);
    expect([await namesOf(history), await findingsOf(history)]).toEqual([['web'], []]);
  });

  test.each<[string, object, object[], string[]]>([
    ['goes when the kubelet deletes it', {}, [eviction(2), eviction(3), deletion(4)], ['delete', 'delete gone']],
    ['without a node goes at once', { spec: {} }, [eviction(2)], ['delete gone']],
    ['that has finished goes at once', { status: { phase: 'Succeeded' } }, [eviction(2)], ['delete gone']],
    ['evicted without grace goes at once', {}, [eviction(2, { gracePeriodSeconds: 0 })], ['delete gone']],
    [
      'deleted at level Request waits too',
      {},
      [deletion(2, {}), deletion(3, { gracePeriodSeconds: 0 })],
      ['delete', 'delete gone'],
    ],
    [
      'in a deleted collection waits too',
      {},
      [audit(2, 'deletecollection', pod(), { responseObject: list(pod()) })],
      ['delete'],
    ],
    [
      'with a finalizer needs both the kubelet and its release',
      { metadata: held },
      [eviction(2), deletion(3), bodiless(4, 'patch', pod(), { requestObject: { metadata: { finalizers: null } } })],
      ['delete', 'update gone'],
    ],
  ])('%s', async (_name, fields, records, expected) => {
    const story = await storyOf(historyOf([audit(1, 'create', pod(fields)), ...records]));
    expect(story.slice(1).map((line) => line.replace(' Pod shop/web', ''))).toEqual(expected);
  });
});

test('the group core is the empty group', async () => {
  expect(await storyOf(readHistory([fixture('core-api-group.jsonl')]))).toEqual([
    'create Service bakery/till',
    'delete Service bakery/till gone',
  ]);
});
