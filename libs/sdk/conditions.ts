import type { KubeObject } from '../kube/object.js';

export interface Condition {
  type: string;
  status: 'True' | 'False' | 'Unknown';
  reason: string;
  message: string;
  observedGeneration?: number;
  lastTransitionTime?: string;
}

export function findCondition(object: KubeObject, type: string): Condition | undefined {
  return object.status?.conditions?.find((condition: Condition) => condition.type === type);
}

/** Sets a condition in memory. `lastTransitionTime` becomes `now` only if the condition's `status` changes. */
export function setCondition(object: KubeObject, condition: Condition, now: Date): void {
  const old = findCondition(object, condition.type);
  const unchangedSince = old?.status === condition.status ? old.lastTransitionTime : undefined;
  const next = { ...condition, lastTransitionTime: unchangedSince ?? `${now.toISOString().slice(0, 19)}Z` };
  const conditions: Condition[] = object.status?.conditions ?? [];
  object.status = {
    ...object.status,
    conditions: old ? conditions.map((other) => (other === old ? next : other)) : [...conditions, next],
  };
}

/** Removes a condition in memory, and says whether it was there. */
export function removeCondition(object: KubeObject, type: string): boolean {
  const old = findCondition(object, type);
  if (old) object.status.conditions = object.status.conditions.filter((other: Condition) => other !== old);
  return old !== undefined;
}
