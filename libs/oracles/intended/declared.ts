// `expect`: what the user says is meant.
import { groupKind, isWithin, refId, type KubeObject, type ObjectRef } from '#kube';
import { objectOf } from '#trial';
import type { Finding } from '../finding.js';
import type { Declaration, Trial } from '../oracle.js';
import { CAUSES, certainly, type Excuse } from './excuse.js';

export const declared: Excuse = ({ ref, path }, { kind, actual, expected }) => {
  const cause = CAUSES[kind];
  const entry = covering(
    actual.trial,
    { kind, cause },
    ref,
    path,
    () => lastVersion(actual.repaired, ref) ?? lastVersion(expected.repaired, ref),
  );
  return entry && { ...certainly(entry.reason), path: entry.path };
};

/** The findings, less the fields and the subjects that an entry covers. Those are counted as accepted. */
export function withoutDeclared(trial: Trial, findings: Finding[]): Finding[] {
  if (trial.declarations.length === 0) return findings;
  return findings.flatMap((finding) => {
    const isLeft = (ref: ObjectRef | undefined, path: string): boolean => {
      const entry = covering(trial, finding, ref, path, () => ref && lastVersion(trial, ref));
      if (entry) trial.notes.accept(finding.kind, ref, path, entry.reason, entry.path);
      return !entry;
    };
    if (finding.changes.length === 0) return isLeft(finding.subject, '') ? finding : [];
    const changes = finding.changes.filter(({ object, path }) => isLeft(object, path));
    return changes.length > 0 ? { ...finding, changes } : [];
  });
}

function covering(
  { declarations, notes }: Trial,
  { kind, cause }: Pick<Finding, 'kind' | 'cause'>,
  ref: ObjectRef | undefined,
  path: string,
  object: () => KubeObject | undefined,
): Declaration | undefined {
  const entries = declarations.filter(
    (entry) =>
      entry.kind === kind &&
      (entry.cause ?? cause) === cause &&
      (!entry.for || (ref !== undefined && groupKind(entry.for) === groupKind(ref))) &&
      isWithin(path, entry.path ?? '') &&
      (entry.holdsFor?.(object() ?? (ref && { ...ref, metadata: ref })) ?? true),
  );
  for (const entry of entries) notes.matched.add(declarations.indexOf(entry));
  return entries[0];
}

function lastVersion({ seen }: Trial, ref: ObjectRef): KubeObject | undefined {
  const id = refId(ref);
  const write = seen.writes.findLast((one) => one.id === id);
  return write ? objectOf(write) : seen.final.get(ref, ref);
}
