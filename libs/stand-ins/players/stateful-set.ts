import type { Struct } from '#cluster';
import { controllerOf, type KubeObject } from '#kube';
import { CLAIM, POD } from '../kinds.js';
import { controllerReference, isTerminating } from '../objects.js';
import type { Stage } from '../stage.js';
import {
  adoptOrphans,
  childrenOf,
  isAvailable,
  isFinished,
  isReady,
  MAX_PODS,
  podFromTemplate,
  selectsOwnPods,
  type PodDraft,
} from './pods.js';
import {
  findRevision,
  recordRevision,
  REVISION_LABEL,
  revisionFor,
  trimRevisions,
  type Revision,
} from './revisions.js';

/** `current` is what the Pods had before the rollout, and `update` what they are to have. */
interface Revisions {
  current: Revision;
  update: Revision;
}

const revisionOfPod = (pod: KubeObject): string | undefined => pod.metadata.labels?.[REVISION_LABEL];

export function playStatefulSet(stage: Stage, set: KubeObject): void {
  if (!selectsOwnPods(set)) return;
  if (!stage.takeChildren(set)) return followOutsidePods(stage, set);

  adoptOrphans(stage, set, POD, (pod) => ordinalOf(set, pod) !== undefined);
  const revisions = revisionsOf(stage, set);
  if (scaleUp(stage, set, revisions) && scaleDown(stage, set)) replaceOnePod(stage, set, revisions.update);
  const pods = childrenOf(stage, set, POD);
  const { current, update } = revisions;
  trimRevisions(stage, set, [current.name, update.name, ...pods.map(revisionOfPod)]);
  writeStatus(stage, set, pods, current.name, update.name);
}

/** The log makes the Pods. It may still lack their claims, or the status. */
function followOutsidePods(stage: Stage, set: KubeObject): void {
  const pods = childrenOf(stage, set, POD);
  for (const pod of pods) if (!isTerminating(pod)) createClaims(stage, set, pod.metadata.name);
  const createdAt = (pod: KubeObject): number => Date.parse(pod.metadata.creationTimestamp ?? '');
  const newest = pods.toSorted((a, b) => createdAt(a) - createdAt(b)).at(-1);
  const update = (newest && revisionOfPod(newest)) ?? revisionFor(set).name;
  const current = pods.map(revisionOfPod).find((name) => name !== update) ?? update;
  writeStatus(stage, set, pods, current, update);
}

function revisionsOf(stage: Stage, set: KubeObject): Revisions {
  // Recorded Pods name their template by a hash that only Kubernetes can work out, and the recorded status tells it.
  const answered = stage.outside.lastAnswer(set);
  const name: string | undefined = answered?.status.updateRevision;
  if (answered && name && !findRevision(stage, set, name) && selectsOwnPods(answered)) {
    recordRevision(stage, set, {
      name,
      hash: name.slice(set.metadata.name.length + 1),
      template: answered.spec.template,
    });
  }
  const update = recordRevision(stage, set);
  return { current: findRevision(stage, set, set.status.currentRevision) ?? update, update };
}

function ordinalOf(set: KubeObject, pod: KubeObject): number | undefined {
  const [, prefix, digits] = /^(.*)-(\d+)$/.exec(pod.metadata.name) ?? [];
  return prefix === set.metadata.name ? Number(digits) : undefined;
}

function wantedOrdinals({ spec }: KubeObject): number[] {
  const start = spec.ordinals?.start ?? 0;
  return Array.from({ length: Math.min(spec.replicas, MAX_PODS) }, (_, place) => start + place);
}

/** Pods from this ordinal up get the new template. */
function firstUpdatedOrdinal({ spec }: KubeObject): number {
  return (spec.ordinals?.start ?? 0) + (spec.updateStrategy.rollingUpdate?.partition ?? 0);
}

function podAt(stage: Stage, set: KubeObject, ordinal: number): KubeObject | undefined {
  return stage.getBeside(set, POD, `${set.metadata.name}-${ordinal}`);
}

function isHealthy(stage: Stage, set: KubeObject, pod: KubeObject | undefined): pod is KubeObject {
  return pod !== undefined && !isTerminating(pod) && isAvailable(stage, pod, set);
}

/** Returns whether the next step may follow. */
function scaleUp(stage: Stage, set: KubeObject, { current, update }: Revisions): boolean {
  const isOrdered = set.spec.podManagementPolicy !== 'Parallel';
  for (const ordinal of wantedOrdinals(set)) {
    const pod = podAt(stage, set, ordinal);
    if (pod && isFinished(pod)) stage.delete(pod);
    else createClaims(stage, set, `${set.metadata.name}-${ordinal}`);
    if (!pod) stage.create(podOf(set, ordinal, ordinal < firstUpdatedOrdinal(set) ? current : update));
    if (isOrdered && !isHealthy(stage, set, pod)) return false;
  }
  return true;
}

