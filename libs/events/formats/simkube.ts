import { canonicalTime } from '../time.js';
import { listOf, mapOf, type Format } from './format.js';
import { keepObject } from './objects.js';

/** One step of a SimKube trace, whose objects are stripped down to manifests. */
export const readSimKubeStep: Format = (step, sink) => {
  if (!Array.isArray(step.applied_objs) && !Array.isArray(step.deleted_objs)) return false;
  const known = { source: 'manifests', time: canonicalTime(step.ts) } as const;
  sink.recognise('manifests', known.time);
  for (const object of listOf(step.applied_objs)) keepObject(mapOf(object), { ...known, operation: 'update' }, sink);
  for (const object of listOf(step.deleted_objs)) keepObject(mapOf(object), { ...known, operation: 'delete' }, sink);
  return true;
};
