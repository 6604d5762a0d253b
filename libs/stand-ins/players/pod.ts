// The scheduler and the kubelet.
import type { Struct } from '#cluster';
import { objectId, type KubeObject } from '#kube';
import { numberBelow, podAddress } from '../names.js';
import { conditionOf, isTrue, withCondition } from '../objects.js';
import { KUBELET, SCHEDULER, type Stage } from '../stage.js';
import { addressOfNode, createStandInNode, fitsNode, recordedNodes, STAND_IN_NODE } from './nodes.js';
import { REVISION_LABEL } from './revisions.js';

const STARTED_CONDITIONS = ['PodReadyToStartContainers', 'Initialized', 'Ready', 'ContainersReady', 'PodScheduled'];

export function playPod(stage: Stage, pod: KubeObject): void {
  if (stage.isStatusLeftToOthers(pod)) return;
  if (pod.status.phase === 'Running' && pod.spec.readinessGates) {
    stage.setStatus(pod, { ...pod.status, conditions: withReadiness(stage, pod, pod.status.conditions) }, KUBELET);
  } else if (isUntouched(pod)) start(stage, pod.spec.nodeName ? pod : schedule(stage, pod));
}

/** A Pod that the log leaves unschedulable, or unable to pull its image, stays so. */
function isUntouched(pod: KubeObject): boolean {
  const { phase = 'Pending' } = pod.status;
  const scheduled = conditionOf(pod, 'PodScheduled');
  const isNew = scheduled === undefined || scheduled.reason === 'SchedulingGated';
  return phase === 'Pending' && isNew && !pod.spec.schedulingGates;
}

function schedule(stage: Stage, pod: KubeObject): KubeObject {
  const nodes = recordedNodes(stage).filter((node) => fitsNode(pod.spec, node));
  const node = nodes[numberBelow(nodes.length, objectId(pod))];
  if (!node) createStandInNode(stage);
  return stage.update(pod, { spec: { ...pod.spec, nodeName: node?.metadata.name ?? STAND_IN_NODE } }, SCHEDULER);
}

function start(stage: Stage, pod: KubeObject): void {
  const { metadata, spec } = pod;
  const now = stage.timestamp;
  const hostIP = addressOfNode(stage, spec.nodeName);
  // A StatefulSet's Pod keeps its name through a rollout, but not its address.
  const podIP = spec.hostNetwork ? hostIP : podAddress([objectId(pod), metadata.labels?.[REVISION_LABEL]]);
  let { conditions } = pod.status;
  for (const type of STARTED_CONDITIONS) conditions = withCondition(conditions, { type, status: 'True' }, now);
  const isSidecar = (container: Struct): boolean => container.restartPolicy === 'Always';
  const status = {
    ...pod.status,
    phase: 'Running',
    conditions,
    hostIP,
    hostIPs: [{ ip: hostIP }],
    podIP,
    podIPs: [{ ip: podIP }],
    startTime: now,
    initContainerStatuses: spec.initContainers?.map((container: Struct) =>
      isSidecar(container) ? running(container, now) : { ...completed(running(container, now), now), ready: true },
    ),
    containerStatuses: spec.containers?.map((container: Struct) => running(container, now)),
  };
  stage.setStatus(pod, { ...status, conditions: withReadiness(stage, { ...pod, status }, conditions) }, KUBELET);
}

/** A readiness gate is a condition that somebody else sets. */
function withReadiness(stage: Stage, pod: KubeObject, conditions: Struct[] | undefined): Struct[] | undefined {
  if (!isTrue(pod, 'ContainersReady')) return conditions;
  const gates: Struct[] = pod.spec.readinessGates ?? [];
  const isReady = gates.every(({ conditionType }) => isTrue(pod, conditionType));
  if (isReady === isTrue(pod, 'Ready')) return conditions;
  const outcome = isReady ? { status: 'True' } : { status: 'False', reason: 'ReadinessGatesNotReady' };
  return withCondition(conditions, { type: 'Ready', ...outcome }, stage.timestamp);
}

function running({ name, image }: Struct, now: string): Struct {
  return {
    name,
    image,
    imageID: image,
    ready: true,
    started: true,
    restartCount: 0,
    state: { running: { startedAt: now } },
  };
}

function completed(status: Struct, now: string): Struct {
  if (!status.state.running) return status;
  const terminated = { exitCode: 0, reason: 'Completed', startedAt: status.state.running.startedAt, finishedAt: now };
  return { ...status, ready: false, started: false, state: { terminated } };
}

/** Every container exits with 0. */
export function finishPod(stage: Stage, pod: KubeObject): void {
  const now = stage.timestamp;
  let conditions = withCondition(pod.status.conditions, { type: 'PodReadyToStartContainers', status: 'False' }, now);
  for (const type of ['Ready', 'ContainersReady']) {
    conditions = withCondition(conditions, { type, status: 'False', reason: 'PodCompleted' }, now);
  }
  const complete = (statuses: Struct[] | undefined): Struct[] | undefined =>
    statuses?.map((each) => completed(each, now));
  const status = {
    ...pod.status,
    phase: 'Succeeded',
    conditions,
    initContainerStatuses: complete(pod.status.initContainerStatuses),
    containerStatuses: complete(pod.status.containerStatuses),
  };
  stage.setStatus(pod, status, KUBELET);
}
