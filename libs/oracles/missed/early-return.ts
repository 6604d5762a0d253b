import { equal, formatKey, refOf, type KubeObject, type ObjectRef } from '#kube';
import { Random, type Handling, type QueueKey, type Read } from '#trial';
import { narrowBlockers } from './blockers.js';

const MOST_ITEMS_TRIED = 500;
const MOST_ITEMS_REMOVED = 50;
const MOST_ITEMS_PERMUTED = 6;
const MOST_OUTER_ITEMS = 20;
const SAMPLED_ORDERS = 200;

/** Hands the missed event to the watches again, with these Lists in place of the cluster's. */
export type Redeliver = (lists: readonly Read[]) => Promise<Handling[]>;

/** A map function, run again with other contents in one of its Lists. */
export class MapExperiment {
  constructor(
    private readonly redeliver: Redeliver,
    /** What it read when it missed the key. */
    private readonly reads: readonly Read[],
    readonly list: Read,
    /** Another List, held at other contents than it had. */
    private readonly held?: Read,
  ) {}

  /** For nested loops: experiments on the Lists that it goes on to, given one item of this one. */
  async *inner(): AsyncGenerator<MapExperiment> {
    for (const only of this.list.items.slice(0, MOST_OUTER_ITEMS)) {
      const outer = { ...this.list, items: [only] };
      for (const list of listsIn(await this.run(outer.items))) {
        if (list.items.length > 1 && !isSameList(list, outer))
          yield new MapExperiment(this.redeliver, this.reads, list, outer);
      }
    }
  }

  /** The same experiment on the outer List, with this one held at these items. */
  outer(items: KubeObject[]): { experiment: MapExperiment; sufficient: KubeObject[] } | undefined {
    const { held } = this;
    const list = held && this.reads.find((read) => isSameList(read, held));
    if (!held || !list) return undefined;
    return {
      experiment: new MapExperiment(this.redeliver, this.reads, list, { ...this.list, items }),
      sufficient: [...held.items],
    };
  }

  /** The fewest items with which the key is queued; nothing if taking items out never helps. */
  async sufficientItems(key: QueueKey): Promise<KubeObject[] | undefined> {
    const { items } = this.list;
    const own = items.filter((object) => formatKey(object.metadata) === formatKey(key.ref));
    const singles = [...own, ...items.slice(0, MOST_ITEMS_TRIED)].map((object) => [object]);
    const allButOne =
      items.length > 2 && items.length <= MOST_ITEMS_REMOVED ? items.map((_, index) => items.toSpliced(index, 1)) : [];
    for (const candidate of [...singles, [], ...allButOne]) {
      if (candidate.length < items.length && (await this.queues([key], candidate))) return candidate;
    }
    return undefined;
  }

  /** The items that cost the key its place, from before or behind. */
  async blockers(key: QueueKey, sufficient: KubeObject[]): Promise<ObjectRef[]> {
    const { items } = this.list;
    const others = items.filter((object) => !sufficient.includes(object));
    const blocks = async (group: KubeObject[]): Promise<boolean> =>
      !(await this.queues([key], [...group, ...sufficient])) || !(await this.queues([key], [...sufficient, ...group]));
    const blockers = await narrowBlockers(others, blocks, 2 * MOST_ITEMS_TRIED);
    // A handler that stops after so many items is blocked by no single one.
    const ahead = items.slice(0, Math.max(0, items.indexOf(sufficient[0]!)));
    return ([blockers, ahead].find(({ length }) => length > 0) ?? others).slice(0, MOST_ITEMS_TRIED).map(refOf);
  }

  /** In how many orders of the List any of the keys is left out. */
  async orderings(keys: readonly QueueKey[]): Promise<{ tried: number; affected: number }> {
    const { items } = this.list;
    const random = new Random(items.length);
    const sampled = Math.max(10, Math.min(SAMPLED_ORDERS, Math.floor(50_000 / items.length)));
    const orders =
      items.length <= MOST_ITEMS_PERMUTED
        ? permutations(items)
        : Array.from({ length: sampled }, () => random.shuffled(items));
    let affected = 0;
    for (const order of orders) if (!(await this.queues(keys, order))) affected++;
    return { tried: orders.length, affected };
  }

  private async queues(keys: readonly QueueKey[], items: readonly KubeObject[]): Promise<boolean> {
    const queued = new Set((await this.run(items)).flatMap((handling) => handling.queued));
    return keys.every((key) => queued.has(key));
  }

  private run(items: readonly KubeObject[]): Promise<Handling[]> {
    return this.redeliver([{ ...this.list, items }, ...(this.held ? [this.held] : []), ...this.reads]);
  }
}

/** The Lists that the map functions read, the last function's first. */
export function listsIn(handlings: readonly Handling[]): Read[] {
  return handlings.flatMap(({ maps }) => maps.toReversed().flatMap(({ reads }) => reads.filter(({ query }) => query)));
}

export function isSameList(a: Read, b: Read): boolean {
  return a.kind === b.kind && equal(a.query, b.query);
}

function permutations<T>(items: readonly T[]): T[][] {
  if (items.length < 2) return [[...items]];
  return items.flatMap((first, index) => permutations(items.toSpliced(index, 1)).map((rest) => [first, ...rest]));
}
