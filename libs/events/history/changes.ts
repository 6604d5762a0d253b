import { builtinKind, diff, type FieldDiff, type KubeObject } from '#kube';
import type { HistoryEvent } from '../history-event.js';

/** An event with the fields that it changed. */
export interface EventView extends HistoryEvent {
  changes: FieldDiff[];
}

export function withChanges(event: HistoryEvent): EventView {
  const { before, after } = event;
  return { ...event, changes: before && after ? changesBetween(before, after) : [] };
}

export function changesBetween(before: KubeObject, after: KubeObject): FieldDiff[] {
  return diff(withoutBookkeeping(before), withoutBookkeeping(after), builtinKind(after)?.schema);
}

/** Without the metadata that every write moves. */
export function withoutBookkeeping(object: KubeObject): KubeObject {
  return {
    ...object,
    metadata: { ...object.metadata, resourceVersion: undefined, generation: undefined, managedFields: undefined },
  };
}
