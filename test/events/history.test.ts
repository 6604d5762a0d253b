import { readFileSync } from 'node:fs';
import { historyOfText, readHistory, sameKind, stateAt } from '#events';
import { exampleLog } from '../support/cli.js';
import { at, audit, bodiless, historyOf, list, manifest, stored, storyOf, uid, watch } from './builders.js';

const web = (version: number, fields = {}) => stored('web', version, fields);
const newWeb = (version: number, seconds: number) =>
  web(version, { metadata: { uid: uid('again'), creationTimestamp: at(seconds) } });
const held = { finalizers: ['example.com/hold'] };
const terminating = { deletionTimestamp: at(2) };
const success = { responseObject: { kind: 'Status', apiVersion: 'v1', status: 'Success', metadata: {} } };
const sent = (requestObject: unknown) => ({ requestObject });
const short = (story: string[]) => story.map((line) => line.replace(/ ConfigMap \w+\/web/, ''));

describe('an audit log', () => {
  test.each<[string, object[], string[], object?]>([
    [
      'a delete answered with a Status removes the object',
      [audit(1, 'create', web(1)), audit(2, 'delete', web(1), success)],
      ['create', 'delete gone'],
    ],
    [
      'the update that takes the last finalizer removes the object',
      [
        audit(1, 'create', web(1, { metadata: held })),
        audit(2, 'delete', web(2, { metadata: { ...held, ...terminating } })),
        audit(3, 'patch', web(2, { metadata: terminating })),
      ],
      ['create', 'delete', 'update gone'],
    ],
    [
      'a grace period holds an object until the second delete',
      [
        audit(1, 'create', web(1)),
        audit(2, 'delete', web(2, { metadata: { ...terminating, deletionGracePeriodSeconds: 30 } })),
        audit(3, 'patch', web(3, { metadata: { ...terminating, deletionGracePeriodSeconds: 30 }, data: {} })),
        audit(4, 'delete', web(4, { metadata: { ...terminating, deletionGracePeriodSeconds: 0 } })),
      ],
      ['create', 'delete', 'update', 'delete gone'],
    ],
    [
      'so it does after an eviction, whose answer does not say so',
      [
        audit(1, 'create', web(1)),
        audit(2, 'create', web(1), { ...success, objectRef: { subresource: 'eviction' } }),
        audit(3, 'patch', web(3, { metadata: { ...terminating, deletionGracePeriodSeconds: 30 }, data: {} })),
        audit(4, 'delete', web(4, { metadata: { ...terminating, deletionGracePeriodSeconds: 0 } })),
      ],
      ['create', 'delete', 'update', 'delete gone'],
    ],
    [
      'a deletecollection answers with objects as they were, so their finalizers hold them',
      [
        audit(1, 'create', web(1, { metadata: held })),
        audit(2, 'deletecollection', web(1), { responseObject: list(web(1, { metadata: held })) }),
        audit(3, 'patch', web(2, { metadata: terminating })),
      ],
      ['create', 'delete', 'update gone'],
    ],
    [
      'patches that take single finalizers remove the object with the last one',
      [
        audit(1, 'create', web(1, { metadata: { finalizers: ['a.example/x', 'b.example/y'] } })),
        bodiless(2, 'delete', web(1)),
        bodiless(3, 'patch', web(1), sent([{ op: 'remove', path: '/metadata/finalizers/0' }])),
        bodiless(4, 'patch', web(1), sent({ metadata: { '$deleteFromPrimitiveList/finalizers': ['b.example/y'] } })),
      ],
      ['create', 'delete', 'update', 'update gone'],
    ],
    [
      'an update that keeps its resourceVersion is no event',
      [audit(1, 'create', web(1)), audit(2, 'update', web(1))],
      ['create'],
      { 'no-change': 1 },
    ],
    [
      'dry runs, early stages, reviews, exec and Leases store nothing',
      [
        audit(1, 'create', web(1), { requestURI: '/api/v1/namespaces/shop/configmaps?dryRun=All' }),
        audit(1, 'delete', web(1), sent({ dryRun: ['All'] })),
        audit(1, 'create', web(1), { stage: 'RequestReceived' }),
        audit(1, 'create', web(1), { objectRef: { apiGroup: 'authentication.k8s.io', resource: 'tokenreviews' } }),
        audit(1, 'create', web(1), { objectRef: { resource: 'pods', subresource: 'exec' } }),
        audit(1, 'update', web(1), { objectRef: { apiGroup: 'coordination.k8s.io', resource: 'leases' } }),
      ],
      [],
      { 'dry-run': 2, 'other-stage': 1, 'not-stored': 2, 'event-or-lease': 1 },
    ],
    [
      'a generated name comes from the response',
      [audit(1, 'create', web(1), { objectRef: { name: undefined } })],
      ['create'],
    ],
    ['a refused write is kept', [bodiless(1, 'create', web(1), { responseStatus: { code: 403 } })], ['create refused']],
    ['an object first seen in an update existed before', [audit(1, 'update', web(5))], ['exists', 'update']],
    ['so did one first seen in a read', [audit(1, 'get', web(5)), audit(2, 'get', web(5))], ['exists'], { read: 1 }],
    [
      'a new uid ends the earlier object',
      [audit(1, 'create', web(1)), audit(5, 'create', newWeb(9, 5))],
      ['create', 'delete gone', 'create'],
    ],
    [
      'a bodiless delete waits for known finalizers',
      [audit(1, 'create', web(1, { metadata: held })), bodiless(2, 'delete', web(1))],
      ['create', 'delete'],
    ],
    [
      'a bodiless create is followed by the first body',
      [bodiless(1, 'create', web(1)), audit(9, 'update', newWeb(2, 1))],
      ['create bodiless', 'exists', 'update'],
    ],
  ])('%s', async (_name, records, story, skipped = {}) => {
    const history = await historyOf(records);
    expect(short(await storyOf(history))).toEqual(story);
    expect((await history.summary()).skipped).toEqual(skipped);
  });

  test("goes by time, but one object's writes by resourceVersion", async () => {
    const history = await historyOf([
      audit(3, 'update', web(2)),
      audit(2, 'update', web(3)),
      audit(0, 'create', stored('db', 9)),
      audit(1, 'create', web(1)),
    ]);
    expect((await history.all()).map(({ line }) => line)).toEqual([3, 4, 1, 2]);
  });

  test('an object first seen in its deletion was not terminating before', async () => {
    const [exists, deletion] = await (
      await historyOf([audit(2, 'delete', web(2, { metadata: { ...held, ...terminating } }))])
    ).all();
    expect(exists).toEqual({
      sequence: 1,
      file: 'file-1',
      line: 1,
      action: 'exists',
      ref: deletion!.ref,
      after: web(2, { metadata: held }),
    });
    expect(deletion).toMatchObject({ before: exists!.after, after: { metadata: terminating } });
  });

  test('/scale is an update of the workload', async () => {
    const deployment = web(1, { apiVersion: 'apps/v1', kind: 'Deployment', spec: { replicas: 2, paused: true } });
    const scale = { objectRef: { subresource: 'scale' }, responseObject: web(2, { kind: 'Scale', spec: {} }) };
    const history = await historyOf([audit(1, 'create', deployment), audit(2, 'patch', deployment, scale)]);
    expect(await history.state()).toMatchObject([
      { kind: 'Deployment', metadata: { resourceVersion: '2' }, spec: { replicas: 0, paused: true } },
    ]);
  });

  test("/scale sets the field that a custom kind's definition names", async () => {
    const versions = [{ name: 'v1', subresources: { scale: { specReplicasPath: '.spec.instances' } } }];
    const definition = stored('pools.example.com', 1, {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      spec: { group: 'example.com', names: { kind: 'Pool', plural: 'pools' }, versions },
    });
    const pool = web(2, { apiVersion: 'example.com/v1', kind: 'Pool', spec: { instances: 1 } });
    const scale = {
      responseObject: web(3, { kind: 'Scale', spec: { replicas: 5 } }),
      objectRef: { subresource: 'scale' },
    };
    const history = await historyOf([definition], [audit(1, 'create', pool), audit(2, 'patch', pool, scale)]);
    expect((await history.state({ kind: 'Pool' }))[0]!.spec).toEqual({ instances: 5 });
  });

  test('at level Request, objects are rebuilt from what was sent', async () => {
    const history = await historyOf([
      bodiless(1, 'create', web(0), sent(manifest('web', { data: { a: '1', b: '2' }, metadata: held }))),
      bodiless(2, 'patch', web(0), sent({ data: { a: null } })),
      bodiless(3, 'patch', web(0), sent([{ op: 'add', path: '/data/c', value: '3' }])),
      bodiless(4, 'delete', web(0)),
      bodiless(5, 'patch', web(0), sent({ metadata: { finalizers: null } })),
    ]);
    expect((await history.state({ at: 3 }))[0]!.data).toEqual({ b: '2', c: '3' });
    expect(short(await storyOf(history))).toEqual(['create', 'update', 'update', 'delete', 'update gone']);
    expect((await history.summary()).warnings).toEqual([expect.stringContaining('level Request')]);
  });

  test('a bodiless deletecollection removes what its selector matches', async () => {
    const history = await historyOf([
      audit(1, 'create', web(1, { metadata: { labels: { app: 'web' } } })),
      audit(2, 'create', stored('db', 2)),
      bodiless(3, 'deletecollection', web(0), {
        objectRef: { name: undefined },
        requestURI: '/api/v1/namespaces/shop/configmaps?labelSelector=app%3Dweb',
      }),
    ]);
    expect(await history.state()).toEqual([stored('db', 2)]);
  });

  test('says which kinds lack bodies, and how to record them', async () => {
    const group = stored('eu', 0, { apiVersion: 'example.com/v1', kind: 'ProxyGroup' });
    const history = await historyOf([bodiless(1, 'update', group), bodiless(2, 'update', web(1))]);
    const { bodiless: kinds, warnings } = await history.summary();
    expect(kinds).toEqual({ ConfigMap: 1, 'Proxygroup.example.com': 1 });
    expect(warnings[0]).toMatch(/RequestResponse.*relist record --kinds configmaps,proxygroups.example.com$/);
    expect(sameKind('Proxygroup.example.com', 'ProxyGroup.example.com')).toBe(true);
    expect(await history.events(['ProxyGroup.example.com'])).toMatchObject([
      { ref: { kind: 'ProxyGroup' }, bodiless: true },
    ]);
  });

  test('silences are stretches without any record, which a late one fills', async () => {
    const reads = (...times: number[]) => times.map((seconds) => bodiless(seconds, 'get', web(1)));
    expect((await (await historyOf(reads(0, 50, 160, 400), reads(105))).summary()).silences).toEqual([
      { from: at(160), to: at(400) },
    ]);
  });
});

