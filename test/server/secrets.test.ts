import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { startServer, type TestServer } from '../support/server.js';
import { batch, lines, liveLog, write } from './audit.js';
import { everyRow } from './database.js';

const VALUE = 'hunter2-hunter2-hunter2';

function secretWrite(second: number, value = VALUE) {
  const event = write(second, second === 1 ? 'create' : 'update', 'db');
  const sent = { apiVersion: 'v1', kind: 'Secret', metadata: { namespace: 'shop', name: 'db' }, stringData: { value } };
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(sent) };
  const metadata = { ...sent.metadata, annotations, uid: 'a'.repeat(36), resourceVersion: `${second}` };
  return {
    ...event,
    requestURI: event.requestURI.replace('configmaps', 'secrets'),
    objectRef: { ...event.objectRef, resource: 'secrets' },
    requestObject: sent,
    responseObject: { apiVersion: 'v1', kind: 'Secret', metadata, data: { value: btoa(value) } },
  };
}

/** The files as they are, and the rows as they read. */
async function everythingStored({ dataFolder }: TestServer): Promise<string> {
  const files = readdirSync(dataFolder)
    .map((name) => join(dataFolder, name))
    .filter((path) => statSync(path).isFile());
  return [...files.map((path) => readFileSync(path, 'latin1')), await everyRow(dataFolder)].join('\n');
}

let server: TestServer;
beforeAll(async () => void (server = await startServer({ env: { RELIST_LOG_LEVEL: 'debug' } })));
afterAll(() => server.stop());

test("no Secret value reaches the data folder, an answer or the service's log, and a change is still a change", async () => {
  const cutShort = JSON.stringify(secretWrite(9)).slice(0, -60);
  const live = await liveLog(server);
  const answers = [
    await server.post('logs', lines([secretWrite(1)]) + cutShort),
    await server.post('logs', cutShort),
    await server.post('logs', `kind: Secret\napiVersion: v1\nmetadata: {name: db}\nstringData: {value: ${VALUE}}\n`),
    await server.post(`logs/${live}/events`, batch(secretWrite(1))),
    await server.post(`logs/${live}/events`, batch(secretWrite(2), secretWrite(3, 'another'))),
    await server.get(`logs/${live}/events?bodies=true`),
  ];
  const values = answers
    .at(-1)!
    .body.items.map(({ after }: { after: { data: { value: string } } }) => after.data.value);
  expect(values[1]).toBe(values[0]);
  expect(values[2]).not.toBe(values[0]);
  const everything = [await everythingStored(server), JSON.stringify(answers), server.output()].join();
  for (const form of [VALUE, btoa(VALUE)]) expect(everything.includes(form)).toBe(false);
  expect(statSync(join(server.dataFolder, 'secret.key')).mode & 0o077).toBe(0);
});

test('with keepSecrets the values are stored, by later appends too', async () => {
  const { id } = (await server.post('logs?live=true&keepSecrets=true')).body;
  await server.post(`logs/${id}/events`, batch(secretWrite(1)));
  expect((await server.get(`logs/${id}/state`)).body.items[0].data.value).toBe(btoa(VALUE));
  expect((await everythingStored(server)).includes(btoa(VALUE))).toBe(true);
});
