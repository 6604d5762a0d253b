import type { HistoryEvent } from '#events';
import { refId, refOf, type ObjectRef } from '#kube';
import type { RunContext } from '../context.js';
import { sideBySide } from '../side-by-side.js';
import { runFrom, type Checkpoint } from '../trial.js';
import { mismatchesOf, type Mismatch } from './differences.js';

/** A handler that stops early may meet its blocker last, and so get through by the luck of Go's map order. */
const LOOKS = 3;
const MAX_EXPERIMENTS = 12;

export interface MissedWindow {
  /** The last rest at which nothing was stale. */
  before: Checkpoint;
  steps: HistoryEvent[];
  subjects: ObjectRef[];
  stale: Mismatch[];
}

/** The neighbours without which the program does react to the trigger. None, if it ignores it either way. */
export async function findBlockers(
  context: RunContext,
  { before, steps, subjects, stale }: MissedWindow,
): Promise<ObjectRef[]> {
  const involved = new Set([...subjects, ...steps.map(({ ref }) => ref), ...stale.map(({ ref }) => ref)].map(refId));
  const neighbours = before.state
    .list(subjects[0]!)
    .map(refOf)
    .filter((ref) => !involved.has(refId(ref)));
  let experiments = 0;

  async function isBlockedWith(kept: ObjectRef[]): Promise<boolean> {
    experiments++;
    const state = before.state.fork();
    const keptIds = new Set(kept.map(refId));
    for (const ref of neighbours) if (!keptIds.has(refId(ref))) state.restore(ref, ref, undefined);
    async function isBlocked(): Promise<boolean> {
      const { checkpoints, final, traffic } = await runFrom(context, state, steps, []);
      const written = new Set(traffic.writes.filter(({ landed }) => landed > 0).map(({ change }) => change.id));
      const changed = mismatchesOf(final.state, checkpoints[0]!.state, written);
      const wasMended = ({ stableId, ref, path }: Mismatch): boolean =>
        changed.some(
          (other) => other.stableId === stableId || (path === '' && other.path === '' && other.ref.kind === ref.kind),
        );
      return !stale.every(wasMended);
    }
    return (
      (await isBlocked()) || (await sideBySide(context, Array.from({ length: LOOKS - 1 }), isBlocked)).includes(true)
    );
  }

  /** Halves a group that is known to block, for as long as runs are left. */
  async function narrow(group: ObjectRef[]): Promise<ObjectRef[]> {
    if (group.length === 1) return group;
    const middle = Math.ceil(group.length / 2);
    const found: ObjectRef[] = [];
    for (const half of [group.slice(0, middle), group.slice(middle)])
      if ((experiments < MAX_EXPERIMENTS || found.length === 0) && (await isBlockedWith(half)))
        found.push(...(await narrow(half)));
    return found;
  }

  if (neighbours.length === 0 || (await isBlockedWith([])) || !(await isBlockedWith(neighbours))) return [];
  return narrow(neighbours);
}
