// What several oracles ask of a trial's writes.
import type { FieldDiff } from '#kube';
import { POLLING_MS, type Observation, type Write } from '#trial';
import { fieldsChanged } from './state/compare-states.js';

/** A creation that follows a deletion this soon answers it, and no timer. */
export const ANSWER_MS = 1000;
/** It takes this many to call something endless. */
export const FEWEST_TURNS = 6;

export function isDeletion({ before, after }: Write): boolean {
  return before !== undefined && !before.metadata.deletionTimestamp && (!after || !!after.metadata.deletionTimestamp);
}

export function isOwnDeletion(write: Write): boolean {
  return write.by !== undefined && !write.collected && isDeletion(write);
}

/** What an update changed. A creation or a removal changes no field. */
export function fieldsWritten({ before, after }: Pick<Write, 'before' | 'after'>, { final }: Observation): FieldDiff[] {
  return before && after ? fieldsChanged(before, after, final.kindOf(after)?.schema) : [];
}

/** Whether the object was there when the reconciler was last idle, with nothing to try again. */
export function wasEstablished({ id, position }: Write, { checkpoints, writes }: Observation): boolean {
  const idleAt = checkpoints.findLast((at) => at.position <= position && at.passingRetries === 0)?.position ?? 0;
  return !writes.slice(idleAt, position).some((write) => write.id === id && !write.before);
}

export function writesAfterLastEvent({ writes }: Observation): Write[] {
  return writes.slice(writes.findLastIndex(({ by, byStandIn }) => !by && !byStandIn) + 1);
}

/** Given the last turns, whether they come as often as a poll and have not stopped. */
export function goesOnToTheEnd(turns: readonly Write[], { end }: Observation): boolean {
  if (turns.length < FEWEST_TURNS) return false;
  const pauseMs = (turns.at(-1)!.atMs - turns[0]!.atMs) / (turns.length - 1);
  return pauseMs <= POLLING_MS && end.atMs - turns.at(-1)!.atMs <= 2 * pauseMs;
}
