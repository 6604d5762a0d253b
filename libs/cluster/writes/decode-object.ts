import { badRequest, isMap, type KubeObject, type ObjectKey } from '#kube';
import { Unreadable } from '../decode/decoder.js';
import type { KindModel } from '../kind-model.js';
import type { Draft } from '../types.js';

/** The key that a draft names, before anything else in it is known to be well formed. */
export function keyOf(draft: Draft): ObjectKey {
  const { name, namespace } = isMap(draft.metadata) ? draft.metadata : ({} as Draft['metadata']);
  if (typeof name !== 'string' || !name) throw badRequest(`the ${draft.kind} needs a metadata.name, as a string`);
  return { name, namespace: typeof namespace === 'string' ? namespace : undefined };
}

/** The draft as the server reads it. Its root and `metadata` are new, and may be changed; all below may be shared. */
export function decodeObject(model: KindModel, draft: Draft, old: KubeObject | undefined, lenient = false): KubeObject {
  let object: KubeObject;
  try {
    object = model.decode(draft, old, lenient) as KubeObject;
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    const { value, path, expected } = error;
    const found = Array.isArray(value) ? 'array' : typeof value;
    const subject = `${draft.kind} in version "${draft.apiVersion.split('/').pop()}" cannot be handled as a ${draft.kind}`;
    throw badRequest(`${subject}: json: cannot unmarshal ${found} into field ${path.join('.')} of type ${expected}`);
  }
  if (object === old) object = { ...object };
  if (!object.metadata || object.metadata === old?.metadata) object.metadata = Object.assign({}, object.metadata);
  if (!model.info.namespaced && object.metadata.namespace) delete object.metadata.namespace;
  return object;
}

/** Sets a field, or removes it: stored objects hold no `undefined`. */
export function assign<T extends object, K extends keyof T>(target: T, key: K, value: T[K] | undefined): void {
  if (value !== undefined) target[key] = value;
  else if (target[key] !== undefined) delete target[key];
}

/** A copy whose root and `metadata` may be changed. */
export function editable(object: KubeObject): KubeObject {
  // Adding a field to a spread copy takes V8 twenty times as long as adding it to one of these.
  const copy = Object.assign({}, object);
  copy.metadata = Object.assign({}, object.metadata);
  return copy;
}
