// Kubernetes' own conventions. No other file of the oracles reads a meaning into the name of a field.
import { groupKind, isMap, isWithin, type FieldDiff, type KubeObject } from '#kube';
import type { Difference } from '../state/compare-states.js';
import { certainly, isLeftOver, isMissing, perhaps, type Excuse } from './excuse.js';

/** What Kubernetes' workloads keep of their past: objects of these kinds stay as they were made, or stay behind. */
const KEPT_BY_WORKLOAD: Partial<Record<string, string[]>> = {
  'Deployment.apps': ['ReplicaSet.apps', 'Pod'],
  'ReplicaSet.apps': ['Pod'],
  'StatefulSet.apps': ['Pod', 'PersistentVolumeClaim'],
  'DaemonSet.apps': ['Pod'],
  'CronJob.batch': ['Job.batch', 'Pod'],
  'Job.batch': ['Pod'],
};

/** Deleting one of these loses data or stops a service, even if it is made again. */
export const HARD_TO_REPLACE = new Set([
  'PersistentVolumeClaim',
  'PersistentVolume',
  'Namespace',
  'CustomResourceDefinition.apiextensions.k8s.io',
  'Deployment.apps',
  'StatefulSet.apps',
  'DaemonSet.apps',
  'ReplicaSet.apps',
]);

/** A new one of these is not the old one again. */
export const HOLDS_DATA = new Set(['PersistentVolumeClaim', 'PersistentVolume', 'Secret']);

/** A map to which anybody may add an entry. */
export interface SharedMap {
  path: string;
  field: 'labels' | 'annotations';
  rollsPods: boolean;
  metadataOf(object: KubeObject): KubeObject['metadata'] | undefined;
}

export const SHARED_MAPS: readonly SharedMap[] = (['labels', 'annotations'] as const).flatMap((field): SharedMap[] => [
  { path: `metadata.${field}`, field, rollsPods: false, metadataOf: ({ metadata }) => metadata },
  {
    path: `spec.template.metadata.${field}`,
    field,
    rollsPods: true,
    metadataOf: ({ spec }) => spec?.template?.metadata,
  },
]);

export function isStatus(path: string): boolean {
  return isWithin(path, 'status');
}

export function isLabelOrAnnotation(path: string): boolean {
  return /\bmetadata\.(annotations|labels)\b/.test(path);
}

/** Status and annotations are where a reconciler notes what has happened. */
export function isPlaceForNotes(path: string): boolean {
  return isStatus(path) || /\bannotations\b/.test(path);
}

/** One condition, or a list of them. */
export function isCondition(value: unknown, status?: string): boolean {
  return [value]
    .flat()
    .every((item) => isMap(item) && 'type' in item && item['status'] === (status ?? item['status'] ?? ''));
}

/** Whether the path is that of an object's conditions, and one type stands there twice. */
export function repeatsACondition(object: KubeObject | undefined, path: string): boolean {
  const conditions: unknown = object?.['status']?.conditions;
  if (!isWithin(path, 'status.conditions') || !Array.isArray(conditions) || !isCondition(conditions)) return false;
  return new Set(conditions.map(({ type }) => type)).size < conditions.length;
}

/** Others act on such a field, as against metadata and notes. */
export function isInUse({ path }: FieldDiff): boolean {
  return !isStatus(path) && !isWithin(path, 'metadata');
}

export function isStatusBehind(object: KubeObject | undefined): boolean {
  return (observedGenerationOf(object)?.value ?? Infinity) < (object?.metadata.generation ?? 0);
}

/** The newest generation that the status says it has seen, as a whole or else in a condition. */
export function observedGenerationOf(object: KubeObject | undefined): { path: string; value: number } | undefined {
  const { observedGeneration, conditions } = object?.['status'] ?? {};
  if (typeof observedGeneration === 'number') return { path: 'status.observedGeneration', value: observedGeneration };
  const [newest] = (Array.isArray(conditions) ? conditions : [])
    .filter((condition) => typeof condition?.observedGeneration === 'number')
    .sort((a, b) => b.observedGeneration - a.observedGeneration);
  return (
    newest && { path: `status.conditions[type=${newest.type}].observedGeneration`, value: newest.observedGeneration }
  );
}

export function isTransitionTime({ path }: Difference): boolean {
  return path.endsWith('.lastTransitionTime');
}

export function isWorkload(object: KubeObject | undefined): boolean {
  return object?.['spec']?.template?.spec?.containers !== undefined;
}

