import { equal, formatKey, refOf, type KubeObject, type ObjectRef } from '#kube';
import { Random, startMap, type Call, type Item, type Read, type World } from '#runtime';
import type { Watch } from '#sdk';
import { copyMemory } from './copy-memory.js';

/** The items of one List that are tried one at a time. */
const MOST_ITEMS_TRIED = 500;
const MOST_ITEMS_PERMUTED = 6;
const MOST_OUTER_ITEMS = 20;
const SAMPLED_ORDERS = 200;

/** One call of `map`, run again with other contents in one of its Lists. */
export class MapExperiment {
  constructor(
    private readonly world: World,
    private readonly watch: Watch,
    private readonly call: Call,
    readonly list: Read,
    /** Other Lists, held at other contents than `call` got. */
    private readonly held: readonly Read[] = [],
  ) {}

  /** For a `map` whose loops are nested: experiments on the Lists that it goes on to, given one item of this one. */
  async *inner(): AsyncGenerator<MapExperiment> {
    for (const only of this.list.items.slice(0, MOST_OUTER_ITEMS)) {
      const outer = { ...this.list, items: [only] };
      for (const list of (await this.run(outer.items)).reads) {
        if (list.query && list.items.length > 1 && !isSameList(list, outer))
          yield new MapExperiment(this.world, this.watch, this.call, list, [outer]);
      }
    }
  }

  /** The same experiment on the outer List, with this one held at these items. */
  outer(items: KubeObject[]): { experiment: MapExperiment; sufficient: KubeObject[] } | undefined {
    const [held] = this.held;
    const list = held && this.call.reads.find((read) => isSameList(read, held));
    if (!list) return undefined;
    const experiment = new MapExperiment(this.world, this.watch, this.call, list, [{ ...this.list, items }]);
    return { experiment, sufficient: [...held.items] };
  }

  /** The fewest items with which `map` does return the key; nothing if taking items out never helps. */
  async sufficientItems(item: Item): Promise<KubeObject[] | undefined> {
    const { items } = this.list;
    const wanted = formatKey(item.key);
    const own = items.filter((object) => formatKey(object.metadata) === wanted);
    const tried = items.slice(0, MOST_ITEMS_TRIED);
    for (const candidate of [...own, ...tried].map((object) => [object]).concat([[]])) {
      if (candidate.length < items.length && (await this.keysFor(candidate)).has(wanted)) return candidate;
    }
    for (const removed of items.length > 2 && items.length <= 50 ? items : []) {
      const rest = items.filter((object) => object !== removed);
      if ((await this.keysFor(rest)).has(wanted)) return rest;
    }
    return undefined;
  }

  /** The items that cost the key its place, from before or behind. */
  async blockers(item: Item, sufficient: KubeObject[]): Promise<ObjectRef[]> {
    const wanted = formatKey(item.key);
    const others = this.list.items.filter((object) => !sufficient.includes(object));
    const blockers: KubeObject[] = [];
    for (const other of others.slice(0, MOST_ITEMS_TRIED)) {
      const passes =
        (await this.keysFor([other, ...sufficient])).has(wanted) &&
        (await this.keysFor([...sufficient, other])).has(wanted);
      if (!passes) blockers.push(other);
    }
    // A handler that stops after so many items is blocked by no single one.
    const ahead = this.list.items.slice(0, Math.max(0, this.list.items.indexOf(sufficient[0]!)));
    return (blockers.length > 0 ? blockers : ahead.length > 0 ? ahead : others).slice(0, MOST_ITEMS_TRIED).map(refOf);
  }

  /** In how many orders of the List any of the keys is left out. */
  async orderings(items: readonly Item[]): Promise<{ tried: number; affected: number }> {
    const listed = this.list.items;
    const random = new Random(listed.length);
    const sampled = Math.max(10, Math.min(SAMPLED_ORDERS, Math.floor(50_000 / listed.length)));
    const orders =
      listed.length <= MOST_ITEMS_PERMUTED
        ? permutations(listed)
        : Array.from({ length: sampled }, () => random.shuffled(listed));
    let affected = 0;
    for (const order of orders) {
      const keys = await this.keysFor(order);
      if (items.some(({ key }) => !keys.has(formatKey(key)))) affected++;
    }
    return { tried: orders.length, affected };
  }

  private async keysFor(items: readonly KubeObject[]): Promise<Set<string>> {
    const { keys } = await this.run(items);
    return new Set(keys.filter((key) => typeof key?.name === 'string').map(formatKey));
  }

  private async run(items: readonly KubeObject[]): Promise<Call> {
    const fork = this.world.fork();
    const lists = [{ ...this.list, items }, ...this.held, ...this.call.reads];
    fork.overrideList = (read) => lists.find((list) => isSameList(read, list))?.items;
    const call = fork.begin(this.call.controller, undefined, this.call.argument);
    await startMap(fork, call, this.watch, copyMemory(call.controller.memory));
    return call;
  }
}

function isSameList(a: Read, b: Read): boolean {
  return a.kind === b.kind && equal(a.query, b.query);
}

function permutations<T>(items: readonly T[]): T[][] {
  if (items.length < 2) return [[...items]];
  return items.flatMap((first, index) => permutations(items.toSpliced(index, 1)).map((rest) => [first, ...rest]));
}
