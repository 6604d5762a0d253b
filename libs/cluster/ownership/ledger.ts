import { equal, type KubeObject, type Schema } from '#kube';
import type { KindModel } from '../kind-model.js';
import type { Problems } from '../problems.js';
import type { Server } from '../server.js';
import type { WriteOptions } from '../types.js';
import { compareFields } from './field-set.js';
import { dispossess, fromManagedFields, isSameOwner, ownable, toManagedFields, type Owner } from './owners.js';
import { createTag } from './tag.js';

/** What a write says about ownership, beyond its manager. */
export interface Write {
  /** The owners after a server-side apply, which has worked them out already. */
  applied?: Owner[];
  /** The `managedFields` in the request. If there are any, they replace the stored ones. */
  claimed?: unknown;
  isRecorded?: boolean;
  /** What was found wrong before the object was decoded. */
  problems?: Problems;
}

type Derivation = (before: readonly Owner[]) => readonly Owner[];

/** The owners of one version of an object, or how to work them out from the last version's. Most are never asked for. */
interface Entry {
  owners: readonly Owner[];
  derive: Derivation | undefined;
  previous: Entry | undefined;
  /** How many entries are waiting to be worked out, this one included. */
  depth: number;
  /** The object came from a log, so a field without an owner may have had one in the real cluster. */
  isRecorded: boolean;
}

/** An entry that is not worked out keeps the versions before it alive, so such a chain has a bounded length. */
const MAX_DEPTH = 64;
const NOBODY: readonly Owner[] = [];
const ledger = createTag<Entry>();

function resolve(entry: Entry | undefined): readonly Owner[] {
  if (entry?.derive) {
    Object.assign(entry, {
      owners: entry.derive(resolve(entry.previous)),
      derive: undefined,
      previous: undefined,
      depth: 0,
    });
  }
  return entry?.owners ?? NOBODY;
}

function defer(object: KubeObject, previous: Entry | undefined, isRecorded: boolean, derive: Derivation): void {
  const entry: Entry = { owners: NOBODY, derive, previous, depth: (previous?.depth ?? 0) + 1, isRecorded };
  if (entry.depth > MAX_DEPTH) resolve(entry);
  ledger.set(object, entry);
}

export function withManagedFields(object: KubeObject): KubeObject {
  const owners = resolve(ledger.get(object));
  if (owners.length === 0) return object;
  return { ...object, metadata: { ...object.metadata, managedFields: toManagedFields(owners) } };
}

/** The server stops tracking an object that has no owners. At the next apply, a stand-in owns all that is there. */
export function ownersBeforeApply(model: KindModel, object: KubeObject): readonly Owner[] {
  const entry = ledger.get(object);
  if (resolve(entry).length > 0 || entry?.isRecorded !== false) return resolve(entry);
  const fields = ownable(compareFields(zeroOf(model.schema), object, model.schema).changed, model, undefined);
  return [{ manager: 'before-first-apply', operation: 'Update', apiVersion: object.apiVersion, fields }];
}

const hasEntries = (claimed: unknown): claimed is unknown[] => Array.isArray(claimed) && claimed.length > 0;

/** Whether a write that changes no field is a change all the same. */
export function changesOwnership(
  old: KubeObject,
  { applied, claimed }: Write,
  subresource: string | undefined,
): boolean {
  const owners = applied ?? (!subresource && hasEntries(claimed) && fromManagedFields(claimed));
  if (!owners) return false;
  const timeless = (list: readonly Owner[]): unknown =>
    toManagedFields(list.map((owner) => ({ ...owner, time: undefined })));
  return !equal(timeless(owners), timeless(resolve(ledger.get(old))));
}

/** For a change that the server makes itself: nobody gains a field. */
export function inheritOwnership(object: KubeObject, old: KubeObject, { schema }: KindModel): void {
  const previous = ledger.get(old);
  defer(object, previous, previous?.isRecorded ?? true, (owners) =>
    dispossess(owners, compareFields(old, object, schema)),
  );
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
  const { applied, claimed, isRecorded = false } = write;
  const { subresource } = options;
  const previous = old && ledger.get(old);
  const wasRecorded = isRecorded || (previous?.isRecorded ?? false);
  if (applied) return defer(object, undefined, wasRecorded, () => applied);
  if (isRecorded && hasEntries(claimed)) return defer(object, undefined, true, () => fromManagedFields(claimed));
  // A guess at who made a recorded write could cause a conflict that the real cluster never had.
  const manager = options.manager ?? (isRecorded ? undefined : 'unknown');
  const replaced = !subresource && hasEntries(claimed) ? fromManagedFields(claimed) : undefined;
  const time = server.timestamp();
  defer(object, previous, wasRecorded, (stored) => {
    const before = replaced ?? stored;
    if (before.length === 0 && (replaced ?? (old && !wasRecorded))) return NOBODY;
    const comparison = compareFields(old ?? zeroOf(model.schema), asked, model.schema);
    const changed = ownable(comparison.changed, model, subresource);
    const owners = dispossess(
      before,
      isRecorded ? comparison : { changed, removed: ownable(comparison.removed, model, subresource) },
    );
    if (manager === undefined || changed.size === 0) return owners;
    const writer: Owner = {
      manager,
      operation: 'Update',
      subresource,
      apiVersion: object.apiVersion,
      time,
      fields: changed,
    };
    for (const path of owners.find((owner) => isSameOwner(owner, writer))?.fields ?? []) changed.add(path);
    return [...owners.filter((owner) => !isSameOwner(owner, writer)), writer];
  });
}

/** What a new object is compared with: Go's zero value, before defaults. */
function zeroOf(schema: Schema): unknown {
  return Object.fromEntries(
    Object.entries(schema.properties ?? {})
      .filter(([, field]) => field.zero !== undefined)
      .map(([key, field]) => [key, field.ref && field.zero ? zeroOf(field) : field.zero]),
  );
}
