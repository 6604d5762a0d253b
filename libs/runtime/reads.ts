import { clone, idOf, isPlainSelector, type KubeObject, type ObjectKey, type ObjectType } from '#kube';
import type { ListOptions } from '#sdk';
import type { Read } from '#trial';
import type { Caller, Host } from './caller.js';
import { indexMatcher, serverMatcher } from './fields.js';
import { checkType, injectedError, never, scopedKey } from './request.js';
import { isNamespaced } from './wiring.js';

const NOTHING: readonly KubeObject[] = [];

export async function get(
  caller: Caller,
  type: ObjectType,
  given: ObjectKey,
  live: boolean,
): Promise<KubeObject | undefined> {
  const { world, cache } = caller.host;
  checkType('get', type);
  const key = scopedKey(world.cluster, type, given);
  const kind = open(caller, 'get', type, key, live);
  if (kind === undefined) return never();
  const id = idOf(type, key);
  const object = live ? world.cluster.get(type, key) : cache.get(type, key, kind, id);
  const position = positionOf(caller.host, kind, live);
  const items = object ? [object] : NOTHING;
  caller.invocation.reads.push({ kind, type, id, query: undefined, position, items, implied: false });
  return clone(object);
}

export async function list(
  caller: Caller,
  type: ObjectType,
  options: ListOptions | undefined,
  live: boolean,
): Promise<KubeObject[]> {
  const { world, cache } = caller.host;
  checkType('list', type);
  for (const name in options) {
    if (!['namespace', 'labels', 'fields'].includes(name) && /selector|label|field/i.test(name))
      throw new TypeError(`list takes { namespace, labels, fields }, and has no option "${name}"`);
  }
  const namespace = options?.namespace && isNamespaced(world.cluster, type) ? options.namespace : undefined;
  const kind = open(caller, 'list', type, { namespace, name: '' }, live);
  if (kind === undefined) return never();
  const labels = options?.labels;
  const query: ListOptions = { namespace, labels: labels && isPlainSelector(labels) ? { ...labels } : clone(labels) };
  let items = live ? world.cluster.list(type, query) : cache.list(type, query, kind);
  if (options?.fields) {
    query.fields = { ...options.fields };
    items = items.filter(
      live ? serverMatcher(world.cluster, type, query.fields) : indexMatcher(caller.host, kind, query.fields),
    );
  }
  if (!live) items = world.disturbances.reorder(items, caller.round);
  const position = positionOf(caller.host, kind, live);
  const read: Read = { kind, type, id: undefined, query, position, items, implied: false };
  read.items = world.setup.overrideList?.(read) ?? items;
  caller.invocation.reads.push(read);
  return read.items.map(clone);
}

/** The kind being read, or nothing if the caller has been stopped. */
function open(
  caller: Caller,
  verb: 'get' | 'list',
  type: ObjectType,
  key: ObjectKey,
  live: boolean,
): string | undefined {
  const { world, cache } = caller.host;
  const kind = world.use(type, true);
  const fault = caller.admit(verb, kind, live);
  if (fault === 'dead') return undefined;
  if (fault) {
    const error = injectedError({ when: 'before' });
    const ref = { apiVersion: type.apiVersion, kind: type.kind, ...key };
    caller.invocation.requests.push({ verb, ref, onStatus: false, error, injected: true });
    world.trace?.push(`  live ${verb} ${type.kind} fails: ${error.message}`);
    throw error;
  }
  if (!live) cache.start(kind);
  return kind;
}

function positionOf({ world, cache }: Host, kind: string, live: boolean): number {
  return (live ? undefined : cache.behindFrom(kind)) ?? world.seen.writes.length;
}
