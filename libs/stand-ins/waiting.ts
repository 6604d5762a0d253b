import type { Cluster } from '#cluster';
import { controllerOf, refOf, type KubeObject, type ObjectRef, type ObjectType } from '#kube';
import { CLAIM, DAEMON_SET, DEPLOYMENT, isOfType, isWorkload, JOB, POD, REPLICA_SET, STATEFUL_SET } from './kinds.js';
import { isJobFinished, isTerminating, isTrue } from './objects.js';
import { isShortOfStorage } from './players/claim.js';
import { isFinished } from './players/pods.js';
import { isAnswered } from './recorded-writes.js';

function hasReadyReplicas(workload: KubeObject): boolean {
  const { spec, status } = workload;
  return spec.replicas === 0 || (isAnswered(workload) && status.readyReplicas >= spec.replicas);
}

const READINESS: [ObjectType, (object: KubeObject) => boolean][] = [
  [DAEMON_SET, (set) => isAnswered(set) && set.status.numberReady >= set.status.desiredNumberScheduled],
  [DEPLOYMENT, hasReadyReplicas],
  [JOB, (job) => job.spec.suspend || isJobFinished(job)],
  [CLAIM, (claim) => claim.status.phase === 'Bound' && !isShortOfStorage(claim)],
  [POD, (pod) => isTrue(pod, 'Ready') || isFinished(pod)],
  [REPLICA_SET, hasReadyReplicas],
  [STATEFUL_SET, hasReadyReplicas],
];

function isPartOfWorkload(object: KubeObject): boolean {
  const owner = controllerOf(object);
  return !isOfType(object, CLAIM) && owner !== undefined && isWorkload(owner);
}

/**
 * The workloads and bare Pods that are not ready, the Jobs that have neither finished nor been suspended, and the claims
 * that are not bound at the size that they ask for. A workload stands for its ReplicaSets and Pods.
 */
export function waitingWorkloads(cluster: Cluster): ObjectRef[] {
  return READINESS.flatMap(([type, isReady]) =>
    cluster
      .list(type)
      .filter((object) => isOfType(object, type) && !isTerminating(object) && !isPartOfWorkload(object))
      .filter((object) => !isReady(object))
      .map(refOf),
  );
}
