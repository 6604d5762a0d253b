import { refOf } from '#kube';
import { readsOf } from '../presumed-reads.js';
import { Probe } from '../probe.js';
import { FieldSet } from '../state/noise.js';
import { certainly, perhaps, type Excuse } from './excuse.js';

/** A reconciler that picks one of several objects, as a scheduler picks a Node, need not move when another turns up. */
export const standingChoice: Excuse = async (difference, { kind, scratch, actual }) => {
  const { before, after, key } = difference;
  if (kind === 'order-dependent' || typeof before !== 'string' || typeof after !== 'string') return undefined;
  const candidates = readsOf(scratch.repaired, key)
    .concat(scratch.lastWrite(difference)?.by?.reads ?? [])
    .find(
      ({ query, items }) =>
        query && [before, after].every((name) => items.some(({ metadata }) => metadata.name === name)),
    );
  const chosen = candidates?.items.find(({ metadata }) => metadata.name === after);
  const wasEdited = (actual.lastEdit(key.id)?.position ?? -1) > (actual.lastWrite(difference)?.position ?? -1);
  if (!chosen) return undefined;
  const edits = [{ ref: refOf(chosen), object: undefined }];
  const probe = await Probe.run(actual.repaired, actual.seen.end, { key, edits });
  const reason = `the ${chosen.kind} that it chose is still there`;
  const movesOn = new FieldSet(probe.differences).overlaps(difference);
  if (wasEdited) return movesOn ? perhaps(reason) : undefined;
  return movesOn ? certainly(reason) : perhaps(reason);
};
