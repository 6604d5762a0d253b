import { rmSync, statfsSync, writeFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { batch, creations, lines, liveLog, valuesAt } from '../../server/audit.js';
import { scratchFolder } from '../../support/cli.js';
import { startServer } from '../../support/server.js';

const FULL = { status: 507, body: { detail: expect.stringContaining('disk is full') } };

/** The server gets a 16 MiB file system of its own, in a mount namespace that ends with it. */
async function onSmallDisk() {
  const dataFolder = scratchFolder();
  const mount = 'mount -t tmpfs -o size=16m tmpfs "$0" && exec "$@"';
  const wrapper = ['unshare', '--map-root-user', '--mount', 'sh', '-c', mount, dataFolder];
  const server = await startServer({ dataFolder, wrapper });
  return { server, disk: `/proc/${server.pid}/root${dataFolder}` };
}

test('an upload that does not fit is refused, and gives its space back', async () => {
  const { server } = await onSmallDisk();
  try {
    expect(await server.post('logs', lines(creations(1, 200, 100_000)))).toMatchObject(FULL);
    expect((await server.get('logs')).body.items).toEqual([]);
    for (let i = 0; i < 4; i++) {
      const { status, body } = await server.post('logs', lines(creations(1, 40, 100_000)));
      expect(status).toBe(201);
      await server.delete(`logs/${body.id}`);
    }
  } finally {
    await server.stop();
  }
});

test('when something else fills the disk, reads go on, and writes work again once there is room', async () => {
  const { server, disk } = await onSmallDisk();
  try {
    const id = await liveLog(server);
    await server.post(`logs/${id}/events`, batch(...creations(1, 2)));
    const { bavail, bsize } = statfsSync(disk);
    writeFileSync(`${disk}/filler`, Buffer.alloc(bavail * bsize));
    expect(await server.post(`logs/${id}/events`, batch(...creations(3, 1)))).toMatchObject(FULL);
    expect(await server.post('logs?live=true')).toMatchObject(FULL);
    expect((await server.get(`logs/${id}`)).body.events).toBe(2);
    rmSync(`${disk}/filler`);
    expect((await server.post(`logs/${id}/events`, batch(...creations(3, 1)))).body).toEqual({ stored: 1 });
    expect(Object.keys(await valuesAt(server, id))).toEqual(['c1', 'c2', 'c3']);
  } finally {
    await server.stop();
  }
});
