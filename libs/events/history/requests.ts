import type { RecordHead } from '../record.js';
import { align, type Match } from './alignment.js';
import type { Placed } from './entry.js';
import { firstAtLeast } from './order.js';
import { MAX_CREATE_MS } from './origins.js';

/** A change that a watch stream shows, with the state that the stream showed before it. */
export interface WatchedChange {
  record: Placed;
  previous?: RecordHead;
}

/** How far apart an audit log and a recorder may put one write. */
export const WATCH_DELAY_MS = 2000;
const NEIGHBOURS = 6;

const msOf = (time: string | undefined): number => (time === undefined ? NaN : Date.parse(time));

export const timeMsOf = ({ head }: Placed): number => msOf(head.time);

/** Whether the stream learnt of the change from a List, so that earlier changes may have been lost. */
export function followsGap({ record: { head }, previous }: WatchedChange): boolean {
  if (head.operation !== 'removed') return head.listed === true;
  return head.time !== undefined && head.resourceVersion === previous?.resourceVersion;
}

export function couldCause({ head: { operation } }: Placed, change: WatchedChange): boolean {
  const { previous } = change;
  const { head } = change.record;
  const isDeletion = operation === 'delete' || operation === 'delete-collection';
  if (head.operation === 'create') return operation === 'create';
  if (head.operation === 'removed') {
    const wasHeld = previous?.deletedAt !== undefined && previous.finalizers;
    return wasHeld ? operation === 'update' : isDeletion;
  }
  if (!previous) return !isDeletion || head.deletedAt !== undefined;
  const startsDeletion = head.deletedAt !== undefined && previous.deletedAt === undefined;
  return startsDeletion ? isDeletion : operation === 'update';
}

/**
 * Finds the request behind each change, among audited requests sorted by time. Some requests changed nothing, and the
 * two logs have different clocks, so the nearest request alone would often name the wrong user.
 */
export function pairRequests(changes: WatchedChange[], requests: Placed[]): void {
  const timesMs = requests.map(timeMsOf);
  const candidates = changes.map((change, left) => {
    const { time, lastWrite, createdAt, operation } = change.record.head;
    const anchors = [time, lastWrite?.time, operation === 'create' ? createdAt : undefined];
    const nearby = new Set(anchors.flatMap((anchor) => (anchor ? indexesAround(timesMs, Date.parse(anchor)) : [])));
    const score = scorerOf(change);
    const matches = [...nearby].map((right): Match => ({
      left,
      right,
      score: score(requests[right]!, timesMs[right]!),
    }));
    return matches.filter((match) => match.score > 0);
  });
  for (const { left, right } of align(candidates, requests.length)) changes[left]!.record.request = requests[right];
}

function indexesAround(timesMs: number[], anchorMs: number): number[] {
  const middle = firstAtLeast(timesMs, anchorMs);
  const first = Math.max(0, middle - NEIGHBOURS);
  const end = Math.min(timesMs.length, middle + NEIGHBOURS);
  return Array.from({ length: end - first }, (_, offset) => first + offset);
}

/** How much speaks for a request having made this change. Zero rules it out. */
function scorerOf(change: WatchedChange): (request: Placed, requestMs: number) => number {
  const { time, lastWrite, createdAt, operation, resourceVersion } = change.record.head;
  const receivedMs = msOf(time);
  const gapStartMs = followsGap(change) ? msOf(change.previous?.time) : NaN;
  const writtenMs = msOf(lastWrite?.time);
  const createdMs = operation === 'create' ? msOf(createdAt) : NaN;
  return (request, requestMs) => {
    if (!couldCause(request, change)) return 0;
    // The answer to `/scale` has the new version.
    if (request.head.resourceVersion) return request.head.resourceVersion === resourceVersion ? 10 : 0;
    const delayMs = receivedMs - requestMs;
    let score = 0;
    if (Math.abs(delayMs) <= WATCH_DELAY_MS) score += 3 - Math.abs(delayMs) / WATCH_DELAY_MS;
    // A List shows the result of the last write before it.
    else if (delayMs > 0 && requestMs > gapStartMs) score += 1 / (1 + delayMs / 60_000);
    // These two are on the server's clock, so they hold however late or wrong the recorder's is.
    const isLastWriter = lastWrite?.managers.includes(request.head.manager ?? '');
    if (isLastWriter && Math.abs(requestMs - writtenMs) <= WATCH_DELAY_MS) score += 1.5;
    if (Math.abs(requestMs - createdMs) <= MAX_CREATE_MS) score += 1;
    return score;
  };
}
