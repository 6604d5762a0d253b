import { bounded } from '../../dist/apps/server/runs/coordination/bounded-progress.js';
import { startServer, type TestServer } from '../support/server.js';
import { configMap, eventually, finished, moduleFolder, PATIENT, uploadObjects } from '../support/service.js';

const modules = moduleFolder();
const settings = { args: ['--reconcilers', modules.path], env: PATIENT };
let server: TestServer;
let logId: string;

// Breaks one rule on each of two objects, and stands still once the engine tries the second without the first.
modules.write(
  'twice.js',
  `import gated from './gated.js';
  const rule = (name) => ({ name, for: gated.for, check: ({ metadata }) => (metadata.name === name ? 'is there' : undefined) });
  export default { ...gated, name: 'twice', invariants: [rule('first'), rule('second')], async reconcile(key, { client }) {
    if (key.name === 'second' && !(await client.get(gated.for, { ...key, name: 'first' }))) await gated.reconcile();
  } };`,
);

beforeAll(async () => {
  server = await startServer(settings);
  logId = await uploadObjects(server, [configMap('first'), configMap('second')]);
});
afterAll(async () => {
  await server.stop();
  modules.remove();
});

const submit = () => server.post('replays', { logId, reconciler: 'twice', trials: 1 });
const FIRST_FINDING = expect.arrayContaining([expect.objectContaining({ kind: 'invariant', cause: 'first' })]);

test('a replay shows its findings so far and its elapsed time, and keeps them when it is cancelled', async () => {
  modules.shutGate();
  const { id } = (await submit()).body;
  const look = async () => (await server.get(`replays/${id}`)).body.progress;
  await eventually(async () => (await look())?.divergences?.length);
  const progress = await look();

  expect(progress).toMatchObject({ divergences: FIRST_FINDING });
  await eventually(async () => (await look()).elapsedMs > progress.elapsedMs);
  expect((await server.get('replays')).body.items[0].progress).not.toHaveProperty('divergences');

  await server.post(`replays/${id}/cancel`);
  expect((await server.get(`replays/${id}`)).body).toMatchObject({
    status: 'cancelled',
    progress: { divergences: FIRST_FINDING },
  });
});

test('once a replay has its report, the findings are there alone', async () => {
  modules.openGate();
  const { progress, report } = await finished(server, await submit());

  expect(report.divergences).toHaveLength(2);
  expect(progress).not.toHaveProperty('divergences');
});

test('a replay that outlasts its time fails, and keeps how far it got', async () => {
  await server.stop();
  server = await startServer({ ...settings, env: { ...PATIENT, RELIST_MAX_REPLAY_MS: '4000' } });
  logId = await uploadObjects(server, [configMap('first'), configMap('second')]);
  modules.shutGate();
  const accepted = await submit();
  const last = await eventually(async () => {
    const { body } = await server.get(`replays/${accepted.body.id}`);
    return body.progress?.divergences?.length || body.status === 'failed' ? body : undefined;
  });
  const { status, error, progress } = await finished(server, accepted);

  expect([status, error]).toEqual(['failed', expect.stringContaining('RELIST_MAX_REPLAY_MS')]);
  // Shrinking goes on after a finding first shows, so only its id stays the same.
  const idsOf = (divergences: { id: string }[] = []) => divergences.map(({ id }) => id);
  expect(idsOf(progress?.divergences)).toEqual(expect.arrayContaining(idsOf(last.progress?.divergences)));
});

test('large findings are shortened, and those past the room are counted', () => {
  const subjects = Array.from({ length: 50_000 }, (_, index) => ({ kind: 'Pod', name: `pod-${index}` }));
  const small = { id: 'small', subjects: subjects.slice(0, 20), reproduction: { events: [] } };
  const large = { id: 'large', subjects, reproduction: { events: subjects } };
  const wordy = { id: 'wordy', summary: 'x'.repeat(2 ** 20) };

  expect(bounded({ phase: 'exploring', done: 1, total: 2, divergences: [large, wordy, small] })).toEqual({
    phase: 'exploring',
    done: 1,
    total: 2,
    divergences: [{ id: 'large', subjects: subjects.slice(0, 10) }, small],
    divergencesLeftOut: 1,
  });
});
