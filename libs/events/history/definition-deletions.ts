import { groupKind, groupOf } from '#kube';
import type { RecordHead } from '../record.js';
import { copyOf, type Entry, type Placed } from './entry.js';
import type { RefResolver } from './refs.js';

const STEP = 1 / 256;

export function isDefinition({ ref }: Placed): boolean {
  return ref.kind === 'CustomResourceDefinition' && groupOf(ref.apiVersion) === 'apiextensions.k8s.io';
}

/**
 * The server deletes a CustomResourceDefinition's objects in storage, which no audit log shows. So its deletion stands
 * for a `deletecollection` in every namespace, and when it finally goes, so does whatever finalizers still held.
 */
export function deletionsImpliedBy(entries: readonly Entry[], refs: RefResolver): Map<string, Placed[]> {
  const byKind = new Map<string, Placed[]>();
  for (const entry of entries) {
    if (entry.refusal || (entry.action !== 'delete' && !entry.gone)) continue;
    const [plural, ...group] = entry.ref.name.split('.');
    const apiVersion = `${group.join('.')}/v1`;
    const kind = groupKind({ apiVersion, kind: refs.kindOf({ apiVersion, plural }) });
    byKind.set(kind, [...(byKind.get(kind) ?? []), impliedDeletion(entry)]);
  }
  return byKind;
}

function impliedDeletion({ record, order, time, actor, gone }: Entry): Placed {
  const { key, file, line, source, apiVersion } = record.head;
  const isFinal = gone && record.head.operation !== 'delete';
  const operation = isFinal ? 'removed' : 'delete-collection';
  const head: RecordHead = { key, file, line, source, apiVersion, name: '', operation, time };
  if (!isFinal) head.actor = actor;
  // The objects go before their definition does.
  return copyOf(record, { head, request: undefined, order: gone ? order - STEP : order + STEP });
}
