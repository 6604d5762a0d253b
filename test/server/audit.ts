import type { KubeObject } from '#kube';
import type { TestServer } from '../support/server.js';

export const timeOf = (second: number) => new Date(Date.UTC(2026, 0, 1, 0, 0, second)).toISOString();

/** The audit event of a write to a ConfigMap in `shop`. `second` is its time, its id and its resourceVersion. */
export function write(second: number, verb: 'create' | 'update' | 'delete', name: string, value = `${second}`) {
  const metadata = { namespace: 'shop', name, uid: name.padStart(36, '0'), resourceVersion: `${second}` };
  const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { value } };
  return {
    kind: 'Event',
    apiVersion: 'audit.k8s.io/v1',
    level: 'RequestResponse',
    auditID: `request-${second}`,
    stage: 'ResponseComplete',
    requestURI: `/api/v1/namespaces/shop/configmaps${verb === 'create' ? '' : `/${name}`}`,
    verb,
    user: { username: 'deployer' },
    objectRef: { apiVersion: 'v1', resource: 'configmaps', namespace: 'shop', name },
    responseStatus: { code: verb === 'create' ? 201 : 200 },
    responseObject: verb === 'delete' ? { apiVersion: 'v1', kind: 'Status', status: 'Success' } : object,
    stageTimestamp: timeOf(second),
  };
}

export const batch = (...items: object[]) => ({ apiVersion: 'audit.k8s.io/v1', kind: 'EventList', items });
export const lines = (items: object[]) => items.map((item) => `${JSON.stringify(item)}\n`).join('');

/** Creations of `count` ConfigMaps, each with a value of `valueBytes` that hardly compresses. */
export function creations(first: number, count: number, valueBytes = 10) {
  let state = first + 1;
  const noise = () =>
    Buffer.from(Uint8Array.from({ length: valueBytes }, () => (state = (state * 48271) % 2147483647)));
  return Array.from({ length: count }, (_, i) =>
    write(first + i, 'create', `c${first + i}`, noise().toString('base64')),
  );
}

export async function liveLog(server: TestServer, name = 'live'): Promise<string> {
  return (await server.post(`logs?live=true&name=${name}`)).body.id;
}

export async function allPages<T = KubeObject>(server: TestServer, path: string): Promise<T[]> {
  const items: T[] = [];
  for (let cursor: string | null = ''; cursor !== null;) {
    const { status, body } = await server.get(cursor ? `${path}&cursor=${cursor}` : path);
    if (status !== 200) throw new Error(`${path} got ${status}: ${JSON.stringify(body)}`);
    items.push(...body.items);
    cursor = body.next as string | null;
  }
  return items;
}

/** The value of each ConfigMap. */
export async function valuesAt(server: TestServer, id: string, at?: number | string) {
  const objects = await allPages(server, `logs/${id}/state?limit=1000${at === undefined ? '' : `&at=${at}`}`);
  return Object.fromEntries(objects.map(({ metadata, data }) => [metadata.name, data.value]));
}
