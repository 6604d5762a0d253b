import { clone, groupKind, type KubeObject, type ObjectKey } from '#kube';
import type { Source, Watch, WatchEvent } from '#sdk';
import type { Call } from './call.js';
import type { Controller } from './controller.js';
import { isNamespaced } from './request.js';
import type { World } from './world.js';

/** The filter's call, whose `value` says whether the event passes. */
export function runFilter(
  world: World,
  controller: Controller,
  source: Source,
  before?: KubeObject,
  after?: KubeObject,
): Call {
  const object = (after ?? before)!;
  const event: WatchEvent =
    before && after
      ? { type: 'update', object: clone(after), old: clone(before) }
      : { type: after ? 'create' : 'delete', object: clone(object) };
  const call = world.begin(controller, undefined, object);
  world.runPlain(call, () => source.filter!(event));
  return call;
}

export function startMap(
  world: World,
  call: Call,
  watch: Watch,
  memory?: Map<unknown, unknown>,
): Promise<void> | undefined {
  return world.run(call, (ctx) => watch.map(clone(call.argument!), ctx), memory);
}

/** Turns a `map` that returned something other than keys into one that threw. */
export function checkKeys(call: Call): void {
  const { value } = call;
  if (call.outcome !== 'returned' || value === undefined || value === null) return;
  if (Array.isArray(value) && value.every((key) => typeof (key as ObjectKey | undefined)?.name === 'string')) return;
  call.outcome = 'threw';
  call.error = new TypeError('map must return an array of keys: [{ namespace, name }]');
}

export function ownerKey(world: World, controller: Controller, object: KubeObject): ObjectKey | undefined {
  const type = controller.reconciler.for;
  const owner = object.metadata.ownerReferences?.find((reference) => reference.controller === true);
  if (!owner || groupKind(owner) !== groupKind(type)) return undefined;
  const key = { namespace: object.metadata.namespace, name: owner.name };
  // A kind that has no schema shows its scope only through its objects.
  if (!isNamespaced(world, type)) return { name: owner.name };
  if (world.cluster.kindOf(type)) return key;
  if (world.cluster.get(type, { name: owner.name })) return { name: owner.name };
  // A manifest that names no namespace is read into `default`.
  const unplaced = { namespace: 'default', name: owner.name };
  return world.cluster.get(type, unplaced)?.metadata.uid === owner.uid ? unplaced : key;
}
