import { builtinKind, isMap, jsonPatch, mergePatch, strategicPatch, type JsonMap, type KubeObject } from '#kube';
import { listOf, mapOf } from '../formats/format.js';
import type { RecordStore } from '../record.js';
import { withPlaceholders } from '../secrets.js';
import { wholeSeconds } from '../time.js';
import type { Entry } from './entry.js';
import { DEFAULT_GRACE_SECONDS } from './grace-periods.js';
import { UNKNOWN_TIME } from './object-story.js';

const BODIES_PER_CALL = 500;
const DELETION_FINALIZERS = ['foregroundDeletion', 'orphan'];

/** The object after each of these entries, and after those that it had to be built from. */
export async function loadObjects(
  wanted: Iterable<Entry | undefined>,
  store: RecordStore,
  secretNumbers: ReadonlyMap<string, number>,
): Promise<Map<Entry, KubeObject>> {
  const needed = new Set<Entry>();
  for (let entry of wanted) {
    for (; entry?.result && !needed.has(entry); entry = standsAlone(entry) ? undefined : entry.previous)
      needed.add(entry);
  }
  const entries = [...needed].sort((a, b) => a.order - b.order);
  const objects = new Map<Entry, KubeObject>();
  for (let start = 0; start < entries.length; start += BODIES_PER_CALL) {
    const page = entries.slice(start, start + BODIES_PER_CALL);
    const texts = await store.bodies(page.map(({ record }) => record.position));
    page.forEach((entry, index) => {
      const text = texts[index] ?? 'null';
      const body: unknown = JSON.parse(entry.record.head.secrets ? withPlaceholders(text, secretNumbers) : text);
      objects.set(entry, objectAfter(entry, body, entry.previous && objects.get(entry.previous)));
    });
  }
  return objects;
}

/** Whether the entry's record is all that is needed to know the object after it. */
export function standsAlone({ result, previous, record: { head } }: Entry): boolean {
  if (!previous || result === 'living') return true;
  return result === 'recorded' && head.form === 'object' && !(head.source === 'manifests' && previous.heldSince);
}

function objectAfter(entry: Entry, body: unknown, before: KubeObject | undefined): KubeObject {
  const { head } = entry.record;
  if (entry.result === 'terminating') return markedForDeletion(before!, entry);
  if (head.form === 'metadata') return identified({ ...before!, ...(body as object) }, entry);
  if (head.form === 'patch') {
    const patched = identified(applyPatch(before!, scaledAt(entry.record.replicasPath, body)), entry);
    return head.resourceVersion ? withMetadata(patched, { resourceVersion: head.resourceVersion }) : patched;
  }
  const object = identified(body as KubeObject, entry);
  if (entry.result === 'living') return beforeDeletion(object);
  if (head.operation === 'removed') return withMetadata(object, { finalizers: undefined });
  if (!before || standsAlone(entry)) return object;
  // What was sent is not yet what was stored: the server keeps its own fields, and status apart from the rest.
  if (head.subresource === 'status') return { ...before, status: object.status };
  const { uid, creationTimestamp, deletionTimestamp } = before.metadata;
  const kept = withMetadata(object, { uid, creationTimestamp, deletionTimestamp });
  return before.status && head.form === 'request' ? { ...kept, status: before.status } : kept;
}

/** What the server does to an object that it cannot remove yet. */
function markedForDeletion(object: KubeObject, entry: Entry): KubeObject {
  const { previous, heldSince, graceEndsAt, time, graceSeconds, record } = entry;
  const deletedAt = previous!.record.head.deletedAt ?? heldSince ?? graceEndsAt ?? time ?? UNKNOWN_TIME;
  const usualGrace = mapOf(object.spec).terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS;
  const isGraceful = !heldSince && object.kind === 'Pod';
  const { generation } = object.metadata;
  const marked = withMetadata(object, {
    deletionTimestamp: wholeSeconds(deletedAt),
    deletionGracePeriodSeconds: graceSeconds ?? (isGraceful ? usualGrace : 0),
    generation: generation && generation + 1,
  });
  const isEviction = record.head.subresource === 'eviction' && object.kind === 'Pod';
  return isEviction ? withDisruption(marked, time ?? UNKNOWN_TIME) : marked;
}

/** An eviction sets this condition in storage, with no request that a log could show. */
function withDisruption(pod: KubeObject, time: string): KubeObject {
  const others = listOf(mapOf(pod.status).conditions).filter((other) => mapOf(other).type !== 'DisruptionTarget');
  const condition = {
    type: 'DisruptionTarget',
    status: 'True',
    lastProbeTime: null,
    lastTransitionTime: wholeSeconds(time),
    reason: 'EvictionByEvictionAPI',
    message: 'Eviction API: evicting',
  };
  return { ...pod, status: { ...mapOf(pod.status), conditions: [...others, condition] } };
}

function scaledAt(replicasPath: string | undefined, patch: unknown): unknown {
  if (!replicasPath || !isMap(patch)) return patch;
  const fields = replicasPath.split('.').slice(1);
  return fields.reduceRight<unknown>((value, field) => ({ [field]: value }), mapOf(patch.spec).replicas);
}

/** The log does not say which kind of patch it was. One that does not fit leaves the object as last known. */
function applyPatch(before: KubeObject, patch: unknown): KubeObject {
  try {
    const schema = builtinKind(before)?.schema;
    const after = Array.isArray(patch)
      ? jsonPatch(before, patch)
      : schema
        ? strategicPatch(before, patch, schema)
        : mergePatch(before, patch);
    return isMap(after) && isMap(after.metadata) ? (after as KubeObject) : before;
  } catch {
    return before;
  }
}

function beforeDeletion(object: KubeObject): KubeObject {
  const own = Array.isArray(object.metadata.finalizers) ? object.metadata.finalizers : [];
  const finalizers = own.filter((name) => !DELETION_FINALIZERS.includes(name));
  const living = withMetadata(object, {
    deletionTimestamp: undefined,
    deletionGracePeriodSeconds: undefined,
    finalizers: finalizers.length > 0 ? finalizers : undefined,
  });
  return object.kind === 'Namespace' && object.status ? { ...living, status: { phase: 'Active' } } : living;
}

function identified(object: KubeObject, { ref }: Entry): KubeObject {
  const { apiVersion, kind, namespace, name } = ref;
  const { metadata } = object;
  const isRight = object.kind === kind && object.apiVersion === apiVersion;
  if (isRight && metadata.name === name && metadata.namespace === namespace) return object;
  return withMetadata({ ...object, apiVersion, kind }, { name, namespace });
}

function withMetadata(object: KubeObject, fields: JsonMap): KubeObject {
  const metadata = Object.entries({ ...object.metadata, ...fields }).filter(([, value]) => value !== undefined);
  return { ...object, metadata: Object.fromEntries(metadata) as unknown as KubeObject['metadata'] };
}
