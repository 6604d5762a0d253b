import { ApiError, type ObjectKey, type ObjectType } from '#kube';
import type { Call, Verb } from './call.js';
import type { Fault, World } from './world.js';

/** What a stopped process gets: no answer, so none of its `catch` or `finally` blocks runs. */
export function never<T>(): Promise<T> {
  return new Promise(() => {});
}

/** Lets the trial disturb a request before it is served. */
export function admit(
  world: World,
  call: Call,
  verb: Verb,
  kind: string,
  reachesServer: boolean,
): Fault | 'dead' | undefined {
  if (call.outcome === 'returned' || call.outcome === 'threw') {
    world.observations.warnings.add(
      `The module called ${verb} on ${kind} after its function had returned, and the call was not served. Await every call.`,
    );
  }
  if (call.outcome !== 'running') return 'dead';
  const fault = world.beforeRequest?.(call, verb, kind, reachesServer);
  return call.outcome === 'running' ? fault : 'dead';
}

export function injectedError(fault: Fault): ApiError {
  return fault === 'before'
    ? new ApiError(500, 'InternalError', 'Internal error occurred: injected by Relist before the request took effect')
    : new ApiError(504, 'Timeout', 'Timeout: injected by Relist after the request took effect');
}

export function checkType(verb: string, type: ObjectType | undefined): void {
  if (typeof type?.apiVersion !== 'string' || typeof type.kind !== 'string') {
    throw new TypeError(`${verb} needs an apiVersion and a kind`);
  }
}

/** A key as the server takes it: a cluster-scoped kind has no namespace, whatever the caller gave. */
export function scopedKey(world: World, type: ObjectType, key: ObjectKey | undefined): ObjectKey {
  if (typeof key !== 'object' || key === null)
    throw new TypeError(`a ${type.kind} is named by a key: { namespace, name }`);
  if (key.name === undefined && 'metadata' in key) return scopedKey(world, type, key.metadata as ObjectKey);
  const name = key.name ?? '';
  return key.namespace && isNamespaced(world, type) ? { namespace: key.namespace, name } : { name };
}

export function isNamespaced(world: World, type: ObjectType): boolean {
  return world.cluster.kindOf(type)?.namespaced !== false;
}
