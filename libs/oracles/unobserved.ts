// `kubectl wait` and deployment tools take a status for out of date while its observedGeneration is behind.
import { refOf } from '#kube';
import { finalStateOf } from './final-state/final-state.js';
import { fromScratch } from './final-state/from-scratch.js';
import { shapeOf, triggerOf, type Finding } from './finding.js';
import { historicalFields } from './history-dependent.js';
import { isStatusBehind, observedGenerationOf } from './intended/conventions.js';
import type { Oracle, Trial } from './oracle.js';

export const unobserved: Oracle = {
  kind: 'history-dependent',
  check: (trial) => (trial.choices.length > 0 ? [] : findUnobserved(trial)),
};

async function findUnobserved(baseline: Trial): Promise<Finding[]> {
  const final = await finalStateOf(baseline);
  const behind = [...final.seen.latest.keys()].flatMap((key) => {
    const object = final.objectOf(key);
    const isSettled = final.unsettled?.has(key.id) === false && !object?.metadata.deletionTimestamp;
    return object && isSettled && isStatusBehind(object) ? { key, object } : [];
  });
  // Where more differs, the work is not done, and the status is right to say so.
  if (behind.length === 0 || (await baseline.once(historicalFields)).length > 0) return [];
  const scratch = await baseline.once(fromScratch);
  return behind.flatMap(({ key, object }): Finding[] => {
    const edit = final
      .writesTo(key.id)
      .findLast(({ before }) => before?.metadata.generation !== object.metadata.generation);
    const fresh = scratch.objectOf(key);
    const isItsOwn = scratch
      .writesTo(key.id)
      .some(({ by, before, after }) => by && !observedGenerationOf(before) && observedGenerationOf(after));
    if (!edit || edit.by || !isItsOwn || !fresh || isStatusBehind(fresh)) return [];
    const { path, value } = observedGenerationOf(object)!;
    const { generation } = object.metadata;
    return [
      {
        kind: 'history-dependent',
        cause: 'generation',
        severity: 'error',
        subject: key.ref,
        trigger: triggerOf(edit.event),
        changes: [{ object: refOf(object), path, expected: generation, actual: value }],
        marks: [shapeOf(object.kind, path)],
        fromMs: edit.atMs,
        summarize: (subjects) =>
          `The last edit of ${subjects} has been carried out, but ${path} never catches up with it.`,
      },
    ];
  });
}
