import { ApiError, builtinKind, refId, type KubeObject, type ObjectRef } from '#kube';
import { asWritten } from '#trial';
import type { Lab } from './lab.js';

export interface Forbidden {
  ref: ObjectRef;
  message: string;
}

/** The logged custom objects that their CRD would refuse. A real server would never have shown them to the reconciler. */
export function forbiddenObjects(lab: Lab): Forbidden[] {
  if (lab.given.events.every(({ ref }) => builtinKind(ref))) return [];
  const { after, final } = lab.inputs();
  const found = new Map<string, Forbidden>();
  const empty = final.fork();
  const check = (ref: ObjectRef, object: KubeObject | undefined): void => {
    if (!object || builtinKind(ref) || final.isSchemaless(ref) || found.has(refId(ref))) return;
    empty.restore(ref, ref, undefined);
    try {
      empty.create(asWritten(object), { dryRun: true });
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.reason === 'Invalid') found.set(refId(ref), { ref, message: error.message });
    }
  };
  for (const { ref } of lab.schedule.initial) check(ref, lab.initial.get(ref, ref));
  for (const [{ ref }, object] of after) check(ref, object);
  return [...found.values()];
}
