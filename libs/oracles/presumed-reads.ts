import { groupKind } from '#kube';
import type { Observation, QueueKey, Read } from '#trial';
import type { Trial } from './oracle.js';

/** What the key's last reconcile read. Where reads cannot be seen, it may have been anything that was asked for. */
export function readsOf(
  { abilities, seen }: Pick<Trial, 'abilities' | 'seen'>,
  key: QueueKey | undefined,
): readonly Read[] {
  if (abilities.has('sees-reads')) return (key && seen.latest.get(key)?.reads) ?? [];
  return presumedReads(seen);
}

export function presumedReads({ final, requestedKinds, writes }: Observation): Read[] {
  const types = new Map(final.kinds().map((type) => [groupKind(type), type]));
  return [...requestedKinds].flatMap((kind) => {
    const type = types.get(kind);
    if (!type) return [];
    return [{ kind, type, id: undefined, query: {}, position: writes.length, items: final.list(type), implied: false }];
  });
}
