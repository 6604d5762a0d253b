// A reconciler that picks one of several objects, as a scheduler picks a Node, need not move when another turns up.
import { equal, objectId, refOf, type KubeObject } from '#kube';
import { readsOf } from '../presumed-reads.js';
import { Probe } from '../probe.js';
import { compareStates, type Difference } from '../state/compare-states.js';
import { FieldSet } from '../state/noise.js';
import { certainly, perhaps, type Blamed, type Comparing, type Excuse } from './excuse.js';

interface Selection {
  chosen: KubeObject;
  /** The field that changes if the reconciler moves on. */
  moving: Difference;
}

export const standingChoice: Excuse = async (difference, comparing) => {
  const { kind, actual } = comparing;
  const { key } = difference;
  const selection =
    kind !== 'order-dependent' && (chosenByName(difference, comparing) ?? chosenByMark(difference, comparing));
  if (!selection) return undefined;
  const edits = [{ ref: refOf(selection.chosen), object: undefined }];
  const probe = await Probe.run(actual.repaired, actual.seen.end, { key, edits });
  const reason = `the ${selection.chosen.kind} that it chose is still there`;
  const movesOn = new FieldSet(probe.differences).overlaps(selection.moving);
  const writtenAt = actual.lastWrite(difference)?.position ?? -1;
  const wasEdited = (id: string): boolean => (actual.lastEdit(id)?.position ?? -1) > writtenAt;
  if (wasEdited(key.id)) return movesOn ? perhaps(reason) : undefined;
  // What it chose may no longer be fit.
  return movesOn && !wasEdited(objectId(selection.chosen)) ? certainly(reason) : perhaps(reason);
};

/** The field holds the name of one listed object, and from scratch that of another. */
function chosenByName(difference: Blamed, comparing: Comparing): Selection | undefined {
  const { before, after } = difference;
  if (typeof before !== 'string' || typeof after !== 'string') return undefined;
  const chosen = listWith([before, after], difference, comparing)?.find(({ metadata }) => metadata.name === after);
  return chosen && { chosen, moving: difference };
}

/** The field is on one listed input, and on the other side on another. */
function chosenByMark(difference: Blamed, comparing: Comparing): Selection | undefined {
  const { expected, actual } = comparing;
  const { path, ref, before, after, stableId } = difference;
  if (path === '' || (before !== undefined && after !== undefined) || actual.isChild(stableId)) return undefined;
  const mirror = compareStates(expected.state, actual.state).find(
    (other) =>
      other.ref.kind === ref.kind && other.path === path && equal([other.after, other.before], [before, after]),
  );
  if (!mirror) return undefined;
  const [marked, moving] = after === undefined ? [mirror, difference] : [difference, mirror];
  const listed = listWith([marked.ref.name, moving.ref.name], difference, comparing);
  const chosen = listed?.find((object) => objectId(object) === marked.stableId);
  return chosen && { chosen, moving };
}

function listWith(names: string[], difference: Blamed, { scratch }: Comparing): readonly KubeObject[] | undefined {
  return readsOf(scratch.repaired, difference.key)
    .concat(scratch.lastWrite(difference)?.by?.reads ?? [])
    .find(({ query, items }) => query && names.every((name) => items.some(({ metadata }) => metadata.name === name)))
    ?.items;
}
