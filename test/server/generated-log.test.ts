import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { type KubeObject, objectId } from '#kube';
import { generateAuditLog } from '../../dist/bench/audit-log/generate.js';
import { scratchFolder } from '../support/cli.js';
import { startServer } from '../support/server.js';
import { allPages } from './audit.js';

test("the benchmark's log is mostly noise, and its final state is what the generator's cluster holds", async () => {
  const folder = scratchFolder();
  const server = await startServer();
  try {
    const expected = await generateAuditLog(join(folder, 'audit.log'), 6000);
    const id = await server.upload(join(folder, 'audit.log'), 'keepSecrets=true');
    const { records, events, warnings } = (await server.get(`logs/${id}`)).body;
    expect([records, warnings]).toEqual([6000, []]);
    expect(events).toBeLessThan(records / 5);
    const byId = (objects: KubeObject[]) => Object.fromEntries(objects.map((object) => [objectId(object), object]));
    expect(byId(await allPages(server, `logs/${id}/state?limit=100`))).toEqual(byId(expected));
  } finally {
    await server.stop();
    rmSync(folder, { recursive: true });
  }
});