/** A Secret or a ConfigMap that a container takes into its environment: one key of it, or all. */
export interface EnvironmentSource {
  kind: string;
  name: string;
  key?: string;
}

/** Of a workload whose Pods keep running. A Job's next Pod reads it anew. */
export function environmentOf(object: KubeObject): EnvironmentSource[] {
  if (!isWorkload(object) || !HARD_TO_REPLACE.has(groupKind(object))) return [];
  type Sources = Partial<Record<string, Omit<EnvironmentSource, 'kind'>>>;
  const containers: { env?: { valueFrom?: Sources }[]; envFrom?: Sources[] }[] =
    object['spec'].template.spec.containers;
  return containers
    .flatMap(({ env = [], envFrom = [] }) => [...envFrom, ...env.map(({ valueFrom }): Sources => valueFrom ?? {})])
    .flatMap(({ secretRef, secretKeyRef, configMapRef, configMapKeyRef }) => {
      const [secret, configMap] = [secretRef ?? secretKeyRef, configMapRef ?? configMapKeyRef];
      if (secret) return { ...secret, kind: 'Secret' };
      return configMap ? { ...configMap, kind: 'ConfigMap' } : [];
    });
}

export function claimsInUseBy(pod: KubeObject): string[] {
  if (hasRunToCompletion(pod) || pod.metadata.deletionTimestamp) return [];
  const volumes: { persistentVolumeClaim?: { claimName: string } }[] = pod['spec']?.volumes ?? [];
  return volumes.flatMap(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName ?? []);
}

/** A change to a pod template restarts the Pods. */
export function isInPodTemplate({ path }: FieldDiff): boolean {
  return isWithin(path, 'spec.template');
}

export function hasRunToCompletion(object: KubeObject | undefined): boolean {
  const { phase, conditions = [], succeeded, failed, active } = object?.['status'] ?? {};
  if (object?.kind === 'Pod') return phase === 'Succeeded' || phase === 'Failed';
  if (!object || groupKind(object) !== 'Job.batch') return false;
  const isEnd = ({ type, status }: Record<string, string>): boolean =>
    (type === 'Complete' || type === 'Failed') && status === 'True';
  return conditions.some(isEnd) || (!active && Boolean(succeeded || failed));
}

export function hasSucceeded(object: KubeObject | undefined): boolean {
  const { phase, succeeded } = object?.['status'] ?? {};
  return hasRunToCompletion(object) && (phase === 'Succeeded' || succeeded > 0);
}

export function hasOutlivedItsTime({ spec, status }: KubeObject, nowMs: number): boolean {
  return nowMs >= Date.parse(status?.completionTime) + 1000 * spec?.ttlSecondsAfterFinished;
}

/** A Job or a Pod that has run is a record, whether it is still there or has been cleared away. */
export const finishedWork: Excuse = (difference, { kind, actual }) => {
  const versions = actual.writesTo(actual.state.realId(difference.stableId)).map(({ after }) => after);
  if (!hasRunToCompletion(versions.findLast((version) => version !== undefined))) return undefined;
  const reason = `a ${difference.ref.kind} that has finished is a record`;
  if (isMissing(difference)) return certainly(reason);
  if (kind !== 'history-dependent') return undefined;
  return isLeftOver(difference) ? certainly(reason) : perhaps(reason);
};

export const workloadHistory: Excuse = ({ ref, key, path, stableId }, { actual }) => {
  const explanation = certainly("Kubernetes' workloads keep their past");
  if (groupKind(ref) === 'ControllerRevision.apps') return explanation;
  const kept = KEPT_BY_WORKLOAD[groupKind(key.ref)];
  if (!kept) return undefined;
  if (groupKind(ref) === groupKind(key.ref))
    return isStatus(path) || path.startsWith('metadata.annotations["deployment.kubernetes.io/')
      ? explanation
      : undefined;
  // A Pod that the reconciler makes for a Deployment, such as a sidecar's helper, is its own to keep up.
  const object = actual.seen.final.get(ref, ref) ?? actual.writesTo(actual.state.realId(stableId)).at(-1)?.before;
  const isTemplated =
    !object ||
    ref.kind === 'PersistentVolumeClaim' ||
    object.metadata.ownerReferences?.some(({ controller }) => controller);
  return kept.includes(groupKind(ref)) && isTemplated ? explanation : undefined;
};

export const conditionWording: Excuse = ({ path }, { kind }) =>
  kind === 'fault-dependent' && /\bconditions\[.*\]\.(reason|message)$/.test(path)
    ? perhaps('a condition may say how it came about')
    : undefined;
