import { refOf, type KubeObject, type ObjectRef } from '#kube';
import { isOwnCreation, uniqueBy, type Observation } from '#trial';

const IS_READY: Partial<Record<string, (object: KubeObject) => unknown>> = {
  'Deployment.apps': ({ spec, status }) => spec?.replicas === 0 || status?.readyReplicas,
  'StatefulSet.apps': ({ spec, status }) => spec?.replicas === 0 || status?.readyReplicas,
  'DaemonSet.apps': ({ status }) => status?.numberReady,
  'Job.batch': ({ status }) => status?.succeeded || status?.failed,
  PersistentVolumeClaim: ({ status }) => status?.phase === 'Bound',
  Pod: ({ status }) => status?.phase && status.phase !== 'Pending',
};

/** The reconciler's workloads that nothing ever made ready. Whatever it would have done next was not tried. */
export function waitingWorkloads({ writes, final }: Observation): ObjectRef[] {
  const wasReady = new Set(writes.filter(({ kind, after }) => after && IS_READY[kind]?.(after)).map(({ id }) => id));
  const waiting = writes.filter((write) => isOwnCreation(write) && write.kind in IS_READY && !wasReady.has(write.id));
  return uniqueBy(waiting, ({ id }) => id).flatMap(({ after }) =>
    after && final.get(after, after.metadata) ? refOf(after) : [],
  );
}
