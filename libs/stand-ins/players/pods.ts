// What the players of workloads share.
import type { Draft, Struct } from '#cluster';
import { controllerOf, idOf, labelRequirements, matchesLabels } from '#kube';
import type { KubeObject, ObjectKey, ObjectType } from '#kube';
import { isOfType, POD } from '../kinds.js';
import { generatedName } from '../names.js';
import { conditionOf, controllerReference, isTerminating, isTrue } from '../objects.js';
import type { Stage } from '../stage.js';

/** A workload that wants more gets this many, and never becomes ready. */
export const MAX_PODS = 500;

export type PodDraft = Draft & { metadata: ObjectKey };

/** The server sees to this, except in a recorded object. Without it, no Pod that is made would ever be counted. */
export function selectsOwnPods({ spec }: KubeObject): boolean {
  return labelRequirements(spec.selector).length > 0 && matchesLabels(spec.selector, spec.template.metadata.labels);
}

export function selectedBy(stage: Stage, owner: KubeObject, type: ObjectType): KubeObject[] {
  const found = stage.cluster.list(type, { namespace: owner.metadata.namespace, labels: owner.spec.selector });
  return found.filter((object) => isOfType(object, type));
}

export function childrenOf(stage: Stage, owner: KubeObject, type: ObjectType): KubeObject[] {
  return selectedBy(stage, owner, type).filter((child) => controllerOf(child)?.uid === owner.metadata.uid);
}

/** Takes in what the selector finds and nobody controls, such as the Pods of a workload that was deleted as an orphan. */
export function adoptOrphans(
  stage: Stage,
  owner: KubeObject,
  type: ObjectType,
  isWanted: (orphan: KubeObject) => boolean = () => true,
): void {
  for (const child of selectedBy(stage, owner, type)) {
    if (controllerOf(child) || isTerminating(child) || !isWanted(child)) continue;
    const others = child.metadata.ownerReferences ?? [];
    stage.updateMetadata(child, { ownerReferences: [...others, controllerReference(owner)] });
  }
}

export function isFinished(pod: KubeObject): boolean {
  return pod.status.phase === 'Succeeded' || pod.status.phase === 'Failed';
}

export function isActive(pod: KubeObject): boolean {
  return !isFinished(pod) && !isTerminating(pod);
}

export function isReady(pod: KubeObject): boolean {
  return isTrue(pod, 'Ready');
}

/** Ready for the workload's `minReadySeconds`. */
export function isAvailable(stage: Stage, pod: KubeObject, { spec }: KubeObject): boolean {
  if (!isReady(pod)) return false;
  if (!spec.minReadySeconds) return true;
  return stage.hasReached(Date.parse(conditionOf(pod, 'Ready')?.lastTransitionTime) + 1000 * spec.minReadySeconds);
}

export function podFromTemplate(owner: KubeObject, template: Struct, name: string, labels: Struct = {}): PodDraft {
  const { annotations, finalizers } = template.metadata;
  const metadata = {
    namespace: owner.metadata.namespace,
    name,
    generateName: `${owner.metadata.name}-`,
    labels: { ...template.metadata.labels, ...labels },
    annotations,
    finalizers,
    ownerReferences: [controllerReference(owner)],
  };
  return { ...POD, metadata, spec: template.spec };
}

/** The names that Pods with this prefix get, in order. One that someone else deleted does not come back. */
export function* podNames(stage: Stage, owner: KubeObject, prefix: string, variant = ''): Generator<string, never> {
  for (let place = 0; ; place++) {
    const name = generatedName(prefix, [variant, place]);
    if (!stage.outside.hasDeletedPod(idOf(POD, { namespace: owner.metadata.namespace, name }))) yield name;
  }
}

export function freePodNames(stage: Stage, owner: KubeObject, count: number, prefix: string, variant = ''): string[] {
  const names = podNames(stage, owner, prefix, variant);
  const free: string[] = [];
  while (free.length < count) {
    const name = names.next().value;
    if (!stage.getBeside(owner, POD, name)) free.push(name);
  }
  return free;
}
