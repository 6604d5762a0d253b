import type { KubeObject } from '#kube';
import type { SkipReason } from '../tally.js';
import type { Entry, Placed } from './entry.js';
import { asksForGrace, graceSecondsOf } from './grace-periods.js';
import type { ObjectStory } from './object-story.js';

export type ObjectLoader = (entry: Entry) => Promise<KubeObject | undefined>;

/** Applies a record, and loads the object in the two cases where heads alone cannot tell whether it is gone. */
export async function applyToStory(
  record: Placed,
  story: ObjectStory,
  load: ObjectLoader,
): Promise<SkipReason | undefined> {
  const { head } = record;
  const pod = story.shown && !head.refusal && asksForGrace(head) ? await load(story.shown) : undefined;
  const reason = story.apply(record, pod && graceSecondsOf(pod, head));
  const patched = head.editsFinalizers && story.shown?.record === record ? await load(story.shown) : undefined;
  if (patched) story.settleFinalizers(patched);
  return reason;
}