describe('a snapshot', () => {
  const begin = bodiless(0, 'list', web(0));

  test.each<[string, object[], object, string[]]>([
    ['adds nothing that the log has', [audit(1, 'create', web(1))], web(7), ['create']],
    [
      'supplies an object whose writes were bodiless',
      [bodiless(1, 'update', web(0))],
      web(7),
      ['exists', 'update bodiless'],
    ],
    [
      'does not bring a later incarnation early',
      [begin, audit(5.2, 'delete', web(3))],
      newWeb(9, 5),
      ['exists', 'delete gone', 'exists'],
    ],
    [
      'follows the bodiless create that made it',
      [bodiless(5.1, 'delete', web(0)), bodiless(5.6, 'create', web(0))],
      newWeb(9, 5),
      ['delete gone', 'create bodiless', 'exists'],
    ],
    [
      'taken beforehand does not revive what the log deletes',
      [bodiless(1, 'delete', web(0))],
      web(7),
      ['exists', 'delete gone'],
    ],
  ])('%s', async (_name, log, object, story) => {
    expect(short(await storyOf(historyOf(log, [list(object)])))).toEqual(story);
    expect(short(await storyOf(historyOf([list(object)], log)))).toEqual(story);
  });

  test('supplies an object at its creation time, or at the start', async () => {
    const history = await historyOf(
      [begin, audit(9, 'create', stored('db', 20))],
      [list(newWeb(9, 5), stored('old', 1))],
    );
    expect(history.outline.map(({ ref, time }) => [ref.name, time])).toEqual([
      ['old', undefined],
      ['web', at(5)],
      ['db', at(9)],
    ]);
  });

  test('that shows an object terminating does not make it so before its bodiless delete', async () => {
    const history = await historyOf(
      [bodiless(2, 'delete', web(1))],
      [web(7, { metadata: { ...held, ...terminating } })],
    );
    const events = (await history.all()).map(({ action, after }) => [action, after?.metadata.deletionTimestamp]);
    expect(events).toEqual([
      ['exists', undefined],
      ['delete', '2025-03-01T03:00:02Z'],
    ]);
  });

  test('taken beforehand shows what the first update changed', async () => {
    const history = await historyOf(
      [audit(1, 'update', web(5, { data: { a: '2' } }))],
      [list(web(4, { data: { a: '1' } }))],
    );
    expect((await history.view([2]))[0]!.changes).toEqual([{ path: 'data.a', before: '1', after: '2' }]);
  });

  test('several states of one object are its history', async () => {
    const history = await historyOf([web(1), web(2, { data: {} }), newWeb(3, 5)]);
    expect(short(await storyOf(history))).toEqual(['exists', 'update', 'delete gone', 'create']);
  });
});

