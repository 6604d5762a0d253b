import { join } from 'node:path';
import { replay } from '#replay';
import { readHistory, type History } from '#events';
import { loadReconciler } from '#replay';
import { root } from '../support/cli.js';
import { at, bodiless, by, fixture, historyOf, stored, watch } from './builders.js';

const web = (version: number, metadata = {}) => stored('web', version, { metadata, data: { a: `${version}` } });
const seen = (seconds: number, type: string, object: object) => ({ ...watch(type, object), time: at(seconds) });
const listed = (seconds: number, object: object) => ({ ...seen(seconds, 'ADDED', object), listed: true });
const heartbeat = (seconds: number, kinds?: string[]) => ({ ...seen(seconds, 'BOOKMARK', {}), kinds });
const asked = (seconds: number, verb: string, user: string, fields = {}) =>
  bodiless(seconds, verb, web(0), { ...by(user), userAgent: `${user}-client/v1`, ...fields });
const writtenBy = (user: string, seconds: number) => ({
  managedFields: [{ manager: `${user}-client`, time: at(seconds), fieldsV1: { 'f:data': { 'f:a': {} } } }],
});
const held = { finalizers: ['example.com/hold'] };
const nameless = { objectRef: { name: undefined } };

const authorsOf = (history: History) =>
  history.outline.map(({ action, actor, bodiless }) =>
    [action, actor, bodiless && 'bodiless'].filter(Boolean).join(' '),
  );

test.each([
  ['recording-ends-early', 'faulty', 'inconclusive'],
  ['generated-name', 'fixed', 'clean'],
  ['generated-name', 'faulty', 'diverged'],
])('%s through the %s reconciler is %s', async (name, version, verdict) => {
  const path = join(root, `examples/reconcilers/missing-watch.ts@${version}`);
  const module = await loadReconciler(path, { allowPaths: true });
  const report = await replay(await readHistory([fixture(name)]), module, { trials: 4 });
  expect(report.verdict).toBe(verdict);
});

test("a change has the audit log's user and the recording's body", async () => {
  const [, update] = await (await readHistory([fixture('user-lost-in-merge')])).all();
  expect(update).toMatchObject({ actor: 'editor', manager: 'kubectl-patch', after: { data: { salt: '20' } } });
});

test.each<[string, object[], object[], string[]]>([
  [
    'a write after the recording ends has no body',
    [asked(10, 'patch', 'ann'), asked(70, 'patch', 'bob')],
    [listed(0, web(1)), seen(10, 'MODIFIED', web(2)), heartbeat(60)],
    ['exists', 'update ann', 'update bob bodiless'],
  ],
  [
    'a write that the recorder did not see while it ran changed nothing',
    [asked(10, 'patch', 'ann')],
    [listed(0, web(1)), heartbeat(60)],
    ['exists'],
  ],
  [
    'heartbeats for other kinds say nothing of this one',
    [asked(70, 'patch', 'ann')],
    [listed(0, web(1)), heartbeat(60, ['ConfigMap']), heartbeat(120, ['Service'])],
    ['exists', 'update ann bodiless'],
  ],
  [
    'of the writes made while the recorder was down, the List shows only the last',
    [asked(10, 'patch', 'ann'), asked(20, 'patch', 'bob')],
    [listed(0, web(1)), listed(100, web(3)), heartbeat(130)],
    ['exists', 'update ann bodiless', 'update bob'],
  ],
  [
    'quick writes keep their users, although each event is nearer to the next request',
    [asked(10, 'patch', 'ann'), asked(10.01, 'patch', 'bob')],
    [listed(0, web(1)), seen(10.012, 'MODIFIED', web(2)), seen(10.022, 'MODIFIED', web(3))],
    ['exists', 'update ann', 'update bob'],
  ],
  [
    'a nearer request that changed nothing does not take the change',
    [asked(10, 'patch', 'ann'), asked(10.01, 'patch', 'bob')],
    [listed(0, web(1)), seen(10.012, 'MODIFIED', web(2, writtenBy('ann', 10))), heartbeat(60)],
    ['exists', 'update ann'],
  ],
  [
    "a recorder's clock may be minutes off",
    [asked(10, 'patch', 'ann')],
    [listed(-300, web(1)), seen(-290, 'MODIFIED', web(2, writtenBy('ann', 10)))],
    ['exists', 'update ann'],
  ],
  [
    'a deletion and the release of its finalizer have their own users',
    [asked(10, 'delete', 'ann'), asked(10.1, 'patch', 'operator')],
    [
      listed(0, web(1, held)),
      seen(10, 'MODIFIED', web(2, { ...held, deletionTimestamp: at(10) })),
      seen(10.1, 'DELETED', web(3, { ...held, deletionTimestamp: at(10) })),
    ],
    ['exists', 'delete ann', 'update operator'],
  ],
  [
    'so has the deletion of a collection',
    [asked(10, 'deletecollection', 'ann', nameless)],
    [listed(0, web(1)), seen(10, 'DELETED', web(2))],
    ['exists', 'delete ann'],
  ],
  [
    'a collection deleted after the recording ends is gone',
    [asked(70, 'deletecollection', 'ann', nameless)],
    [listed(0, web(1)), heartbeat(60)],
    ['exists', 'delete ann'],
  ],
  [
    'a generated name is the creation that the recording has, and a later one has no body',
    [asked(10, 'create', 'ann', nameless), asked(70, 'create', 'bob', nameless)],
    [seen(10, 'ADDED', web(1, { creationTimestamp: at(10) })), heartbeat(60)],
    ['create ann', 'create bob bodiless'],
  ],
  [
    'a stream without times takes its users in order',
    [asked(1, 'create', 'ann'), asked(2, 'update', 'bob')],
    [watch('ADDED', web(1)), watch('MODIFIED', web(2))],
    ['create ann', 'update bob'],
  ],
  [
    'and does not account for more writes than it has',
    [asked(10, 'update', 'ann'), asked(70, 'update', 'bob')],
    [watch('ADDED', web(1)), watch('MODIFIED', web(2, writtenBy('ann', 10)))],
    ['create', 'update ann', 'update bob bodiless'],
  ],
])('%s', async (_name, requests, recording, expected) => {
  for (const history of [await historyOf(requests, recording), await historyOf(recording, requests)]) {
    expect(authorsOf(history)).toEqual(expected);
    const { records, events, inferred, skipped } = await history.summary();
    expect(Object.values(skipped).reduce((sum, count) => sum + count, events - inferred)).toBe(records);
  }
});
