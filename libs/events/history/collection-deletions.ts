import { fieldMatcher, groupKind, labelMatcher, type KubeObject } from '#kube';
import { copyOf, groupBy, scopeOf, type Placed } from './entry.js';
import type { ObjectStory } from './object-story.js';
import type { Recordings } from './recordings.js';
import { applyToStory, type ObjectLoader } from './steps.js';

/** A `deletecollection` whose response is not in the log removes the known objects that it selects. */
export class CollectionDeletions {
  readonly unused: Set<Placed>;
  /** By kind, those that the deletion of its definition implies. */
  implied = new Map<string, Placed[]>();
  private readonly byScope: Map<string, Placed[]>;

  constructor(
    line: Placed[],
    private readonly recordings: Recordings,
    private readonly load: ObjectLoader,
  ) {
    this.unused = new Set(line.filter(({ head }) => head.operation === 'delete-collection'));
    this.byScope = groupBy(this.unused, scopeOf);
  }

  reaching(records: Placed[]): Placed[] {
    if (this.byScope.size === 0 && this.implied.size === 0) return [];
    const [object] = records as [Placed];
    const deletions = [
      ...(this.byScope.get(scopeOf(object)) ?? []),
      ...(this.implied.get(groupKind(object.ref)) ?? []),
    ];
    const isShown = (deletion: Placed): boolean =>
      this.recordings.shows(object.id, deletion) || records.some(({ request }) => request === deletion);
    return deletions.filter((deletion) => !isShown(deletion));
  }

  async apply(deletion: Placed, { ref, id }: Placed, story: ObjectStory): Promise<void> {
    if (!story.exists) return;
    const own = copyOf(deletion, { ref, id });
    if (deletion.head.operation === 'removed') return story.endUnseen(own, own.order, own.head.time);
    const { labels, fields } = deletion.head.selectors ?? {};
    if (labels || fields) {
      const object = story.shown && (await this.load(story.shown));
      if (!object || !selects(object, labels, fields)) return;
    }
    if (!(await applyToStory(own, story, this.load))) this.unused.delete(deletion);
  }
}

function selects(object: KubeObject, labels: string | undefined, fields: string | undefined): boolean {
  try {
    return labelMatcher(labels)(object.metadata.labels) && fieldMatcher(fields)(object);
  } catch {
    return false;
  }
}
