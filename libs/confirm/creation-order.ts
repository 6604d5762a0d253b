import type { KubeObject } from '#kube';

const FIRST_KINDS = ['CustomResourceDefinition', 'Namespace'];

/** CRDs and Namespaces first, and each owner before what it owns. */
export function inCreationOrder(objects: readonly KubeObject[]): KubeObject[] {
  const byUid = new Map(objects.map((object) => [object.metadata.uid, object]));
  const seen = new Set<KubeObject>();
  const ordered: KubeObject[] = [];
  const add = (object: KubeObject | undefined): void => {
    if (!object || seen.has(object)) return;
    seen.add(object);
    for (const { uid } of object.metadata.ownerReferences ?? []) add(byUid.get(uid));
    ordered.push(object);
  };
  for (const kind of FIRST_KINDS) objects.filter((object) => object.kind === kind).forEach(add);
  objects.forEach(add);
  return ordered;
}
