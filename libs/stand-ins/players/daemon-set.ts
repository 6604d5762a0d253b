import type { Struct } from '#cluster';
import { equal, type KubeObject } from '#kube';
import { POD } from '../kinds.js';
import { amountOf } from '../objects.js';
import type { Stage } from '../stage.js';
import { createStandInNode, fitsNode, recordedNodes, STAND_IN_NODE } from './nodes.js';
import {
  adoptOrphans,
  childrenOf,
  freePodNames,
  isActive,
  isAvailable,
  isReady,
  MAX_PODS,
  podFromTemplate,
  selectsOwnPods,
  type PodDraft,
} from './pods.js';
import { recordRevision, REVISION_LABEL, trimRevisions, type Revision } from './revisions.js';

const GENERATION_ANNOTATION = 'deprecated.daemonset.template.generation';
const GENERATION_LABEL = 'pod-template-generation';

const toleration = (name: string, effect: string): Struct => ({
  key: `node.kubernetes.io/${name}`,
  operator: 'Exists',
  effect,
});
const TOLERATIONS = [
  ...['not-ready', 'unreachable'].map((name) => toleration(name, 'NoExecute')),
  ...['disk-pressure', 'memory-pressure', 'pid-pressure', 'unschedulable'].map((name) =>
    toleration(name, 'NoSchedule'),
  ),
];

export function playDaemonSet(stage: Stage, set: KubeObject): void {
  if (!selectsOwnPods(set)) return;
  if (!stage.takeChildren(set)) {
    const pods = activePods(stage, set);
    return writeStatus(stage, set, pods, pods.length, undefined);
  }
  adoptOrphans(stage, set, POD, isActive);
  const revision = recordRevision(stage, set);
  const nodes = nodesFor(stage, set);
  place(stage, set, nodes, revision);
  if (set.spec.updateStrategy.type === 'RollingUpdate') replaceOldPods(stage, set, nodes.length, revision);
  const pods = activePods(stage, set);
  trimRevisions(stage, set, [revision.hash, ...pods.map((pod) => pod.metadata.labels?.[REVISION_LABEL])]);
  writeStatus(stage, set, pods, nodes.length, revision);
}

function activePods(stage: Stage, set: KubeObject): KubeObject[] {
  return childrenOf(stage, set, POD).filter(isActive);
}

function podSpecOf({ spec: { template } }: KubeObject): Struct {
  const own: Struct[] = template.spec.tolerations ?? [];
  const added = template.spec.hostNetwork
    ? [...TOLERATIONS, toleration('network-unavailable', 'NoSchedule')]
    : TOLERATIONS;
  const missing = added.filter((each) => !own.some((other) => equal(other, each)));
  return { ...template.spec, tolerations: [...own, ...missing] };
}

function nodesFor(stage: Stage, set: KubeObject): string[] {
  const nodes = recordedNodes(stage);
  if (nodes.length === 0) {
    createStandInNode(stage);
    return [STAND_IN_NODE];
  }
  const podSpec = podSpecOf(set);
  return nodes.filter((node) => fitsNode(podSpec, node)).map((node) => node.metadata.name);
}

/** Until a Pod is scheduled, its affinity names its Node. */
function nodeOf({ spec }: KubeObject): string | undefined {
  const terms = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  return terms?.[0]?.matchFields?.[0]?.values?.[0] ?? spec.nodeName;
}

function place(stage: Stage, set: KubeObject, nodes: string[], revision: Revision): void {
  const empty = new Set(nodes.slice(0, MAX_PODS));
  for (const pod of activePods(stage, set)) {
    const isFirstOnItsNode = empty.delete(nodeOf(pod) ?? '');
    if (!isFirstOnItsNode) stage.delete(pod);
  }
  for (const node of empty) {
    const [name = ''] = freePodNames(stage, set, 1, `${set.metadata.name}-`, `${node} ${revision.hash}`);
    stage.create(podOn(node, set, name, revision));
  }
}

function podOn(node: string, set: KubeObject, name: string, revision: Revision): PodDraft {
  const labels = {
    [REVISION_LABEL]: revision.hash,
    [GENERATION_LABEL]: set.metadata.annotations?.[GENERATION_ANNOTATION],
  };
  const spec = podSpecOf(set);
  const nodeSelectorTerms = [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [node] }] }];
  const nodeAffinity = {
    ...spec.affinity?.nodeAffinity,
    requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms },
  };
  return {
    ...podFromTemplate(set, set.spec.template, name, labels),
    spec: { ...spec, affinity: { ...spec.affinity, nodeAffinity } },
  };
}

/** A recorded Pod has Kubernetes' hash rather than ours, and is known by its generation. */
function isUpdated(pod: KubeObject, set: KubeObject, revision: Revision | undefined): boolean {
  const { labels = {} } = pod.metadata;
  const generation = set.metadata.annotations?.[GENERATION_ANNOTATION];
  return labels[GENERATION_LABEL] === generation || labels[REVISION_LABEL] === revision?.hash;
}

function replaceOldPods(stage: Stage, set: KubeObject, wanted: number, revision: Revision): void {
  const pods = activePods(stage, set);
  const available = pods.filter((pod) => isAvailable(stage, pod, set));
  const mayBeUnavailable = Math.max(
    amountOf(set.spec.updateStrategy.rollingUpdate.maxUnavailable, wanted, Math.ceil),
    1,
  );
  let spare = available.length - (wanted - mayBeUnavailable);
  for (const pod of pods.filter((each) => !isUpdated(each, set, revision))) {
    if (available.includes(pod)) {
      if (spare <= 0) continue;
      spare--;
    }
    stage.delete(pod);
  }
}

function writeStatus(
  stage: Stage,
  set: KubeObject,
  pods: KubeObject[],
  wanted: number,
  revision: Revision | undefined,
): void {
  const numberAvailable = pods.filter((pod) => isAvailable(stage, pod, set)).length;
  stage.setStatus(set, {
    observedGeneration: set.metadata.generation,
    desiredNumberScheduled: wanted,
    currentNumberScheduled: pods.length,
    updatedNumberScheduled: pods.filter((pod) => isUpdated(pod, set, revision)).length,
    numberMisscheduled: 0,
    numberReady: pods.filter(isReady).length,
    numberAvailable,
    numberUnavailable: wanted - numberAvailable,
  });
}
