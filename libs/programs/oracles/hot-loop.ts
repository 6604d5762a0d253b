import { formatRef, refOf } from '#kube';
import { findLoop } from '../loops.js';
import { changedObject, fieldsChanged } from '../traffic.js';
import type { Trial } from '../trial.js';
import type { Subjects } from './subjects.js';
import type { Symptom } from './suspect.js';

export function hotLoops({ ending, traffic, final }: Trial, subjects: Subjects): Symptom[] {
  const change =
    ending === 'looping' ? findLoop(traffic.writes.filter(({ landed }) => landed === final.landed)) : undefined;
  if (!change) return [];
  const { before, after, kind } = change;
  const object = refOf(changedObject(change));
  const subject = subjects.of(object);
  const fields =
    before && after
      ? fieldsChanged(before, after)
      : [{ path: '', before: before && 'present', after: after && 'present' }];
  return [
    {
      landed: final.landed,
      account: {
        kind: 'hot-loop',
        cause: 'self-triggering',
        severity: 'error',
        summary: `Reconciling ${formatRef(subject)} never ends: the program keeps writing ${formatRef(object)} with no new input, and never comes to rest.`,
        subjects: [subject],
        subjectKind: kind,
        changes: fields.map((field) => ({
          object,
          path: field.path,
          expected: field.before ?? null,
          actual: field.after ?? null,
        })),
      },
    },
  ];
}
