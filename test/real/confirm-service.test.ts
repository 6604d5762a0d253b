import { exampleLog } from '../support/cli.js';
import { startServer } from '../support/server.js';
import { finished } from '../support/service.js';

test("the request of a divergence's page confirms it on a real API server", async () => {
  const server = await startServer();
  try {
    const logId = await server.upload(exampleLog('ingress-foreign-class.audit.jsonl'));
    const request = { logId, reconciler: 'tailscale-ingress@early-return', trials: 1 };
    const { id: replayId, report } = await finished(server, await server.post('replays', request));
    const [seen] = report.divergences;
    expect(seen).not.toHaveProperty('confirmed');

    const accepted = await server.post(`divergences/${seen.id}/replays`, {
      replayId,
      version: 'early-return',
      cluster: 'real',
    });

    expect(await finished(server, accepted)).toMatchObject({ options: { cluster: 'real', trials: 1 }, error: null });
    expect((await server.get(`divergences/${seen.id}`)).body).toMatchObject({ confirmed: true, timesSeen: 2 });
  } finally {
    await server.stop();
  }
}, 240_000);
