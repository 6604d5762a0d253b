import { startServer } from '../support/server.js';
import { auditedCreation, configMap, eventually, replayed, uploadObjects } from '../support/service.js';
import { exampleLog } from '../support/cli.js';

const HOUR = 3_600_000;

test('retention removes old replays and uploads, and keeps what schedules and divergences need', async () => {
  const before = await startServer();
  const upload = await before.upload(exampleLog('ingress-foreign-class.audit.jsonl'));
  await replayed(before, upload, 'tailscale-ingress@early-return', { trials: 1 });
  const replay = await replayed(before, upload, 'tailscale-ingress@early-return');
  const followed = await uploadObjects(before, [configMap('a')]);
  const live = (await before.post('logs?name=feed&live=true')).body.id;
  const write = (version: string, agoMs: number, verb = 'update') =>
    JSON.stringify({ ...auditedCreation(configMap('a', { version }), agoMs), auditID: version, verb });
  const writes = [
    write('1', 9 * HOUR, 'create'),
    write('2', 8 * HOUR),
    write('3', 7 * HOUR),
    write('4', 2 * HOUR),
    write('5', HOUR),
  ];
  await before.post(`logs/${live}/events`, writes.join('\n'));
  for (const [logId, window] of [[followed], [live, '3h']])
    await before.post('schedules', {
      name: 'kept',
      cron: '0 0 29 2 *',
      window,
      replay: { logId, reconciler: 'tailscale-ingress' },
    });
  await before.kill('SIGTERM');

  const env = { RELIST_RETAIN_LOGS: '1s', RELIST_RETAIN_REPLAYS: '1s' };
  const server = await startServer({ dataFolder: before.dataFolder, env });
  try {
    for (const gone of [`logs/${upload}`, `replays/${replay.id}`])
      await eventually(async () => (await server.get(gone)).status === 404);
    await eventually(async () => (await server.get(`logs/${live}`)).body.events < writes.length);

    const versionAt = async (agoMs: number) =>
      (await server.get(`logs/${live}/state?at=${new Date(Date.now() - agoMs).toISOString()}`)).body.items[0].data
        .version;
    expect([await versionAt(3 * HOUR), await versionAt(1.5 * HOUR), await versionAt(0)]).toEqual(['3', '4', '5']);
    expect((await server.get(`logs/${followed}`)).status).toBe(200);
    const [{ id, reproduction }] = replay.report.divergences;
    expect((await server.get(`divergences/${id}/reproduction`)).body).toEqual(reproduction);
    const sightings = async () => (await server.get(`divergences/${id}/sightings`)).body.items;
    await eventually(async () => (await sightings()).length === 1);
    expect(await sightings()).toMatchObject([{ replayId: replay.id, replayDeleted: true, logDeleted: true }]);
  } finally {
    await server.stop();
    await before.stop();
  }
});
