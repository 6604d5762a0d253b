import type { HistoryEvent } from '#events';
import { diff, equal, groupKind, refId, type KubeObject } from '#kube';
import { asWritten, isControlPlane, isOwnCreation, uniqueBy, type Observation } from '#trial';

/** The recorded actors who did the reconciler's own work. Replaying their writes would do that work for it. */
export function rivalsOf({ writes, schedule, reconciles }: Observation): string[] {
  if (schedule.steps.every(({ event }) => event.actor === undefined)) return [];
  const own = writes.filter(({ by, collected }) => by && !collected);
  const made = new Map(
    own.filter(isOwnCreation).flatMap(({ id, after }) => (after ? [[nameOf(id, after), after] as const] : [])),
  );
  const marks = new Set(own.flatMap(({ id, before, after }) => updateMarks(id, before, after)));
  const managers = new Set(reconciles.flatMap(({ requests }) => requests.flatMap(({ manager }) => manager ?? [])));
  const keys = new Set(reconciles.map(({ key }) => key.id));
  const events = schedule.steps
    .map(({ event }) => event)
    .filter(({ action, actor }) => action !== 'exists' && !isControlPlane(actor));
  const firsts = new Set(uniqueBy(events, ({ ref }) => refId(ref)));

  const isRival = (event: HistoryEvent): boolean => {
    const { ref, action, before, after, manager, actor } = event;
    if (!after) return false;
    if (managers.has(manager ?? actor ?? '')) return true;
    const child = made.get(nameOf(refId(ref), after));
    // Whoever edits a child, reports its status or makes it anew is not the one who first made it.
    if (child) return action === 'create' && firsts.has(event) && isCreationOf(after, child);
    return updateMarks(refId(ref), before, after).some((mark) => marks.has(mark));
  };
  // Whoever asks the reconciler for things is one of its users.
  const users = new Set(
    events
      .filter(({ ref, action }) => action === 'create' && keys.has(refId(ref)) && !made.has(refId(ref)))
      .map(({ actor }) => actor),
  );
  const rivals = events.filter((event) => !users.has(event.actor) && isRival(event));
  return [...new Set(rivals.flatMap(({ actor }) => actor ?? []))].sort();
}

function nameOf(id: string, object: KubeObject): string {
  const { generateName, namespace } = object.metadata;
  return generateName ? `${groupKind(object)}/${namespace}/${generateName}` : id;
}

/** A log that lacks a child's creation shows the first edit of it as one. That is not made just as the reconciler makes it. */
function isCreationOf(recorded: KubeObject, made: KubeObject): boolean {
  const { uid, generation, resourceVersion } = recorded.metadata;
  if (uid && resourceVersion && (generation ?? 1) === 1) return true;
  return diff(asWritten(recorded), asWritten(made)).every(
    ({ path, before }) => before === undefined || /uid$|clusterIP/.test(path),
  );
}

function updateMarks(id: string, before: KubeObject | undefined, after: KubeObject | undefined): string[] {
  if (!before || !after) return [];
  const added = (after.metadata.finalizers ?? []).filter((name) => !before.metadata.finalizers?.includes(name));
  return [
    ...added.map((name) => `finalizer ${name}`),
    ...(equal(before['status'], after['status']) ? [] : [`status ${id}`]),
  ];
}
