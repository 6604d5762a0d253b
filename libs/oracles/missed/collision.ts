import { equal, formatRef, refId } from '#kube';
import { isControlPlane, type Write } from '#trial';
import { triggerOfWrite, type FieldChange, type Finding } from '../finding.js';
import { Probe } from '../probe.js';
import { FieldSet } from '../state/noise.js';
import { fieldsWritten } from '../writes.js';
import { described, type Staleness } from './misses.js';

/** No watch is missing if waking the key only undoes another key's write, which that one would then make again. */
export async function collisionOf(staleness: Staleness, write: Write, formerCause: string): Promise<Finding[]> {
  const { key, probe } = staleness;
  const rival = write.by?.key;
  if (!write.by) return overrulesKubernetes(staleness, write, formerCause);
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
    ...collision({ ...staleness, differences }, write, formerCause),
    cause: 'shared-object',
    subject: ref,
    summarize: (subjects) =>
      `${both ?? subjects} want different values for ${field}, and whichever ran last has its way.`,
  }));
}

/** All that waking the key would do is to undo what Kubernetes set, as an autoscaler does. A watch would start a fight. */
function overrulesKubernetes(staleness: Staleness, write: Write, formerCause: string): Finding[] {
  const actor = write.byStandIn ? undefined : write.event?.actor;
  if (!isControlPlane(actor)) return [];
  const edited = fieldsWritten(write, staleness.probe.resynced.seen);
  const changes = staleness.probe.changes(staleness.differences);
  const isUndoing = ({ object, path, expected }: FieldChange): boolean =>
    refId(object) === write.id && edited.some((field) => field.path === path && equal(field.before, expected));
  if (!changes[0] || !changes.every(isUndoing)) return [];
  const field = `${changes[0].path} of ${formatRef(changes[0].object)}`;
  return [
    {
      ...collision(staleness, write, formerCause),
      cause: 'control-plane',
      summarize: (subjects) => `${actor} sets ${field}, and the next reconcile of ${subjects} puts it back.`,
    },
  ];
}

function collision(staleness: Staleness, write: Write, formerCause: string): Omit<Finding, 'cause' | 'summarize'> {
  return {
    ...described({ ...staleness, mayMend: false }),
    kind: 'collision',
    triggerKind: write.kind,
    trigger: triggerOfWrite(write),
    formerly: { kind: 'missed-reconcile', cause: formerCause, triggerKind: write.kind },
    fromMs: write.atMs,
  };
}
