import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { edit, heldDeletion, loop, NO_DEBUG, tick, times } from '../check/logs.js';
import { relist } from '../support/cli.js';
import { type Answer, startServer, type TestServer } from '../support/server.js';
import { finished, noticesSent, startReceiver } from '../support/service.js';
import { batch, lines, liveLog } from './audit.js';

type Json = Answer['body'];

/** A service with no reconciler installed, on whichever database `databaseEnv` names. */
export function describeChecks(databaseEnv: () => NodeJS.ProcessEnv): void {
  let receiver: Awaited<ReturnType<typeof startReceiver>>;
  let server: TestServer;

  beforeAll(async () => {
    receiver = await startReceiver();
    server = await startServer({ env: { ...databaseEnv(), RELIST_WEBHOOK_URLS: receiver.url } });
  });
  afterAll(async () => {
    await server.stop();
    receiver.stop();
  });

  const get = async (path: string): Promise<Json> => (await server.get(path)).body;
  const stateOf = async (id: string) => (await get(`divergences/${id}`)).state;
  const checked = async (logId: string, options = {}) =>
    finished(server, await server.post('replays', { logId, ...options }));

  async function newNotices() {
    await noticesSent(server);
    return receiver.requests.splice(0).map(({ body }) => body);
  }

  /** A live log with a schedule on it. `feed` appends, and then runs the schedule. */
  async function watched(name: string, options = {}) {
    const logId = await liveLog(server, name);
    const request = { name, cron: '0 0 29 2 *', replay: { logId, ...options } };
    const { id } = (await server.post('schedules', request)).body;
    async function feed(...records: object[]) {
      await server.post(`logs/${logId}/events`, batch(...records));
      return finished(server, await server.post(`schedules/${id}/run`));
    }
    return { id, logId, feed };
  }

  test('a hot loop sends one webhook when it starts, none while it goes on, and is resolved when it stops', async () => {
    const { logId, feed } = await watched('prod');
    expect(await feed(edit(0, { mode: 'calm' }))).toMatchObject({ reconciler: null, summary: { verdict: 'clean' } });

    const [{ id }] = (await feed(...loop(100, 60))).report.divergences;
    expect(await newNotices()).toMatchObject([
      { event: 'divergence.new', text: expect.stringContaining('new hot-loop in the log'), divergence: { id } },
    ]);
    expect(await get('/metrics')).toContain('{reconciler="(none)",kind="hot-loop",severity="error",state="open"} 1');

    // Too few to be a loop by themselves.
    expect(await feed(...loop(106, 4))).toMatchObject({ options: { newRecords: 4 }, summary: { errors: 1 } });
    await feed(...loop(106.4, 60));
    expect(await stateOf(id)).toBe('open');

    expect(await feed(tick(200))).toMatchObject({ summary: { verdict: 'clean' }, resolved: [{ id }] });
    // The whole log still holds the loop, which is no news.
    expect((await checked(logId)).report.divergences).toMatchObject([{ id }]);
    expect(await stateOf(id)).toBe('resolved');
    expect(await newNotices()).toEqual([]);

    await feed(...loop(5000, 60));
    expect(await newNotices()).toMatchObject([{ event: 'divergence.regressed', divergence: { id } }]);
  });

  test('a loop that stops in one cluster stays open while it goes on in another', async () => {
    const who = { actor: 'twin' };
    const [east, west] = [await watched('east'), await watched('west')];
    await west.feed(...loop(0, 60, who));
    const [{ id }] = (await east.feed(...loop(0, 60, who))).report.divergences;

    expect((await east.feed(tick(100))).resolved).toEqual([]);
    await west.feed(...loop(6, 60, who));
    expect((await west.feed(tick(100))).resolved).toMatchObject([{ id }]);
    expect(await newNotices()).toMatchObject([{ event: 'divergence.new' }]);
  });

  test('a broken rule and a stuck deletion stay open through quiet runs, and the rule is resolved once it holds', async () => {
    const { feed } = await watched('ruled', {
      invariants: [{ ...NO_DEBUG, expression: `!has(object.data) || ${NO_DEBUG.expression}` }],
    });
    const { report } = await feed(edit(0, { mode: 'debug' }), heldDeletion(1), tick(1200));
    const ids = Object.fromEntries(report.divergences.map(({ kind, id }: Json) => [kind, id]));
    expect(Object.keys(ids).sort()).toEqual(['invariant', 'stuck-deletion']);

    expect(await feed(tick(1300))).toMatchObject({ summary: { errors: 2 }, resolved: [] });
    await feed(edit(1400, { mode: 'quiet' }));
    await feed(tick(1500));

    expect([await stateOf(ids.invariant), await stateOf(ids['stuck-deletion'])]).toEqual(['resolved', 'open']);
    expect(await newNotices()).toHaveLength(2);
  });

  test('a rule that is added to a schedule is checked on all of the log', async () => {
    const { id, logId, feed } = await watched('edited');
    await feed(edit(0, { mode: 'debug' }), edit(600, { mode: 'quiet' }), tick(700));
    await server.patch(`schedules/${id}`, { replay: { logId, invariants: [{ ...NO_DEBUG, name: 'added' }] } });

    expect((await feed(tick(800))).report.divergences).toMatchObject([{ cause: 'added' }]);
    await newNotices();
  });

  test('a mute of one part holds until another part shows', async () => {
    const { feed } = await watched('parts');
    const flips = (from: number, name: string) =>
      times(60, (index) => edit(from + index / 10, { [name]: `${index % 2}` }, { name, actor: 'flipper' }));
    const [{ id, parts }] = (await feed(...flips(0, 'left'))).report.divergences;
    const patch = async (body: object) => (await server.patch(`divergences/${id}`, body)).body;
    expect(await patch({ state: 'muted', part: parts[0].key })).toMatchObject({
      state: 'muted',
      mutes: [{ subject: null, part: parts[0].key }],
    });
    expect((await patch({ state: 'muted', part: 'nonesuch' })).errors).toMatchObject([{ field: 'part' }]);
    await newNotices();

    const [both] = (await feed(...flips(6, 'left'), ...flips(6.05, 'right'))).report.divergences;

    const other = both.parts.find(({ key }: Json) => key !== parts[0].key);
    expect(await newNotices()).toMatchObject([{ divergence: { id, state: 'open' } }]);
    expect((await get(`divergences/${id}/history`)).items[0].type).toBe('spread');
    expect((await patch({ state: 'muted', part: other.key })).state).toBe('muted');
    expect(await patch({ state: 'open', part: parts[0].key })).toMatchObject({
      state: 'open',
      mutes: [{ part: other.key }],
    });
  });

  test("a check gives the command line's report, JUnit, Markdown and a reproduction that runs", async () => {
    const text = lines([edit(0, { mode: 'debug' }, { name: 'api' }), ...loop(100, 60, { actor: 'once' })]);
    const logId = (await server.post('logs?name=once.jsonl', text)).body.id;
    const file = (name: string, content: string) => {
      writeFileSync(join(server.dataFolder, name), content);
      return name;
    };
    const cli = (...args: string[]) => relist(args, { cwd: server.dataFolder });
    const rules = file('rules.yaml', JSON.stringify([NO_DEBUG]));

    const { id: replayId, report } = await checked(logId, { invariants: [NO_DEBUG], trials: 5 });

    const alone = JSON.parse((await cli('check', file('once.jsonl', text), '--invariants', rules, '--json')).stdout);
    expect({ ...report, timing: null }).toEqual({ ...alone, timing: null });
    expect(await get(`replays/${replayId}/junit`)).toMatch(/<testsuite [^>]*failures="2"/);
    expect(await get(`replays/${replayId}/summary`)).toContain('debug is on');
    const { id } = report.divergences.find(({ kind }: Json) => kind === 'hot-loop');
    file(`${id}.json`, JSON.stringify(await get(`divergences/${id}/reproduction`)));
    const [, ...command] = (await get(`divergences/${id}`)).command.split(' ');
    expect((await cli(...command)).code).toBe(1);
    expect((await server.post(`divergences/${id}/traces`)).status).toBe(409);
    expect((await server.post(`divergences/${id}/replays`)).body).toMatchObject({ reconciler: null, logId });
  });
}
