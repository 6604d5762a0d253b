import { formatRef, groupKind, refOf, type KubeObject } from '#kube';
import type { Call } from '#runtime';
import { triggerOf, type Finding } from './finding.js';
import type { Scene } from './oracle.js';

/** The server accepts an owner in another namespace. A real garbage collector then finds no such owner, and deletes the child. */
export function foreignOwners(call: Call, { world }: Scene): Finding[] {
  const findings: Finding[] = [];
  for (const { before, after: child } of call.entries) {
    if (before || !call.item || !child?.metadata.ownerReferences) continue;
    const { namespace, ownerReferences } = child.metadata;
    const { ref } = call.item;
    // With no CRD, an object in `default` may stand for a cluster-scoped one.
    if (!namespace || !ref.namespace || namespace === ref.namespace) continue;
    if (ref.namespace === 'default' && !world.cluster.kindOf(ref)) continue;
    const parent = world.cluster.get(ref, ref);
    if (ownerReferences.some(({ uid }) => uid === parent?.metadata.uid)) findings.push(findingOf(call, child));
  }
  return findings;
}

function findingOf(call: Call, child: KubeObject): Finding {
  const object = refOf(child);
  const actual = 'names an owner in another namespace';
  return {
    kind: 'rejected-write',
    cause: 'metadata.ownerReferences',
    severity: 'warning',
    subject: call.item!.ref,
    triggerKind: groupKind(child),
    trigger: triggerOf(call.origin),
    changes: [{ object, path: 'metadata.ownerReferences', expected: 'a valid value', actual }],
    fromMs: call.startedMs,
    summarize: (subjects) =>
      `Reconciling ${subjects} makes ${formatRef(object)}, which ${actual}: a real garbage collector would delete it.`,
  };
}
