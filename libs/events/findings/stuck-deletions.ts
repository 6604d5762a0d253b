import { formatRef, type KubeObject } from '#kube';
import { listOf, mapOf, textOf } from '../formats/format.js';
import { UNKNOWN_TIME } from '../history/object-story.js';
import { formatDuration, wholeSeconds } from '../time.js';
import { findingOf, type Clue, type Detector } from './finding.js';

const MIN_HELD_MS = 5 * 60_000;

/** An object is still there at the end of the log, long after its deletion was due. */
export const findStuckDeletions: Detector = async ({ earlier, entries, endTime = '', load }) => {
  const waiting = new Map<string, { first: Clue; last: Clue; dueAt: string }>();
  for (const entry of earlier.length > 0 ? earlier.concat(entries) : entries) {
    if (entry.refusal) continue;
    const dueAt = entry.heldSince ?? entry.graceEndsAt;
    // A write without a body may have been the one that let the object go.
    if (dueAt) waiting.set(entry.id, { first: waiting.get(entry.id)?.first ?? entry, last: entry, dueAt });
    else waiting.delete(entry.id);
  }
  const overdueMs = (dueAt: string): number => Date.parse(endTime) - Date.parse(dueAt);
  const stuck = [...waiting.values()].filter(({ dueAt }) => dueAt !== UNKNOWN_TIME && overdueMs(dueAt) >= MIN_HELD_MS);
  const events = await load(stuck.map(({ last }) => last));
  return stuck.map(({ first, last, dueAt }, index) => {
    const object = events[index]!.after!;
    const later = formatDuration(overdueMs(dueAt));
    const summary = last.heldSince
      ? `was deleted at ${wholeSeconds(dueAt)}, and ${later} later is still held by ${finalizersOf(object).join(', ')}`
      : `was to be gone by ${wholeSeconds(dueAt)}, and ${later} later is still terminating${nodeOf(object)}`;
    return {
      ...findingOf('stuck-deletion', `${formatRef(last.ref)} ${summary}.`, [first]),
      from: dueAt,
      to: endTime,
      entries: [...new Set([first, last])],
      signature: last.heldSince ? finalizersOf(object).sort() : [],
    };
  });
};

function finalizersOf({ metadata, spec }: KubeObject): string[] {
  const finalizers = [...listOf(metadata.finalizers), ...listOf(mapOf(spec).finalizers)];
  return finalizers.filter((name) => typeof name === 'string');
}

function nodeOf({ spec }: KubeObject): string {
  const node = textOf(mapOf(spec).nodeName);
  return node ? `: the kubelet of ${node} has not confirmed that it stopped` : '';
}