describe('watch streams', () => {
  test('merge by resourceVersion, and take their actors from managedFields', async () => {
    const history = await readHistory(
      ['services', 'ingresses'].map((kind) => exampleLog(`ingress-foreign-class.${kind}.watch.json`)),
    );
    const story = (await history.all()).map(({ action, ref, actor }) => `${actor} ${action} ${ref.name}`);
    expect(story.slice(3, 6)).toEqual([
      'kubectl-client-side-apply create ingress-tailscale-1',
      'operator update ingress-tailscale-1',
      'operator create ts-ingress-tailscale-1-9nb5t',
    ]);
  });

  test("the deletionTimestamp is the delete, and DELETED is the finalizer's owner letting go", async () => {
    const managedFields = [
      { manager: 'operator', fieldsV1: { 'f:metadata': { 'f:finalizers': { 'v:"example.com/hold"': {} } } } },
    ];
    const [living, dying] = [
      { ...held, managedFields },
      { ...held, managedFields, ...terminating },
    ];
    const history = await historyOf([
      watch('ADDED', web(1, { metadata: living })),
      watch('MODIFIED', web(2, { metadata: dying })),
      watch('DELETED', web(3, { metadata: dying })),
    ]);
    const [, deletion, release] = await history.all();
    expect([deletion!.action, deletion!.actor, deletion!.gone]).toEqual(['delete', undefined, undefined]);
    expect(release).toMatchObject({ action: 'update', actor: 'operator', gone: true });
    expect(release!.after!.metadata.finalizers).toBeUndefined();
  });

  test('add nothing to an audit log of the same changes', async () => {
    const log = exampleLog('ingress-foreign-class.audit.jsonl');
    const streams = ['services', 'ingresses'].map((kind) => exampleLog(`ingress-foreign-class.${kind}.watch.json`));
    const unaudited = 'create Service default/kubernetes';
    expect(await storyOf(readHistory([...streams, log]))).toEqual([unaudited, ...(await storyOf(readHistory([log])))]);
  });

  test('supply the bodies that an audit log lacks', async () => {
    const history = await historyOf(
      [bodiless(1, 'create', web(0)), bodiless(2, 'update', web(0))],
      [watch('ADDED', web(1)), watch('MODIFIED', web(2))],
    );
    expect(await history.summary()).toMatchObject({ events: 2, skipped: { 'covered-by-watch': 2 }, warnings: [] });
  });

  test('written by hand keep their order and changes, whatever their versions', async () => {
    const state = (a: string) => web(1, { metadata: { uid: 'u1' }, data: { a } });
    const history = await historyOf([
      watch('ADDED', state('1')),
      watch('MODIFIED', state('2')),
      watch('MODIFIED', state('1')),
      watch('DELETED', state('1')),
      watch('ADDED', state('1')),
    ]);
    expect(short(await storyOf(history))).toEqual(['create', 'update', 'update', 'delete gone', 'create']);
  });
});

