import { versionOf } from '../record.js';
import { isFromServer } from '../seal.js';
import { groupBy, type Placed } from './entry.js';

/**
 * Puts changes, given in arrival order, into one line and numbers them. Those with times go by time; streams without
 * merge by resourceVersion; what has neither follows the record that arrived before it.
 */
export function putInOrder(changes: Placed[]): Placed[] {
  const leaders: { change: Placed; time?: string; version: number; followers: Placed[] }[] = [];
  const first: Placed[] = [];
  const streamVersions = new Map<string, number>();
  const timedFiles = new Set(changes.flatMap(({ head }) => (head.time ? head.file : [])));
  for (const change of changes) {
    const { head, ref } = change;
    const version = versionOf(head);
    const keepsItsPlace = timedFiles.has(head.file) && head.source === 'audit';
    if (head.time) leaders.push({ change, time: head.time, version, followers: [] });
    else if (version >= 0 && !keepsItsPlace) {
      // A stream keeps its own order, although the List that it starts from goes by name.
      const stream = isFromServer(head) && head.source !== 'audit' ? `${head.file}\n${ref.kind}` : head.file;
      streamVersions.set(stream, Math.max(version, streamVersions.get(stream) ?? 0));
      leaders.push({ change, version: streamVersions.get(stream)!, followers: [] });
    } else (leaders.at(-1)?.followers ?? first).push(change);
  }
  const timed = leaders
    .filter(({ time }) => time)
    .sort((a, b) => compareText(a.time!, b.time!) || a.version - b.version || 0);
  const untimed = leaders.filter(({ time }) => !time).sort((a, b) => a.version - b.version);
  const merged = [];
  let next = 0;
  for (const leader of timed) {
    while (next < untimed.length && untimed[next]!.version < leader.version) merged.push(untimed[next++]!);
    merged.push(leader);
  }
  const line = first.concat(
    merged.concat(untimed.slice(next)).flatMap(({ change, followers }) => [change, ...followers]),
  );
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
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle]! < value) low = middle + 1;
    else high = middle;
  }
  return low;
}
