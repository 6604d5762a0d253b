import type { HistoryEvent } from '#events';
import { diff, groupKind, objectId, type KubeObject } from '#kube';
import { changedObject, type Traffic } from './traffic.js';

/** What a write does, in words that are the same whoever makes it and whatever names are generated. */
function marksOf(before: KubeObject | undefined, after: KubeObject | undefined): string[] {
  if (!after) return [];
  const { generateName, namespace } = after.metadata;
  if (!before)
    return [generateName ? `make ${groupKind(after)}/${namespace}/${generateName}` : `make ${objectId(after)}`];
  const added = (after.metadata.finalizers ?? []).filter((name) => !before.metadata.finalizers?.includes(name));
  const status = diff(before.status, after.status).length > 0 ? [`status ${objectId(after)}`] : [];
  return [...added.map((name) => `finalizer ${name}`), ...status];
}

/** The actors in these events who did what the program does. Replaying their writes would do its work for it. */
export function rivalsOf(traffic: Traffic, events: HistoryEvent[]): string[] {
  const marks = new Set(traffic.writes.flatMap(({ change }) => marksOf(change.before, change.after)));
  const made = new Set(
    traffic.writes.filter(({ change }) => !change.before).map(({ change }) => objectId(changedObject(change))),
  );
  const isRival = ({ action, before, after, manager, actor }: HistoryEvent): boolean => {
    if (action === 'exists' || !after) return false;
    if (traffic.managers.has(manager ?? actor ?? '')) return true;
    // The status of a child is its own controller's to write.
    if (action === 'update' && (!before || made.has(objectId(after)))) return false;
    return marksOf(action === 'create' ? undefined : before, after).some((mark) => marks.has(mark));
  };
  return [...new Set(events.filter(isRival).flatMap(({ actor }) => actor ?? []))].sort();
}
