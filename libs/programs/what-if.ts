import type { HistoryEvent } from '#events';
import { groupKind, objectId, refId, refOf, type KubeObject } from '#kube';
import { asWritten, completed, WHAT_IF_FILE, withoutClusterIp } from '#replay';
import { Subjects } from './oracles/subjects.js';
import { groupBy } from './oracles/suspect.js';
import type { Survey } from './survey.js';

const UNTOUCHED_KINDS = new Set(['Namespace', 'CustomResourceDefinition', 'Node']);
const MAX_ENDINGS = 10;
const MAX_OBJECTS_IN_ENDING = 10;

/** Endings that the log lacks, one for each kind: its children are deleted, or its inputs deleted and made again. */
export function whatIfEndings({ calm, events }: Survey): HistoryEvent[][] {
  const subjects = new Subjects(calm);
  const made = new Set(calm.traffic.writes.filter(({ change }) => !change.before).map(({ change }) => change.id));
  const isChild = (object: KubeObject): boolean =>
    made.has(objectId(object)) || refId(subjects.of(refOf(object))) !== objectId(object);
  const installed = new Set(calm.start.all().map(objectId));
  for (const { ref } of events) installed.delete(refId(ref));
  const objects = calm.final.state
    .all()
    .filter((object) => calm.traffic.touched.has(groupKind(object)) && !UNTOUCHED_KINDS.has(object.kind))
    .filter((object) => !object.metadata.deletionTimestamp && !installed.has(objectId(object)));

  let sequence = events.reduce((last, event) => Math.max(last, event.sequence), 0);
  const place = (): Omit<HistoryEvent, 'action' | 'ref'> => ({
    sequence: ++sequence,
    file: WHAT_IF_FILE,
    line: 0,
    actor: 'what-if',
  });
  const endingFor = (object: KubeObject): HistoryEvent[] => {
    const ref = refOf(object);
    const deletion: HistoryEvent = { ...place(), action: 'delete', ref };
    if (isChild(object)) return [deletion];
    const after = withoutClusterIp(asWritten(object));
    const isTended = calm.traffic.writtenIds().has(objectId(object)) || after.metadata.finalizers !== undefined;
    const fresh = {
      ...after,
      metadata: { ...after.metadata, finalizers: undefined },
      status: isTended ? undefined : after.status,
    };
    return [deletion, completed({ ...place(), action: 'create', ref, after: fresh })];
  };
  return groupBy(objects, (object) => `${groupKind(object)} ${isChild(object)}`)
    .slice(0, MAX_ENDINGS)
    .map((group) => group.slice(0, MAX_OBJECTS_IN_ENDING).flatMap(endingFor));
}
