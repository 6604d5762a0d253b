import { formatRef } from '#kube';
import { listOf, mapOf } from '../formats/format.js';
import type { Entry } from '../history/entry.js';
import { UNKNOWN_TIME } from '../history/object-story.js';
import { formatDuration, wholeSeconds } from '../time.js';
import { findingOf, type Detector } from './finding.js';

const MIN_HELD_MS = 5 * 60_000;

/** Finalizers still hold an object at the end of the log, long after its deletion was asked for. */
export const findStuckDeletions: Detector = async ({ entries, endTime = '', load }) => {
  const held = new Map<string, { first: Entry; last: Entry }>();
  for (const entry of entries) {
    if (entry.refusal) continue;
    // A write without a body may have been the one that let the object go.
    if (entry.heldSince) held.set(entry.id, { first: held.get(entry.id)?.first ?? entry, last: entry });
    else held.delete(entry.id);
  }
  const heldMs = ({ heldSince }: Entry): number => Date.parse(endTime) - Date.parse(heldSince!);
  const stuck = [...held.values()].filter(({ last }) => last.heldSince !== UNKNOWN_TIME && heldMs(last) >= MIN_HELD_MS);
  const events = await load(stuck.map(({ last }) => last));
  return stuck.map(({ first, last }, index) => {
    const object = events[index]!.after!;
    const finalizers = [...listOf(object.metadata.finalizers), ...listOf(mapOf(object.spec).finalizers)].filter(
      (name) => typeof name === 'string',
    );
    const summary =
      `${formatRef(last.ref)} was deleted at ${wholeSeconds(last.heldSince!)}, ` +
      `and ${formatDuration(heldMs(last))} later is still held by ${finalizers.join(', ')}.`;
    return { ...findingOf('stuck-deletion', summary, [first]), from: last.heldSince, to: endTime };
  });
};
