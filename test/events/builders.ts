import { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { History, historyOfText, Ingest, type HistoryEvent, type LogRecord } from '#events';
import { formatRef, type KubeObject } from '#kube';
import { CompactHeads } from '../../dist/apps/server/logs/reading/compact-heads.js';

type Fields = Record<string, unknown>;

const START_MS = Date.parse('2025-03-01T03:00:00Z');

/** Seconds after 03:00. */
export const at = (seconds: number) => new Date(START_MS + seconds * 1000).toISOString().replace('Z', '000Z');
export const uid = (text: string) => text.padStart(36, '0');
export const base64 = (text: string) => Buffer.from(text).toString('base64');

/** A ConfigMap in `shop` as a server would store it, created a day before the log starts. */
export function stored(name: string, version: number, { metadata, ...fields }: Fields = {}): KubeObject {
  const own = {
    name,
    namespace: 'shop',
    uid: uid(name),
    resourceVersion: `${version}`,
    creationTimestamp: at(-86_400),
  };
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { ...own, ...(metadata as Fields) }, ...fields };
}

export function manifest(name: string, { metadata, ...fields }: Fields = {}): KubeObject {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, ...(metadata as Fields) }, ...fields };
}

/** A core Event about an object, which first happened at second 1. */
export function kubernetesEvent(
  { apiVersion, kind, metadata: { namespace, name } }: KubeObject,
  seconds: number,
  count = 1,
) {
  return stored(`${name}.1`, count, {
    kind: 'Event',
    involvedObject: { apiVersion, kind, namespace, name },
    type: 'Warning',
    reason: 'Stale',
    message: 'The copy is out of date',
    source: { component: 'mirror' },
    firstTimestamp: at(1),
    lastTimestamp: at(seconds),
    count,
  });
}

let requests = 0;

/** An audit event about an object, answered with it. */
export function audit(seconds: number, verb: string, object: KubeObject, { objectRef, ...fields }: Fields = {}) {
  const { name, namespace } = object.metadata;
  const [apiVersion, apiGroup] = object.apiVersion.split('/').reverse();
  return {
    kind: 'Event',
    apiVersion: 'audit.k8s.io/v1',
    auditID: `request-${++requests}`,
    stage: 'ResponseComplete',
    verb,
    user: { username: 'admin' },
    objectRef: {
      resource: `${object.kind.toLowerCase()}s`,
      namespace,
      name,
      apiGroup,
      apiVersion,
      ...(objectRef as Fields),
    },
    responseStatus: { code: verb === 'create' ? 201 : 200 },
    responseObject: object,
    stageTimestamp: at(seconds),
    ...fields,
  };
}

/** The same at level Metadata. */
export const bodiless = (seconds: number, verb: string, object: KubeObject, fields: Fields = {}) =>
  audit(seconds, verb, object, { responseObject: undefined, ...fields });

export const by = (username: string) => ({ user: { username } });
export const watch = (type: string, object: object) => ({ type, object });
export const list = (...items: object[]) => ({ apiVersion: 'v1', kind: 'List', items });
export const jsonLines = (records: unknown[]) => records.map((record) => `${JSON.stringify(record)}\n`).join('');

/** Each file is given as its chunks. */
export async function historyOfChunks(...files: Uint8Array[][]) {
  const ingest = new Ingest();
  const records: LogRecord[] = [];
  for (const [index, chunks] of files.entries()) {
    for await (const batch of ingest.read(Readable.from(chunks), `file-${index + 1}`)) records.push(...batch);
  }
  // As the service holds them.
  const heads = new CompactHeads();
  for (const { head } of records) heads.push(JSON.parse(JSON.stringify(head)));
  const store = {
    heads: () => heads.prefix(records.length),
    bodies: async (positions: number[]) => positions.map((position) => records[position]!.body),
  };
  return Object.assign(await History.open(store, ingest.tally), { records });
}

/** Each file is given as its records. */
export const historyOf = (...files: unknown[][]) =>
  historyOfChunks(...files.map((records) => [Buffer.from(jsonLines(records))]));

export function describeEvent({ action, ref, gone, bodiless, refusal }: HistoryEvent): string {
  return [action, formatRef(ref), gone && 'gone', bodiless && 'bodiless', refusal && 'refused']
    .filter(Boolean)
    .join(' ');
}

export const storyOf = async (history: History | Promise<History>) => (await (await history).all()).map(describeEvent);
export const summaryOf = async (text: string | Uint8Array) => (await historyOfText(text)).summary();

export const fixture = (name: string) => fileURLToPath(new URL(`../fixtures/histories/${name}`, import.meta.url));
