import { groupKind } from '#kube';
import type { Blamed, Comparing } from './excuse.js';

/** What Kubernetes' own workloads keep of their past: objects of these kinds stay as they were made, or stay behind. */
const KEPT_BY_WORKLOAD: Partial<Record<string, string[]>> = {
  'Deployment.apps': ['ReplicaSet.apps', 'Pod'],
  'ReplicaSet.apps': ['Pod'],
  'StatefulSet.apps': ['Pod', 'PersistentVolumeClaim'],
  'DaemonSet.apps': ['Pod'],
  'CronJob.batch': ['Job.batch', 'Pod'],
  'Job.batch': ['Pod'],
};

/** Whether the API itself says that this may differ. */
export function isConvention({ ref, key, path, stableId }: Blamed, { actual }: Comparing): boolean {
  if (groupKind(ref) === 'ControllerRevision.apps') return true;
  const kept = KEPT_BY_WORKLOAD[groupKind(key.ref)];
  if (!kept) return false;
  if (groupKind(ref) === groupKind(key.ref))
    return /^status\b|^metadata\.annotations\["deployment\.kubernetes\.io\//.test(path);
  // A Pod that the reconciler makes for a Deployment, such as a sidecar's helper, is its own to keep up.
  const object = actual.seen.final.get(ref, ref) ?? actual.writesTo(actual.state.realId(stableId)).at(-1)?.before;
  const isTemplated =
    !object ||
    ref.kind === 'PersistentVolumeClaim' ||
    object.metadata.ownerReferences?.some(({ controller }) => controller);
  return kept.includes(groupKind(ref)) && isTemplated === true;
}
