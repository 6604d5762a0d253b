import { matchesLabels, type KubeObject } from '#kube';
import { POD } from '../kinds.js';
import type { Stage } from '../stage.js';
import {
  adoptOrphans,
  childrenOf,
  freePodNames,
  isActive,
  isAvailable,
  isReady,
  MAX_PODS,
  podFromTemplate,
  podNames,
  selectsOwnPods,
} from './pods.js';

export function playReplicaSet(stage: Stage, set: KubeObject): void {
  if (!selectsOwnPods(set)) return;
  if (stage.takeChildren(set)) {
    adoptOrphans(stage, set, POD, isActive);
    scale(stage, set);
  }
  const pods = activePods(stage, set);
  const { labels } = set.spec.template.metadata;
  stage.setStatus(set, {
    observedGeneration: set.metadata.generation,
    replicas: pods.length,
    fullyLabeledReplicas: pods.filter((pod) => matchesLabels(labels, pod.metadata.labels)).length,
    readyReplicas: pods.filter(isReady).length,
    availableReplicas: pods.filter((pod) => isAvailable(stage, pod, set)).length,
  });
}

function activePods(stage: Stage, set: KubeObject): KubeObject[] {
  return childrenOf(stage, set, POD).filter(isActive);
}

function scale(stage: Stage, set: KubeObject): void {
  const pods = activePods(stage, set);
  const prefix = `${set.metadata.name}-`;
  const missing = Math.min(set.spec.replicas, MAX_PODS) - pods.length;
  for (const name of freePodNames(stage, set, missing, prefix)) {
    stage.create(podFromTemplate(set, set.spec.template, name));
  }
  if (pods.length <= set.spec.replicas) return;

  // The last names go first, so that the Pods which stay are those that a new ReplicaSet of this size would have.
  const names = podNames(stage, set, prefix);
  const places = new Map(pods.map((_, place) => [names.next().value, place]));
  const placeOf = (pod: KubeObject): number => places.get(pod.metadata.name) ?? pods.length;
  const bestFirst = pods.toSorted((a, b) => Number(isReady(b)) - Number(isReady(a)) || placeOf(a) - placeOf(b));
  for (const pod of bestFirst.slice(Math.max(set.spec.replicas, 0))) stage.delete(pod);
}
