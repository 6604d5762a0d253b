import { formatRef } from '#kube';
import type { Write } from '#trial';
import { triggerOfWrite, type Finding } from '../finding.js';
import { Probe } from '../probe.js';
import { FieldSet } from '../state/noise.js';
import { described, type Staleness } from './misses.js';

/** No watch is missing if waking the key only undoes another key's write, which that one would then make again. */
export async function collisionOf(staleness: Staleness, write: Write, formerCause: string): Promise<Finding[]> {
  const { key, probe } = staleness;
  const rival = write.by?.key;
  if (!rival || rival === key || !probe.writes.some(({ id }) => id === write.id)) return [];
  const answer = await Probe.run(probe.resynced, probe.resynced.seen.end, { key: rival });
  const undone = new FieldSet(await answer.lasting());
  const differences = staleness.differences.filter((difference) => undone.overlaps(difference));
  const [first] = probe.changes(differences);
  if (!first) return [];
  const field = `${first.path && `${first.path} of `}${formatRef(first.object)}`;
  // Keys of two kinds have two ids, and each would otherwise name only one of them.
  const both = key.ref.kind === rival.ref.kind ? undefined : `${formatRef(key.ref)} and ${formatRef(rival.ref)}`;
  return [key, rival].map(({ ref }) => ({
    ...described({ ...staleness, differences, mayMend: false }),
    kind: 'collision',
    cause: 'shared-object',
    subject: ref,
    triggerKind: write.kind,
    trigger: triggerOfWrite(write),
    formerly: { kind: 'missed-reconcile', cause: formerCause, triggerKind: write.kind },
    fromMs: write.atMs,
    summarize: (subjects) =>
      `${both ?? subjects} want different values for ${field}, and whichever ran last has its way.`,
  }));
}
