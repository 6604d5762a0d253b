import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { scratchFolder } from './cli.js';
import type { Answer, TestServer } from './server.js';

const PATIENCE_MS = 90_000;

/** Looks until `look` finds something. The deadline only keeps a broken test from hanging. */
export async function eventually<T>(look: () => T | Promise<T>): Promise<NonNullable<T>> {
  const deadlineMs = Date.now() + PATIENCE_MS;
  while (Date.now() < deadlineMs) {
    const found = await look();
    if (found) return found;
    await delay(50);
  }
  throw new Error(`This never came true: ${look}`);
}

export async function finished(server: TestServer, accepted: Answer, noun = 'replays') {
  if (accepted.status !== 202) throw new Error(`The request got ${accepted.status}: ${JSON.stringify(accepted.body)}`);
  return (await server.get(`${noun}/${accepted.body.id}?wait=100`)).body;
}

export async function replayed(server: TestServer, logId: string, reconciler: string, options = {}) {
  return finished(server, await server.post('replays', { logId, reconciler, trials: 4, seed: 7, ...options }));
}

export async function uploadObjects(server: TestServer, objects: object[], name = 'objects'): Promise<string> {
  const text = objects.map((object) => JSON.stringify(object)).join('\n');
  const { status, body } = await server.post(`logs?name=${encodeURIComponent(name)}`, text);
  if (status !== 201) throw new Error(`The upload got ${status}: ${JSON.stringify(body)}`);
  return body.id;
}

export const configMap = (name: string, data: Record<string, string> = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { namespace: 'shop', name },
  data,
});

/** Of a kind that no module here reads, and enough for several blocks. */
export const BULK = Array.from({ length: 2500 }, (_, index) => ({
  apiVersion: 'v1',
  kind: 'ServiceAccount',
  metadata: { namespace: 'shop', name: `account-${index}` },
}));

/** An audit record of a ConfigMap's creation. */
export function auditedCreation(object: ReturnType<typeof configMap>, agoMs: number) {
  const time = new Date(Date.now() - agoMs).toISOString();
  const { namespace, name } = object.metadata;
  const resourceVersion = String(Date.parse(time));
  return {
    apiVersion: 'audit.k8s.io/v1',
    kind: 'Event',
    level: 'RequestResponse',
    auditID: `create-${name}`,
    stage: 'ResponseComplete',
    verb: 'create',
    requestURI: `/api/v1/namespaces/${namespace}/configmaps`,
    user: { username: 'admin' },
    objectRef: { resource: 'configmaps', apiVersion: 'v1', namespace, name },
    responseStatus: { code: 201 },
    responseObject: {
      ...object,
      metadata: { namespace, name, uid: `uid-${name}`, resourceVersion, creationTimestamp: time },
    },
    requestReceivedTimestamp: time,
    stageTimestamp: time,
  };
}

const CONFIG_MAPS = `for: { apiVersion: 'v1', kind: 'ConfigMap' }`;

/** `v1` leaves a ConfigMap's `password` in place, `v2` removes it, and `v3` cannot reconcile at all. */
const scrubber = (name: string) => `
  const base = { name: '${name}', ${CONFIG_MAPS}, invariants: [{ name: 'no-password', ${CONFIG_MAPS},
    check: ({ data }) => (data?.password ? 'holds ' + data.password : undefined) }] };
  export default [
    { ...base, version: 'v1', async reconcile() {} },
    { ...base, version: 'v3', async reconcile() { throw new Error('not today'); } },
    { ...base, version: 'v2', async reconcile(key, { client }) {
      const found = await client.get(base.for, key);
      if (found?.data?.password) await client.update({ ...found, data: {} });
    } },
  ];`;

/** A folder of modules. `gated` stands still in a reconcile while the gate is shut, which holds a replay in mid-run. */
export function moduleFolder(scrubbers = ['scrubber']) {
  const path = scratchFolder();
  const gate = join(path, 'gate');
  const write = (file: string, text: string) => writeFileSync(join(path, file), text);
  for (const name of scrubbers) write(`${name}.js`, scrubber(name));
  write(
    'gated.js',
    `import { existsSync, writeFileSync } from 'node:fs';
    export default { name: 'gated', version: 'v1', ${CONFIG_MAPS}, async reconcile() {
      while (existsSync(${JSON.stringify(gate)})) {
        writeFileSync(${JSON.stringify(`${gate}-`)} + process.env.TEST_TAG + ' ' + process.pid + ' ' + process.ppid, '');
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
      }
    } };`,
  );
  return {
    path,
    write,
    shutGate() {
      for (const mark of readdirSync(path)) if (mark.startsWith('gate-')) rmSync(join(path, mark));
      write('gate', '');
    },
    openGate: () => rmSync(gate, { force: true }),
    /** The processes that have stood at the gate for a server or a worker, and their parents. */
    waitersOf: ({ tag }: { tag: string }) =>
      readdirSync(path)
        .filter((mark) => mark.startsWith(`gate-${tag} `))
        .map((mark) => ({ pid: Number(mark.split(' ')[1]), parentPid: Number(mark.split(' ')[2]) })),
    remove: () => rmSync(path, { recursive: true, force: true }),
  };
}

/** A process that nobody has waited for yet counts as ended. */
export function hasEnded(pid: number) {
  try {
    process.kill(pid, 0);
    return process.platform === 'linux' && /\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return true;
  }
}

/** So that waiting at the gate is never taken for a module that does not return. */
export const PATIENT = { RELIST_MAX_CALL_MS: String(PATIENCE_MS) };

/** A webhook receiver. It answers with `statuses` in turn, and then with 200. A 429 asks for a pause of `pauseSeconds`. */
export async function startReceiver(statuses: number[] = [], pauseSeconds = 0) {
  const requests: { path: string; headers: IncomingHttpHeaders; text: string; body: Answer['body']; atMs: number }[] =
    [];
  const server = createServer(async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString();
    requests.push({
      path: request.url!,
      headers: request.headers,
      text,
      body: JSON.parse(text || 'null'),
      atMs: Date.now(),
    });
    const status = statuses.shift() ?? 200;
    response
      .writeHead(status, { location: '/elsewhere', ...(status === 429 && { 'retry-after': pauseSeconds }) })
      .end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/hook`,
    requests,
    stop: () => server.close().closeAllConnections(),
  };
}

/** Resolves once every stored notice has been accepted, after which a receiver's count is final. */
export function noticesSent(server: TestServer) {
  return eventually(async () => /^relist_webhooks_pending 0$/m.test((await server.get('/metrics')).body));
}

export async function runsOf(server: TestServer, scheduleId: string, status?: string): Promise<Answer['body'][]> {
  const filter = status ? `&status=${status}` : '';
  return (await server.get(`replays?limit=1000&scheduleId=${scheduleId}${filter}`)).body.items;
}
