import type { KubeObject } from '#kube';
import { mapOf } from '../formats/format.js';
import type { RecordHead } from '../record.js';

export const DEFAULT_GRACE_SECONDS = 30;

/** Whether the record tells which grace period a Pod's deletion asked for, but not what the server made of it. */
export function asksForGrace({ subresource, gracePeriod, uid, listed }: RecordHead): boolean {
  const isAnswered = uid !== undefined && !listed;
  return subresource === 'eviction' || (gracePeriod !== undefined && !isAnswered);
}

/** How long the server lets the Pod terminate. With no container to stop, it removes the Pod at once. */
export function graceSecondsOf(pod: KubeObject, { gracePeriod }: RecordHead): number {
  if (pod.kind !== 'Pod' || gracePeriod === 0) return 0;
  if (pod.metadata.deletionTimestamp) return pod.metadata.deletionGracePeriodSeconds ?? 0;
  const { nodeName, terminationGracePeriodSeconds } = mapOf(pod.spec);
  const { phase } = mapOf(pod.status);
  if (!nodeName || phase === 'Succeeded' || phase === 'Failed') return 0;
  const seconds = typeof gracePeriod === 'number' ? gracePeriod : terminationGracePeriodSeconds;
  if (typeof seconds !== 'number') return DEFAULT_GRACE_SECONDS;
  return seconds < 0 ? 1 : seconds;
}
