import { equal, type KubeObject } from '#kube';

/** Whether two versions differ only in what the server keeps for itself. */
export function sameContent(a: KubeObject | undefined, b: KubeObject | undefined): boolean {
  if (a === b) return true;
  if (!a || !b) return false;
  for (const field in a) if (field !== 'metadata' && !equal(a[field], b[field])) return false;
  for (const field in b) if (a[field] === undefined && b[field] !== undefined) return false;
  return (
    equal(a.metadata.labels, b.metadata.labels) &&
    equal(a.metadata.annotations, b.metadata.annotations) &&
    equal(a.metadata.finalizers, b.metadata.finalizers) &&
    equal(a.metadata.ownerReferences, b.metadata.ownerReferences) &&
    !a.metadata.deletionTimestamp === !b.metadata.deletionTimestamp
  );
}
