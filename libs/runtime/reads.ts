import { clone, idOf, isPlainSelector, type KubeObject, type ObjectKey, type ObjectType } from '#kube';
import type { ListOptions } from '#sdk';
import type { Call } from './call.js';
import type { Read } from './journal.js';
import { admit, checkType, injectedError, isNamespaced, never, scopedKey } from './request.js';
import type { World } from './world.js';

const NOTHING: readonly KubeObject[] = [];

export async function read(
  world: World,
  call: Call,
  type: ObjectType,
  given: ObjectKey,
  live: boolean,
): Promise<KubeObject | undefined> {
  checkType('get', type);
  const key = scopedKey(world, type, given);
  const kind = open(world, call, 'get', type, key, live);
  if (kind === undefined) return never();
  const id = idOf(type, key);
  const object = live ? world.cluster.get(type, key) : world.cache.get(type, key, kind, id);
  const position = positionOf(world, kind, live);
  call.reads.push({ kind, type, id, query: undefined, position, items: object ? [object] : NOTHING, implied: false });
  return clone(object);
}

export async function readAll(
  world: World,
  call: Call,
  type: ObjectType,
  options: ListOptions | undefined,
  live: boolean,
): Promise<KubeObject[]> {
  checkType('list', type);
  for (const name in options) {
    if (name !== 'namespace' && name !== 'labels' && /selector|label|field/i.test(name))
      throw new TypeError(`list takes { namespace, labels }, and has no option "${name}"`);
  }
  const namespace = options?.namespace && isNamespaced(world, type) ? options.namespace : undefined;
  const kind = open(world, call, 'list', type, { namespace, name: '' }, live);
  if (kind === undefined) return never();
  const labels = options?.labels;
  const query = { namespace, labels: labels && isPlainSelector(labels) ? { ...labels } : clone(labels) };
  const items = live
    ? world.cluster.list(type, query)
    : world.disturbances.reorder(world.cache.list(type, query, kind), call.item?.runs ?? world.journal.length);
  const record: Read = {
    kind,
    type,
    id: undefined,
    query,
    position: positionOf(world, kind, live),
    items,
    implied: false,
  };
  record.items = world.overrideList?.(record) ?? items;
  call.reads.push(record);
  return record.items.map(clone);
}

/** The kind being read, or nothing if the caller has been stopped. */
function open(
  world: World,
  call: Call,
  verb: 'get' | 'list',
  type: ObjectType,
  key: ObjectKey,
  live: boolean,
): string | undefined {
  const kind = world.use(type, true);
  const fault = admit(world, call, verb, kind, live);
  if (fault === 'dead') return undefined;
  if (fault) {
    const error = injectedError('before');
    const ref = { apiVersion: type.apiVersion, kind: type.kind, ...key };
    call.attempts.push({ verb, ref, onStatus: false, error, injected: true });
    world.trace?.push(`  live ${verb} ${type.kind} fails: ${error.message}`);
    throw error;
  }
  if (!live) world.cache.start(kind);
  return kind;
}

function positionOf(world: World, kind: string, live: boolean): number {
  return (live ? undefined : world.cache.behindFrom(kind)) ?? world.journal.length;
}
