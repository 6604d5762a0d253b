import type { Struct } from '#cluster';
import { matchesLabels, type KubeObject } from '#kube';
import { NODE } from '../kinds.js';
import { isTerminating } from '../objects.js';
import { KUBELET, type Stage } from '../stage.js';

/** Takes any Pod that no Node of the log's will. It is made when it is first needed. */
export const STAND_IN_NODE = 'stand-in';
const STAND_IN_ADDRESS = '10.0.0.1';

export function recordedNodes(stage: Stage): KubeObject[] {
  return stage.cluster.list(NODE).filter((node) => node.metadata.name !== STAND_IN_NODE && !isTerminating(node));
}

export function createStandInNode(stage: Stage): void {
  const labels = {
    'kubernetes.io/hostname': STAND_IN_NODE,
    'kubernetes.io/os': 'linux',
    'kubernetes.io/arch': 'amd64',
  };
  const ready = { type: 'Ready', status: 'True', reason: 'KubeletReady', lastTransitionTime: stage.timestamp };
  const addresses = [
    { type: 'InternalIP', address: STAND_IN_ADDRESS },
    { type: 'Hostname', address: STAND_IN_NODE },
  ];
  stage.create(
    { ...NODE, metadata: { name: STAND_IN_NODE, labels }, status: { conditions: [ready], addresses } },
    KUBELET,
  );
}

export function addressOfNode(stage: Stage, name: string): string {
  const addresses: Struct[] = stage.cluster.get(NODE, { name })?.status.addresses ?? [];
  return addresses.find(({ type }) => type === 'InternalIP')?.address ?? STAND_IN_ADDRESS;
}

/** Goes by the node selector, the required node affinity and taints, and not by room. */
export function fitsNode(podSpec: Struct, node: KubeObject): boolean {
  const { name, labels } = node.metadata;
  const terms: Struct[] | undefined =
    podSpec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  const meetsTerm = ({ matchExpressions, matchFields }: Struct): boolean =>
    matchesLabels({ matchExpressions }, labels) &&
    matchesLabels({ matchExpressions: matchFields }, { 'metadata.name': name });
  const taints: Struct[] = node.spec.taints ?? [];
  return (
    matchesLabels(podSpec.nodeSelector ?? {}, labels) &&
    (terms?.some(meetsTerm) ?? true) &&
    taints.every((taint) => taint.effect === 'PreferNoSchedule' || isTolerated(taint, podSpec.tolerations ?? []))
  );
}

function isTolerated(taint: Struct, tolerations: Struct[]): boolean {
  return tolerations.some(
    ({ key = taint.key, effect = taint.effect, operator, value }) =>
      key === taint.key && effect === taint.effect && (operator === 'Exists' || value === taint.value),
  );
}
