import sortedBtree from 'sorted-btree';

const BTree = sortedBtree.default;
const compare = (a: string, b: string): number => (a === b ? 0 : a < b ? -1 : 1);
const STOP = { break: 0 };

/** Sorts behind every key. */
export const LAST = '\uffff';

/** A sorted map that forks in constant time: both sides copy a node before they first change it. */
export class Tree<V> {
  constructor(private readonly tree = new BTree<string, V>(undefined, compare)) {}

  get size(): number {
    return this.tree.size;
  }

  fork(): Tree<V> {
    return new Tree(this.tree.clone());
  }

  get(key: string): V | undefined {
    return this.tree.get(key);
  }

  set(key: string, value: V): void {
    this.tree.set(key, value);
  }

  delete(key: string): void {
    this.tree.delete(key);
  }

  /** The first key that is not below `key`. */
  keyFrom(key: string): string | undefined {
    return this.tree.getPairOrNextHigher(key)?.[0];
  }

  /** Visits the entries from `from` and below `to`, in order, until `visit` returns false. */
  scan(from: string, to: string, visit: (value: V, key: string) => boolean | void): void {
    this.tree.forRange(from, to, false, (key, value) => (visit(value, key) === false ? STOP : undefined));
  }

  valuesUnder(prefix: string): V[] {
    const values: V[] = [];
    this.scan(prefix, prefix + LAST, (value) => void values.push(value));
    return values;
  }
}
