import { rmSync } from 'node:fs';
import { expect } from '@jest/globals';
import { scratchFolder } from '../support/cli.js';
import { startServer, type TestServer } from '../support/server.js';
import { allPages, batch, creations, lines, liveLog } from './audit.js';
import { rowCounts } from './database.js';

const UPLOAD_EVENTS = 40;
const BATCH_EVENTS = 7;
const upload = lines(creations(1, UPLOAD_EVENTS, 100_000));

/** Repeats `step` until the server is gone. */
async function untilKilled(step: () => Promise<void>) {
  try {
    for (;;) await step();
  } catch (error) {
    if (!/fetch failed|terminated/.test(String(error))) throw error;
  }
}

/** Kills a busy server again and again, and checks that what it acknowledged is there, and nothing is there in part. */
export async function survivesKills(rounds: number) {
  const dataFolder = scratchFolder();
  const uploads: string[] = [];
  let server: TestServer = await startServer({ dataFolder });
  try {
    const live = await liveLog(server);
    const logId = (await server.post('logs/example')).body.id;
    const replays: string[] = [];
    let batches = 0;
    for (let round = 0; round < rounds; round++) {
      const replay = await server.post('replays', { logId, reconciler: 'tailscale-ingress@early-return', trials: 3 });
      expect(replay.status).toBe(202);
      replays.push(replay.body.id);
      let onBusy = () => {};
      const busy = new Promise<void>((resolve) => (onBusy = resolve));
      const clients = Promise.all([
        untilKilled(async () => {
          const { status, body } = await server.post('logs?name=upload', upload);
          expect(status).toBe(201);
          uploads.push(body.id);
          onBusy();
        }),
        // Like kube-apiserver, it sends a batch again unless it was acknowledged.
        untilKilled(async () => {
          const events = creations(1 + batches * BATCH_EVENTS, BATCH_EVENTS);
          expect((await server.post(`logs/${live}/events`, batch(...events))).status).toBe(200);
          batches++;
          if (round % 3 > 0) onBusy();
        }),
      ]);
      await Promise.race([busy, clients]);
      await new Promise((resolve) => setTimeout(resolve, (round * 137) % 400));
      await server.kill();
      await clients;
      server = await startServer({ dataFolder });
      const { revision } = (await server.get(`logs/${live}`)).body;
      expect([batches, batches + 1]).toContain(revision / BATCH_EVENTS);
    }

    const stored = await allPages<{ id: string }>(server, 'logs?name=upload');
    expect(stored.map(({ id }) => id)).toEqual(expect.arrayContaining(uploads));
    for (const { id } of stored)
      expect(await allPages(server, `logs/${id}/state?limit=1000`)).toHaveLength(UPLOAD_EVENTS);
    const names = new Set(
      (await allPages(server, `logs/${live}/state?limit=1000`)).map(({ metadata }) => metadata.name),
    );
    for (let second = 1; second <= batches * BATCH_EVENTS; second++) expect(names.has(`c${second}`)).toBe(true);
    for (const id of replays)
      expect((await server.get(`replays/${id}?wait=100`)).body).toMatchObject({ report: { verdict: 'diverged' } });
    expect(await rowCounts(dataFolder)).toMatchObject({ unpublished: 0 });
  } finally {
    await server.stop();
    rmSync(dataFolder, { recursive: true });
  }
}
