import type { Struct } from '#cluster';
import { objectId, refId, type KubeObject } from '#kube';
import { POD, REPLICA_SET } from '../kinds.js';
import { conditionOf, sum, withCondition } from '../objects.js';
import { ancestorsOf } from '../recorded-writes.js';
import type { Stage } from '../stage.js';
import {
  createReplicaSet,
  leewayOf,
  refreshReplicaSet,
  replicaSetsOf,
  resizeReplicaSet,
  REVISION,
  revisionOf,
  type ReplicaSets,
} from './deployment-sets.js';
import { adoptOrphans, isActive, isAvailable, isReady, selectedBy, selectsOwnPods } from './pods.js';

export function playDeployment(stage: Stage, deployment: KubeObject): void {
  if (!selectsOwnPods(deployment)) return;
  const makesChildren = stage.takeChildren(deployment);
  if (makesChildren) {
    adoptOrphans(stage, deployment, REPLICA_SET);
    roll(stage, deployment);
  }
  if (!stage.isStatusLeftToOthers(deployment)) writeStatus(stage, deployment, makesChildren);
}

/** The Deployment's Pods whose ReplicaSet the log does not show. */
function strayPods(stage: Stage, deployment: KubeObject): KubeObject[] {
  return selectedBy(stage, deployment, POD).filter((pod) => {
    const [set, owner] = ancestorsOf(pod);
    return set && owner && refId(owner) === objectId(deployment) && !stage.cluster.get(set, set) && isActive(pod);
  });
}

const wantedBy = (set: KubeObject): number => set.spec.replicas;
/** A set that was just scaled down still counts the Pods that are about to go. */
const availableIn = (set: KubeObject): number => Math.min(set.status.availableReplicas ?? 0, set.spec.replicas);

/** Takes one step. Each change of a ReplicaSet or a Pod brings the next. */
function roll(stage: Stage, deployment: KubeObject): void {
  const { spec } = deployment;
  const { current: found, old } = replicaSetsOf(stage, deployment);
  const current = found && refreshReplicaSet(stage, deployment, found, old);
  if (spec.paused) return scalePaused(stage, deployment, { current, old });

  const strays = strayPods(stage, deployment);
  const isRolling = spec.strategy.type === 'RollingUpdate';
  const oldWanted = sum(old, wantedBy) + strays.length;
  const oldLeft = oldWanted + sum(old, (set) => set.status.replicas);
  if (isRolling || oldLeft === 0) {
    const room = spec.replicas + leewayOf(deployment).surge - oldWanted;
    const replicas = Math.min(spec.replicas, Math.max(room, current?.spec.replicas ?? 0));
    if (current) resizeReplicaSet(stage, deployment, current, replicas);
    else createReplicaSet(stage, deployment, old, replicas);
  }

  const mustStay = isRolling ? spec.replicas - leewayOf(deployment).unavailable : 0;
  retire(stage, deployment, old, strays, mustStay - (current ? availableIn(current) : 0));
  if (oldLeft > 0) return;
  const beyondHistory = Math.max(old.length - spec.revisionHistoryLimit, 0);
  for (const set of old.slice(0, beyondHistory)) stage.delete(set);
}

/** Removes all old Pods but `mustStay` of the available ones, and those of the newest revisions stay. */
function retire(stage: Stage, deployment: KubeObject, old: KubeObject[], strays: KubeObject[], mustStay: number): void {
  let needed = Math.max(mustStay, 0);
  for (const set of old.toReversed()) {
    const kept = Math.min(needed, availableIn(set));
    resizeReplicaSet(stage, deployment, set, kept);
    needed -= kept;
  }
  const keptStrays = strays.filter(isReady).slice(0, needed);
  for (const pod of strays) if (!keptStrays.includes(pod)) stage.delete(pod);
}

/** A paused Deployment starts no rollout, but one that is not in the middle of one still scales. */
function scalePaused(stage: Stage, deployment: KubeObject, { current, old }: ReplicaSets): void {
  const sets = current ? [...old, current] : old;
  const inUse = sets.filter((set) => set.spec.replicas > 0);
  const set = inUse[0] ?? sets.at(-1);
  if (set && inUse.length <= 1) resizeReplicaSet(stage, deployment, set, deployment.spec.replicas);
}

function writeStatus(stage: Stage, deployment: KubeObject, makesChildren: boolean): void {
  const { metadata, spec } = deployment;
  const { current, old } = replicaSetsOf(stage, deployment);
  const sets = current ? [...old, current] : old;
  const strays = strayPods(stage, deployment);
  const availableStrays = strays.filter((pod) => isAvailable(stage, pod, deployment));
  const availableReplicas = sum(sets, (set) => set.status.availableReplicas) + availableStrays.length;
  const counts = {
    replicas: sum(sets, (set) => set.status.replicas) + strays.length,
    // While the log makes the Pods, nothing tells which template they have.
    updatedReplicas: (current?.status.replicas ?? 0) + (makesChildren ? 0 : strays.length),
    readyReplicas: sum(sets, (set) => set.status.readyReplicas) + strays.filter(isReady).length,
    availableReplicas,
    unavailableReplicas: Math.max(sum(sets, wantedBy) + strays.length - availableReplicas, 0),
  };
  const isComplete = [counts.replicas, counts.updatedReplicas, availableReplicas].every((n) => n === spec.replicas);

  let { conditions } = deployment.status;
  for (const condition of [availability(deployment, availableReplicas), progress(deployment, current, isComplete)]) {
    const was = conditionOf(deployment, condition.type);
    const isSame = was && was.reason === condition.reason && was.message === condition.message;
    const lastUpdateTime = isSame ? was.lastUpdateTime : stage.timestamp;
    conditions = withCondition(conditions, { ...condition, lastUpdateTime }, stage.timestamp);
  }
  // As in Kubernetes, the revision goes with the status, and so starts no new generation.
  const annotations = { ...metadata.annotations, ...(current && { [REVISION]: String(revisionOf(current)) }) };
  const status = { observedGeneration: metadata.generation, ...counts, conditions };
  stage.setStatus({ ...deployment, metadata: { ...metadata, annotations } }, status);
}

function availability(deployment: KubeObject, availableReplicas: number): Struct {
  const type = 'Available';
  return availableReplicas >= deployment.spec.replicas - leewayOf(deployment).unavailable
    ? { type, status: 'True', reason: 'MinimumReplicasAvailable', message: 'Deployment has minimum availability.' }
    : {
        type,
        status: 'False',
        reason: 'MinimumReplicasUnavailable',
        message: 'Deployment does not have minimum availability.',
      };
}

function progress(deployment: KubeObject, current: KubeObject | undefined, isComplete: boolean): Struct {
  const type = 'Progressing';
  if (deployment.spec.paused)
    return { type, status: 'Unknown', reason: 'DeploymentPaused', message: 'Deployment is paused' };
  const subject = current ? `ReplicaSet "${current.metadata.name}"` : `Deployment "${deployment.metadata.name}"`;
  const message = `${subject} has successfully progressed.`;
  // A rollout that has finished stays finished through scaling and lost Pods.
  return isComplete || conditionOf(deployment, type)?.message === message
    ? { type, status: 'True', reason: 'NewReplicaSetAvailable', message }
    : { type, status: 'True', reason: 'ReplicaSetUpdated', message: `${subject} is progressing.` };
}
