import { equal, type KubeObject } from '#kube';
import type { KindModel } from '../kind-model.js';
import type { Server } from '../server.js';
import type { WriteOptions } from '../types.js';
import { compareFields } from './field-set.js';
import { dispossess, fromManagedFields, isSameOwner, ownable, toManagedFields, type Owner } from './owners.js';

/** What a write says about ownership, beyond its manager. */
export interface Write {
  /** The owners after a server-side apply, which has worked them out already. */
  applied?: Owner[];
  /** The `managedFields` in the request. If there are any, they replace the stored ones. */
  claimed?: unknown;
  isRecorded?: boolean;
}

/** The owners of one version of an object, or how to work them out. Most are never asked for. */
interface Entry {
  owners?: readonly Owner[];
  derive?: () => readonly Owner[];
  /** How many entries `derive` may have to work out, this one included. */
  depth: number;
}

/** An entry that is not worked out keeps the versions before it alive, so such a chain has a bounded length. */
const MAX_DEPTH = 64;
const ledger = new WeakMap<KubeObject, Entry>();

function resolve(entry: Entry | undefined): readonly Owner[] {
  if (entry?.derive) Object.assign(entry, { owners: entry.derive(), derive: undefined, depth: 0 });
  return entry?.owners ?? [];
}

function defer(
  object: KubeObject,
  old: KubeObject | undefined,
  derive: (before: readonly Owner[]) => readonly Owner[],
): void {
  const previous = old && ledger.get(old);
  const entry: Entry = {
    owners: undefined,
    derive: () => derive(resolve(previous)),
    depth: (previous?.depth ?? 0) + 1,
  };
  if (entry.depth > MAX_DEPTH) resolve(entry);
  ledger.set(object, entry);
}

export function ownersOf(object: KubeObject | undefined): readonly Owner[] {
  return resolve(object && ledger.get(object));
}

export function withManagedFields(object: KubeObject): KubeObject {
  const owners = ownersOf(object);
  if (owners.length === 0) return object;
  return { ...object, metadata: { ...object.metadata, managedFields: toManagedFields(owners) } };
}

const claimedOwners = ({ claimed }: Write): Owner[] | undefined =>
  Array.isArray(claimed) && claimed.length > 0 ? fromManagedFields(claimed) : undefined;

/** Whether a write that changes no field is a change all the same. */
export function changesOwnership(old: KubeObject, write: Write): boolean {
  const owners = write.applied ?? claimedOwners(write);
  if (!owners) return false;
  const timeless = (list: readonly Owner[]): unknown =>
    toManagedFields(list.map((owner) => ({ ...owner, time: undefined })));
  return !equal(timeless(owners), timeless(ownersOf(old)));
}

/** For a change that the server makes itself: nobody gains a field. */
export function inheritOwnership(object: KubeObject, old: KubeObject, model: KindModel): void {
  defer(object, old, (owners) => dispossess(owners, compareFields(old, object, model.schema)));
}

/** `asked` is `object` with its defaults, but without what the server allocated, which nobody owns. */
export function recordWrite(
  server: Server,
  model: KindModel,
  object: KubeObject,
  old: KubeObject | undefined,
  asked: KubeObject,
  options: WriteOptions,
  write: Write,
): void {
  const { applied, claimed, isRecorded } = write;
  if (applied) return void ledger.set(object, { owners: applied, derive: undefined, depth: 0 });
  if (isRecorded && Array.isArray(claimed) && claimed.length > 0)
    return defer(object, old, () => fromManagedFields(claimed));
  const { subresource } = options;
  // A guess at who made a recorded write could cause a conflict that the real cluster never had.
  const manager = options.manager ?? (isRecorded ? undefined : 'unknown');
  const replaced = subresource ? undefined : claimedOwners(write);
  const time = server.timestamp();
  defer(object, old, (before) => {
    const comparison = compareFields(old ?? emptyObject(model), asked, model.schema);
    const owners = dispossess(replaced ?? before, comparison);
    const gained = ownable(comparison.changed, model, subresource);
    if (manager === undefined || gained.size === 0 || replaced?.length === 0) return owners;
    const writer: Owner = {
      manager,
      operation: 'Update',
      subresource,
      apiVersion: object.apiVersion,
      time,
      fields: gained,
    };
    for (const path of owners.find((owner) => isSameOwner(owner, writer))?.fields ?? []) gained.add(path);
    return [...owners.filter((owner) => !isSameOwner(owner, writer)), writer];
  });
}

/** What a new object is compared with: Go's zero value, before defaults. */
function emptyObject(model: KindModel): unknown {
  const zeroOf = (schema: KindModel['schema']): unknown =>
    Object.fromEntries(
      Object.entries(schema.properties ?? {})
        .filter(([, field]) => field.zero !== undefined)
        .map(([key, field]) => [key, field.ref && field.zero ? zeroOf(field) : field.zero]),
    );
  return zeroOf(model.schema);
}