/** Returns whether the next step may follow. */
function scaleDown(stage: Stage, set: KubeObject): boolean {
  const start = set.spec.ordinals?.start ?? 0;
  const ordinal = (pod: KubeObject): number => ordinalOf(set, pod) ?? start;
  const condemned = childrenOf(stage, set, POD)
    .filter((pod) => ordinal(pod) < start || ordinal(pod) >= start + set.spec.replicas)
    .sort((a, b) => ordinal(b) - ordinal(a));
  for (const pod of condemned) {
    stage.delete(pod);
    if (set.spec.persistentVolumeClaimRetentionPolicy?.whenScaled === 'Delete') deleteClaims(stage, set, pod);
    if (set.spec.podManagementPolicy !== 'Parallel') return false;
  }
  return true;
}

function replaceOnePod(stage: Stage, set: KubeObject, update: Revision): void {
  if (set.spec.updateStrategy.type === 'OnDelete') return;
  const ordinals = wantedOrdinals(set).filter((ordinal) => ordinal >= firstUpdatedOrdinal(set));
  for (const ordinal of ordinals.reverse()) {
    const pod = podAt(stage, set, ordinal);
    if (pod && revisionOfPod(pod) !== update.name && controllerOf(pod)?.uid === set.metadata.uid)
      return stage.delete(pod);
    if (!isHealthy(stage, set, pod)) return;
  }
}

function claimTemplates({ spec }: KubeObject): Struct[] {
  return spec.volumeClaimTemplates ?? [];
}

const claimName = (template: Struct, podName: string): string => `${template.metadata.name}-${podName}`;

function podOf(set: KubeObject, ordinal: number, revision: Revision): PodDraft {
  const name = `${set.metadata.name}-${ordinal}`;
  const pod = podFromTemplate(set, revision.template, name, {
    [REVISION_LABEL]: revision.name,
    'statefulset.kubernetes.io/pod-name': name,
    'apps.kubernetes.io/pod-index': String(ordinal),
  });
  const claimed = claimTemplates(set).map((template) => ({
    name: template.metadata.name,
    persistentVolumeClaim: { claimName: claimName(template, name) },
  }));
  const others = (pod.spec?.volumes ?? []).filter(
    (volume: Struct) => !claimed.some((each) => each.name === volume.name),
  );
  return {
    ...pod,
    spec: { ...pod.spec, hostname: name, subdomain: set.spec.serviceName, volumes: [...claimed, ...others] },
  };
}

function createClaims(stage: Stage, set: KubeObject, podName: string): void {
  const goesWithSet = set.spec.persistentVolumeClaimRetentionPolicy?.whenDeleted === 'Delete';
  for (const template of claimTemplates(set)) {
    const metadata = {
      namespace: set.metadata.namespace,
      name: claimName(template, podName),
      labels: { ...template.metadata.labels, ...set.spec.selector.matchLabels },
      annotations: template.metadata.annotations,
      ownerReferences: goesWithSet ? [controllerReference(set)] : undefined,
    };
    stage.create({ ...CLAIM, metadata, spec: template.spec });
  }
}

function deleteClaims(stage: Stage, set: KubeObject, pod: KubeObject): void {
  for (const template of claimTemplates(set)) {
    const claim = stage.getBeside(set, CLAIM, claimName(template, pod.metadata.name));
    if (claim) stage.delete(claim);
  }
}

function writeStatus(stage: Stage, set: KubeObject, pods: KubeObject[], current: string, update: string): void {
  const countAt = (revision: string): number =>
    pods.filter((pod) => !isTerminating(pod) && revisionOfPod(pod) === revision).length;
  const readyReplicas = pods.filter(isReady).length;
  const isRolledOut =
    set.spec.updateStrategy.type === 'RollingUpdate' &&
    [pods.length, countAt(update), readyReplicas].every((count) => count === set.spec.replicas);
  const currentRevision = isRolledOut ? update : current;
  stage.setStatus(set, {
    observedGeneration: set.metadata.generation,
    replicas: pods.length,
    readyReplicas,
    availableReplicas: pods.filter((pod) => isAvailable(stage, pod, set)).length,
    currentReplicas: countAt(currentRevision),
    updatedReplicas: countAt(update),
    currentRevision,
    updateRevision: update,
    collisionCount: 0,
  });
}
