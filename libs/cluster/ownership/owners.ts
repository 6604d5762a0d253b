import { isMap, type JsonMap } from '#kube';
import type { KindModel } from '../kind-model.js';
import { filtered, fromFieldsV1, SEPARATOR, toFieldsV1, type Comparison, type FieldSet } from './field-set.js';

/** One entry of `managedFields`. */
export interface Owner {
  manager: string;
  operation: 'Apply' | 'Update';
  subresource?: string;
  apiVersion: string;
  time?: string;
  fields: FieldSet;
}

const pathOf = (...keys: string[]): string => keys.map((key) => `${SEPARATOR}f:${key}`).join('');
const STATUS = pathOf('status');
const SERVER_METADATA = ['name', 'namespace', 'uid', 'resourceVersion', 'generation', 'creationTimestamp', 'selfLink'];
const NEVER_OWNED = new Set([
  '',
  ...['apiVersion', 'kind', 'metadata'].map((key) => pathOf(key)),
  ...SERVER_METADATA.map((key) => pathOf('metadata', key)),
]);

/** Leaves out what the server owns, and what the endpoint that was written to ignores. */
export function ownable(fields: FieldSet, { info, rules }: KindModel, subresource: string | undefined): Set<string> {
  return filtered(fields, (path) => {
    if (NEVER_OWNED.has(path)) return false;
    const isStatus = path === STATUS || path.startsWith(STATUS + SEPARATOR);
    if (subresource !== 'status') return !(isStatus && info.hasStatus);
    const isWithin = (...keys: string[]): boolean => (path + SEPARATOR).startsWith(pathOf(...keys) + SEPARATOR);
    return isStatus || (isWithin('metadata') && !rules.keptInStatus?.some((key) => isWithin('metadata', key)));
  });
}

export function isSameOwner(a: Omit<Owner, 'fields'>, b: Omit<Owner, 'fields'>): boolean {
  const sameVersion = a.operation === 'Apply' || a.apiVersion === b.apiVersion;
  return a.manager === b.manager && a.operation === b.operation && a.subresource === b.subresource && sameVersion;
}

/** Whoever changes or removes a field takes it from its owners. An owner left with nothing is dropped. */
export function dispossess(owners: readonly Owner[], { changed, removed }: Comparison): Owner[] {
  return owners
    .map((owner) => ({ ...owner, fields: filtered(owner.fields, (path) => !changed.has(path) && !removed.has(path)) }))
    .filter(({ fields }) => fields.size > 0);
}

export function toManagedFields(owners: readonly Owner[]): JsonMap[] {
  const order = (owner: Owner): string =>
    [owner.operation, owner.time, owner.manager, owner.apiVersion, owner.subresource].join('\0');
  return owners
    .toSorted((a, b) => (order(a) < order(b) ? -1 : 1))
    .map(({ manager, operation, apiVersion, time, fields, subresource }) => ({
      manager,
      operation,
      apiVersion,
      ...(time && { time }),
      fieldsType: 'FieldsV1',
      fieldsV1: toFieldsV1(fields),
      ...(subresource && { subresource }),
    }));
}

/** Entries that cannot be read are left out. */
export function fromManagedFields(entries: unknown[]): Owner[] {
  const text = (value: unknown): string | undefined => (typeof value === 'string' && value ? value : undefined);
  return entries
    .filter(isMap)
    .map((entry): Owner => ({
      manager: text(entry['manager']) ?? '',
      operation: entry['operation'] === 'Apply' ? 'Apply' : 'Update',
      subresource: text(entry['subresource']),
      apiVersion: text(entry['apiVersion']) ?? '',
      time: text(entry['time']),
      fields: fromFieldsV1(entry['fieldsV1']),
    }))
    .filter(({ fields }) => fields.size > 0);
}
