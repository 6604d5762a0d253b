import type { Cluster } from '#cluster';
import { ApiError, type Fault, type ObjectKey, type ObjectType } from '#kube';
import { isNamespaced } from './wiring.js';

/** What a stopped process gets: no answer, so none of its `catch` or `finally` blocks runs. */
export function never<T>(): Promise<T> {
  return new Promise(() => {});
}

export function injectedError({ when, error }: Fault): ApiError {
  if (error) return error;
  return when === 'before'
    ? new ApiError(500, 'InternalError', 'Internal error occurred: injected by Relist before the request took effect')
    : new ApiError(504, 'Timeout', 'Timeout: injected by Relist after the request took effect');
}

export function checkType(verb: string, type: ObjectType | undefined): void {
  if (typeof type?.apiVersion !== 'string' || typeof type.kind !== 'string') {
    throw new TypeError(`${verb} needs an apiVersion and a kind`);
  }
}

/** A key as the server takes it: a cluster-scoped kind has no namespace, whatever the caller gave. */
export function scopedKey(cluster: Cluster, type: ObjectType, key: ObjectKey | undefined): ObjectKey {
  if (typeof key !== 'object' || key === null)
    throw new TypeError(`a ${type.kind} is named by a key: { namespace, name }`);
  if (key.name === undefined && 'metadata' in key) return scopedKey(cluster, type, key.metadata as ObjectKey);
  const name = key.name ?? '';
  return key.namespace && isNamespaced(cluster, type) ? { namespace: key.namespace, name } : { name };
}
