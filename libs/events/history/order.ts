import { versionOf } from '../record.js';
import { isFromServer } from '../seal.js';
import { groupBy, type Placed } from './entry.js';

/**
 * Puts changes, given in arrival order, into one line and numbers them. Those with times go by time; streams without
 * merge by resourceVersion; what has neither follows the record that arrived before it.
 */
export function putInOrder(changes: Placed[]): Placed[] {
  const timed: Placed[] = [];
  const untimed: { change: Placed; version: number }[] = [];
  /** By the change that they follow. Those under `undefined` come first. */
  const followers = new Map<Placed | undefined, Placed[]>();
  const streamVersions = new Map<string, number>();
  const timedFiles = new Set<string>();
  for (const { head } of changes) if (!timedFiles.has(head.file) && head.time) timedFiles.add(head.file);
  let leader: Placed | undefined;
  for (const change of changes) {
    const { head, ref } = change;
    const keepsItsPlace = timedFiles.has(head.file) && head.source === 'audit';
    if (head.time) {
      timed.push(change);
      leader = change;
    } else if (versionOf(head) >= 0 && !keepsItsPlace) {
      // A stream keeps its own order, although the List that it starts from goes by name.
      const stream = isFromServer(head) && head.source !== 'audit' ? `${head.file}\n${ref.kind}` : head.file;
      const version = Math.max(versionOf(head), streamVersions.get(stream) ?? 0);
      streamVersions.set(stream, version);
      untimed.push({ change, version });
      leader = change;
    } else if (followers.has(leader)) followers.get(leader)!.push(change);
    else followers.set(leader, [change]);
  }
  timed.sort((a, b) => compareText(a.head.time!, b.head.time!) || versionOf(a.head) - versionOf(b.head) || 0);
  untimed.sort((a, b) => a.version - b.version);
  const line = followers.get(undefined) ?? [];
  const append = (change: Placed): void => {
    line.push(change);
    for (const follower of followers.get(change) ?? []) line.push(follower);
  };
  let next = 0;
  for (const change of timed) {
    while (next < untimed.length && untimed[next]!.version < versionOf(change.head)) append(untimed[next++]!.change);
    append(change);
  }
  for (const { change } of untimed.slice(next)) append(change);
  line.forEach((change, index) => (change.order = index));
  orderEachObjectByVersion(line);
  return line.sort((a, b) => a.order - b.order);
}

/** Responses finish in any order, and clocks differ between servers. */
function orderEachObjectByVersion(line: Placed[]): void {
  const versioned = line.filter(({ head }) => versionOf(head) >= 0 && (head.time || isFromServer(head)));
  for (const writes of groupBy(versioned, ({ id, head }) => `${id}\n${head.uid}`).values()) {
    const places = writes.map(({ order }) => order);
    const rank = ({ head }: Placed): number => (head.source !== 'audit' ? 2 : head.operation === 'create' ? 0 : 1);
    writes.sort((a, b) => versionOf(a.head) - versionOf(b.head) || rank(a) - rank(b));
    writes.forEach((write, index) => (write.order = places[index]!));
  }
}

export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

export function firstAtLeast<T>(sorted: T[], value: T): number {
  return countWhile(sorted.length, (index) => sorted[index]! < value);
}

/** How many indexes pass a test that, once it has failed, fails for all later ones. */
export function countWhile(length: number, passes: (index: number) => boolean): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}
