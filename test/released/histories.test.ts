import { cpSync, rmSync } from 'node:fs';
import { readHistory } from '#events';
import { fixture } from '../events/builders.js';
import { scratchFolder } from '../support/cli.js';
import { startServer } from '../support/server.js';
import { released } from './support.js';

test('logs that the release stored and misread give the same history as their files do now', async () => {
  const dataFolder = scratchFolder();
  cpSync(released('histories'), dataFolder, { recursive: true });
  const server = await startServer({ dataFolder });
  try {
    const { items } = (await server.get('logs')).body;
    expect(items).toHaveLength(7);
    for (const { id, name } of items) {
      const history = await readHistory([fixture(name)]);
      const { objects, actors, bodiless, findings } = await history.summary();
      const { body } = await server.get(`logs/${id}`);
      expect([body.objects, body.actors, body.bodiless]).toEqual([objects, actors, bodiless]);
      expect(body.findings).toMatchObject(findings.map(({ summary }) => ({ summary })));
      expect((await server.get(`logs/${id}/state`)).body.items).toEqual(await history.state());
    }
  } finally {
    await server.stop();
    rmSync(dataFolder, { recursive: true });
  }
});
