import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { type HistoryEvent, readHistory } from '#events';
import { exampleLog, root } from '../support/cli.js';
import { startServer, type TestServer } from '../support/server.js';
import { allPages, batch, creations, liveLog, timeOf, valuesAt, write } from './audit.js';

/** What replays and retention rely on, asked from a second process on the same database. */
export function describePrefixes(newDatabaseUrl: () => string | undefined): void {
  let server: TestServer;
  let other: ChildProcess;

  beforeAll(async () => {
    const env = { RELIST_DATABASE_URL: newDatabaseUrl() };
    server = await startServer({ env });
    const settings = {
      env: { ...env, RELIST_DATA: server.dataFolder },
      execArgv: [],
      serialization: 'advanced' as const,
    };
    other = fork(join(root, 'test/server/logs-process.js'), settings);
    await once(other, 'message');
  });
  afterAll(async () => {
    other.kill();
    await once(other, 'exit');
    await server.stop();
  });

  async function call<T>(...message: unknown[]): Promise<T> {
    other.send(message);
    const [{ result, error }] = await once(other, 'message');
    if (error) throw new Error(error);
    return result;
  }
  const open = (id: string, revision?: number) => call<number>('open', id, revision);
  const eventsOf = (source: number) => call<HistoryEvent[]>('events', source);
  const valuesOf = async (source: number) => (await eventsOf(source)).map(({ after }) => after?.data.value);
  const append = (id: string, ...items: object[]) => server.post(`logs/${id}/events`, batch(...items));

  test('a history from the database is the history of the file', async () => {
    const file = exampleLog('flagger-linkerd.audit.jsonl');
    const id = await server.upload(file, `keepSecrets=true&name=${encodeURIComponent(file)}`);
    const history = await readHistory([file], { keepSecrets: true });
    expect(await eventsOf(await open(id))).toEqual(await history.events(await history.kinds()));
  });

  test('segments of hundreds of blocks are read whole and in order', async () => {
    const id = await liveLog(server);
    const filling = 'x'.repeat(132_000);
    const writes = Array.from({ length: 215 }, (_, i) => write(i + 1, i === 0 ? 'create' : 'update', 'a', filling));
    for (const part of [writes.slice(0, 3), writes.slice(3, 213), writes.slice(213)]) await append(id, ...part);
    expect((await server.get(`logs/${id}/timeline`)).body.items).toMatchObject([{ events: 215 }]);
    const last = await server.get(`logs/${id}/state`);
    expect(last.body.items[0].metadata.resourceVersion).toBe('215');
  });

  test('a source keeps its prefix while the log grows, and an earlier revision can be opened again', async () => {
    const id = await liveLog(server);
    await append(id, write(2, 'create', 'a'));
    const source = await open(id);
    await append(id, write(1, 'create', 'late'), write(3, 'update', 'a'));
    expect(await valuesOf(await open(id))).toEqual(['1', '2', '3']);
    expect(await valuesOf(source)).toEqual(['2']);
    expect(await valuesOf(await open(id, 1))).toEqual(['2']);
    expect(await valuesOf(await open(id, 0))).toEqual([]);
  });

  test('a source of a deleted log says so', async () => {
    const id = await liveLog(server);
    await append(id, ...creations(1, 3));
    const source = await open(id);
    await server.delete(`logs/${id}`);
    await expect(eventsOf(source)).rejects.toThrow(/deleted/);
  });

  test('a trim drops old events, and keeps the state at the cut and all that follows', async () => {
    const id = await liveLog(server);
    await append(id, write(1, 'create', 'a'), write(2, 'create', 'gone'), write(3, 'create', 'idle'));
    await append(
      id,
      write(4, 'update', 'a'),
      write(5, 'delete', 'gone'),
      write(6, 'update', 'a'),
      write(20, 'update', 'a'),
    );
    await append(id, write(21, 'create', 'b'));
    const source = await open(id);
    await call('trim', id, timeOf(10));

    expect(await valuesAt(server, id, timeOf(10))).toEqual({ a: '6', idle: '3' });
    const later = await allPages<HistoryEvent>(server, `logs/${id}/events?bodies=true&from=${timeOf(10)}`);
    expect(later).toMatchObject([{ before: { data: { value: '6' } } }, { action: 'create' }]);
    expect((await server.get(`logs/${id}`)).body).toMatchObject({ trimmedBefore: timeOf(10), objects: 3, revision: 8 });
    expect(await valuesOf(await open(id))).not.toContain('4');
    expect(await eventsOf(source)).toHaveLength(8);
    await expect(open(id, 3)).rejects.toThrow(/trimmed/);

    expect((await append(id, write(21, 'create', 'b'), write(22, 'update', 'b'))).body).toEqual({ stored: 1 });
    await call('trim', id, timeOf(30));
    expect(await valuesAt(server, id)).toEqual({ a: '20', b: '22', idle: '3' });
  });

  test('a trim may leave nothing', async () => {
    const id = await liveLog(server);
    await append(id, write(1, 'create', 'a'), write(2, 'delete', 'a'));
    await call('trim', id, timeOf(10));
    expect((await server.get(`logs/${id}`)).body.events).toBe(0);
    await append(id, write(11, 'create', 'b'));
    expect(await valuesAt(server, id)).toEqual({ b: '11' });
  });

  test('wherever a real log is cut, the state at the cut and at the end is unchanged', async () => {
    const id = await server.upload(exampleLog('ingress-foreign-class.audit.jsonl'), 'keepSecrets=true');
    const times = (await allPages<HistoryEvent>(server, `logs/${id}/events?limit=1000`)).flatMap(
      ({ time }) => time ?? [],
    );
    const cuts = [0.3, 0.6, 0.9].map((part) => times[Math.floor(times.length * part)]!);
    const stateAt = (query: string) => allPages(server, `logs/${id}/state?limit=1000${query}`);
    for (const cut of cuts) {
      const before = [await stateAt(`&at=${cut}`), await stateAt('')];
      await call('trim', id, cut);
      expect([await stateAt(`&at=${cut}`), await stateAt('')]).toEqual(before);
    }
    expect((await server.get(`logs/${id}`)).body.events).toBeLessThan(times.length);
  });
}
