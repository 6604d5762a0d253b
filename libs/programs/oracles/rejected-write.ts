import { formatRef, groupKind, idOf, isMap, type KubeObject, type ObjectRef } from '#kube';
import { enumerate, isRejected, refusedField } from '#oracles';
import type { Attempt } from '#runtime';
import type { Refusal } from '../traffic.js';
import type { Trial } from '../trial.js';
import type { Subjects } from './subjects.js';
import { distinctRefs, groupBy, type Symptom } from './suspect.js';

/** These say that the object was replaced in the meantime, which is a race. */
const RACED_FIELDS = new Set(['metadata.uid', 'metadata.resourceVersion']);

function draftOf({ call }: Refusal): KubeObject | undefined {
  if (!isMap(call.body) || !isMap(call.body.metadata)) return undefined;
  return { ...call.body, ...call.type, metadata: { ...(call.body as KubeObject).metadata, namespace: call.namespace } };
}

function targetOf(refusal: Refusal): ObjectRef {
  const { type, namespace, name } = refusal.call;
  const metadata = draftOf(refusal)?.metadata;
  return {
    apiVersion: type.apiVersion,
    kind: type.kind,
    ...(namespace && { namespace }),
    name: name ?? metadata?.name ?? metadata?.generateName ?? '',
  };
}

export function rejectedWrites({ traffic }: Trial, subjects: Subjects): Symptom[] {
  // Trying an update and, when the field proves immutable, replacing the object is a sound way to work.
  const isHandled = (refusal: Refusal): boolean => {
    const id = idOf(refusal.call.type, targetOf(refusal));
    const isLater = (write: { landed: number }, index: number): boolean =>
      index >= refusal.writesBefore && write.landed === refusal.landed;
    return traffic.writes.some(
      (write, index) =>
        isLater(write, index) && write.change.id === id && write.subresource === refusal.call.subresource,
    );
  };
  const refusals = traffic.refusals.filter(
    (refusal) =>
      isRejected({ error: refusal.error } as Attempt) &&
      !RACED_FIELDS.has(refusedField(refusal.error)) &&
      !isHandled(refusal),
  );
  return groupBy(refusals, ({ call, error }) => `${call.kind} ${refusedField(error)}`).map((group) => {
    const { call, error, landed } = group[0]!;
    const target = targetOf(group[0]!);
    const keys = distinctRefs(group.map((refusal) => subjects.of(targetOf(refusal), draftOf(refusal))));
    const refused = error.details?.causes?.find(({ field }) => field);
    return {
      landed,
      account: {
        kind: 'rejected-write',
        cause: refusedField(error),
        severity: 'error',
        summary: `Reconciling ${enumerate(keys.map(formatRef))}, the ${call.verb} of ${formatRef(target)} is refused: ${error.message}.`,
        subjects: keys,
        subjectKind: groupKind(keys[0]!),
        triggerKind: call.kind,
        changes: refused
          ? [{ object: target, path: refused.field!, expected: 'a valid value', actual: refused.message }]
          : [],
      },
    };
  });
}
