// What the players all ask of an object.
import type { Struct } from '#cluster';
import type { KubeObject, OwnerReference } from '#kube';

export function controllerReference({ apiVersion, kind, metadata }: KubeObject): OwnerReference {
  const { name, uid = '' } = metadata;
  return { apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true };
}

export function isTerminating(object: KubeObject): boolean {
  return object.metadata.deletionTimestamp !== undefined;
}

export function conditionOf(object: KubeObject, type: string): Struct | undefined {
  return object.status?.conditions?.find((condition: Struct) => condition.type === type);
}

export function isTrue(object: KubeObject, conditionType: string): boolean {
  return conditionOf(object, conditionType)?.status === 'True';
}

/** Sets one condition among others. Its `lastTransitionTime` moves only when its `status` does. */
export function withCondition(conditions: Struct[] | undefined, condition: Struct, now: string): Struct[] {
  const all = conditions ?? [];
  const old = all.find(({ type }) => type === condition.type);
  const lastTransitionTime = old && old.status === condition.status ? old.lastTransitionTime : now;
  const next = { ...condition, lastTransitionTime };
  return old ? all.map((other) => (other === old ? next : other)) : [...all, next];
}

export function isJobFinished(job: KubeObject): boolean {
  return isTrue(job, 'Complete') || isTrue(job, 'Failed');
}

/** A number, or a percentage of `total`. */
export function amountOf(value: number | string | undefined, total: number, round: (amount: number) => number): number {
  if (typeof value !== 'string') return value ?? 0;
  return round((parseInt(value) * total) / 100) || 0;
}

export function sum<T>(items: readonly T[], amount: (item: T) => number | undefined): number {
  return items.reduce((total, item) => total + (amount(item) ?? 0), 0);
}
