import { groupKind, type ObjectRef } from '../core/shared.js';
import { path, withQuery, type Query } from '../core/router.js';

/** The object whose changes the timeline shows, as the events route filters by it. */
export interface Selection {
  kind: string;
  namespace?: string;
  name: string;
}

export const selectionOfRef = (ref: ObjectRef): Selection => ({
  kind: groupKind(ref),
  namespace: ref.namespace,
  name: ref.name,
});

export const formatSelection = ({ kind, namespace, name }: Selection): string => `${kind}/${namespace ?? ''}/${name}`;

export function parseSelection(text: string | undefined): Selection | undefined {
  const [kind, namespace, ...name] = text?.split('/') ?? [];
  return kind && name.length > 0 ? { kind, namespace: namespace || undefined, name: name.join('/') } : undefined;
}

export const selectionQuery = (ref: ObjectRef, sequence?: number): Query => ({
  object: formatSelection(selectionOfRef(ref)),
  at: sequence,
  changes: undefined,
});

/** A new range or filter keeps the selected object, but not a place among its events that may now be out of range. */
export const PLACE_PARAMETERS = ['cursor', 'at', 'changes'];

export const rangeQuery = (from?: number, to?: number): Query => ({
  ...Object.fromEntries(PLACE_PARAMETERS.map((name) => [name, undefined])),
  from,
  to,
});

/** The search keeps the object's lane on the first page, however many objects the log has. */
export const eventHref = (logId: string, ref: ObjectRef, sequence?: number): string =>
  withQuery(path`/logs/${logId}`, { search: ref.name, ...selectionQuery(ref, sequence) });
