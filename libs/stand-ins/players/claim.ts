import { objectId, quantityNanos, type KubeObject } from '#kube';
import { uuidOf } from '../names.js';
import type { Stage } from '../stage.js';

/** Whether a bound claim asks for more than it has. */
export function isShortOfStorage({ spec, status }: KubeObject): boolean {
  const wanted = quantityNanos(spec.resources.requests?.storage ?? '0');
  const held = status.capacity?.storage === undefined ? undefined : quantityNanos(status.capacity.storage);
  return wanted !== undefined && held !== undefined && wanted > held;
}

export function playClaim(stage: Stage, claim: KubeObject): void {
  if (stage.isStatusLeftToOthers(claim)) return;
  const { spec, status } = claim;
  const capacity = { storage: spec.resources.requests?.storage };
  if (status.phase === 'Pending') {
    const volumeName = spec.volumeName ?? `pvc-${uuidOf(objectId(claim))}`;
    const annotations = { ...claim.metadata.annotations, 'pv.kubernetes.io/bind-completed': 'yes' };
    const bound = stage.update(claim, { metadata: { ...claim.metadata, annotations }, spec: { ...spec, volumeName } });
    stage.setStatus(bound, { phase: 'Bound', accessModes: spec.accessModes, capacity });
  } else if (status.phase === 'Bound' && isShortOfStorage(claim)) stage.setStatus(claim, { ...status, capacity });
}