describe('manifests', () => {
  test('a repeat is an update from the earlier manifest, even back to an earlier state', async () => {
    const [one, two] = ['1', '2'].map((a) => manifest('web', { data: { a } }));
    const events = await (await historyOf([one, two, one])).all();
    expect(events.map(({ action, before, after }) => [action, before?.data.a, after?.data.a])).toEqual([
      ['create', undefined, '1'],
      ['update', '1', '2'],
      ['update', '2', '1'],
    ]);
  });

  test('DELETED of something never declared is a delete and nothing more', async () => {
    const [event, ...others] = await (await historyOf([watch('DELETED', manifest('web'))])).all();
    expect([event!.action, event!.before, event!.after, others]).toEqual(['delete', undefined, undefined, []]);
  });

  test('a custom kind goes to default where no manifest states a namespace', async () => {
    const history = await historyOf(
      ['Mirror', 'ClusterMirror'].map((kind) => manifest('a', { apiVersion: 'example.com/v1', kind })),
    );
    expect(history.outline.map(({ ref }) => ref.namespace)).toEqual(['default', undefined]);
  });

  test.each([
    [
      { kind: 'Service', spec: { ports: [{ port: '80', targetPort: 'http' }] } },
      'spec.ports[0].port is text, but must be a number',
    ],
    [{ kind: 'service' }, 'v1 has no kind "service", but v1 has "Service"'],
    [{ kind: 'Deployment' }, 'v1 has no kind "Deployment", but apps/v1 has "Deployment"'],
  ])('a slip that a server would refuse gets a warning (%#)', async (fields, slip) => {
    const { warnings } = await historyOf([manifest('a', fields)]);
    expect(warnings).toEqual([`file-1, line 1: a server would refuse this manifest: ${slip}.`]);
  });

  test.each([
    ['v1', 'SERVICE', ['file-1, line 1: v1 has no kind "SERVICE", but has "Service".']],
    ['extensions/v1beta1', 'Ingress', []],
  ])('in a snapshot, %s %s', async (apiVersion, kind, warnings) => {
    const object = { apiVersion, kind, metadata: { namespace: 'shop', name: 'a', uid: 'a', resourceVersion: '1' } };
    expect((await historyOf([{ apiVersion: 'v1', kind: 'List', items: [object] }])).warnings).toEqual(warnings);
  });

  test('only namespaced kinds go to default', async () => {
    const custom = (kind: string) => manifest('a', { apiVersion: 'example.com/v1', kind });
    const spec = { group: 'example.com', scope: 'Namespaced', names: { kind: 'Mirror', plural: 'mirrors' } };
    const definition = manifest('mirrors.example.com', {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      spec,
    });
    const history = await historyOf([
      manifest('a'),
      custom('Mirror'),
      custom('Region'),
      definition,
      manifest('b', { metadata: { namespace: 'shop' } }),
    ]);
    expect((await history.all()).map(({ after }) => after!.metadata.namespace)).toEqual([
      'default',
      'default',
      undefined,
      undefined,
      'shop',
    ]);
    expect((await history.summary()).warnings).toEqual([
      expect.stringMatching(/^Manifests of Region.example.com have no namespace/),
    ]);
  });
});

describe('a recorded log', () => {
  const text = readFileSync(exampleLog('ingress-foreign-class.audit.jsonl'));

  test('keeps its sequence numbers for any subset of kinds', async () => {
    const history = await historyOfText(text);
    expect(await history.events(['Service'])).toEqual(
      (await history.all()).filter(({ ref }) => ref.kind === 'Service'),
    );
  });

  test('gives the same state from its outline as from a fold, at every point', async () => {
    const history = await historyOfText(text);
    const events = await history.all();
    for (const { sequence, time } of events) {
      expect(await history.state({ at: sequence })).toEqual(stateAt(events, sequence));
      expect(await history.state({ at: time })).toEqual(stateAt(events, time));
    }
  });

  test('ends in the state that kubectl saw', async () => {
    const history = await historyOfText(text, 'log', { keepSecrets: true });
    const snapshot = await readHistory([exampleLog('ingress-foreign-class.snapshot.yaml')], { keepSecrets: true });
    const audited = (await snapshot.state()).filter(({ metadata }) => metadata.name !== 'kubernetes');
    expect(audited).toHaveLength(10);
    expect(await history.state()).toEqual(expect.arrayContaining(audited));
  });

  test('pages through the events of one object', async () => {
    const history = await historyOfText(text);
    const query = { kind: 'services', namespace: 'shop', name: 'web', limit: 2 };
    const first = await history.page(query);
    const second = await history.page({ ...query, after: first.next });
    expect([...first.items, ...second.items].map(({ action }) => action)).toEqual(['create', 'delete', 'create']);
    expect([second.items[0]!.line, second.next]).toEqual([342, undefined]);
  });
});
