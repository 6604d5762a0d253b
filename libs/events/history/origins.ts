import { hasWholeBody, versionOf } from '../record.js';
import { groupBy, type Placed } from './entry.js';
import { compareText } from './order.js';

/** Where an object whose creation the log does not show enters the history. */
export interface Origin {
  record: Placed;
  order: number;
  time?: string;
  /** The record shows it terminating, after a delete that the log has without a body. */
  isDeletedLater?: boolean;
}

export interface Clock {
  /** When the log begins. */
  start?: string;
  /** A fractional order, just before the first change at or after that time. */
  orderAt(time: string): number;
}

/** Orders below this are before the log's start. */
export const START = -1;
const STEP = 1 / 64;
// A creationTimestamp is cut to the second, and set before admission webhooks run.
export const MAX_CREATE_MS = 15_000;

/** One origin for each life of the object that has a body in the log but no recorded creation, oldest first. */
export function originsOf(changes: Placed[], sightings: Placed[], clock: Clock): Origin[] {
  const done = changes.filter(({ head }) => !head.refusal);
  const shown = done.filter(({ head }) => hasWholeBody(head));
  const lives = groupBy([...shown, ...sightings], ({ head }) => head.uid ?? '');
  // Records without a uid belong to whichever life is under way.
  if (lives.size > 1 && shown[0]?.head.uid !== undefined) lives.delete('');
  const earliest = [...lives.values()].flatMap((records) => earliestOf(records, shown[0]) ?? []);
  earliest.sort((a, b) => compareAge(a, b) || a.position - b.position);
  const origins: Origin[] = [];
  for (const record of earliest) {
    const origin = place(record, done, origins.at(-1), clock);
    const isItsDeletion = ({ head, order }: Placed): boolean =>
      head.operation === 'delete' && !head.form && order > origin.order && order < record.order;
    origins.push({ ...origin, isDeletedLater: record.head.deletedAt !== undefined && done.some(isItsDeletion) });
  }
  return origins;
}

function earliestOf(records: Placed[], firstShown: Placed | undefined): Placed | undefined {
  const written = records.find(({ head }) => head.operation !== 'seen');
  const seen = records.filter(({ head }) => head.operation === 'seen').sort((a, b) => compareVersions(a, b));
  if (written?.head.operation === 'create') return undefined;
  if (!written) {
    // A creation logged without its response has no uid to be recognised by.
    const created = firstShown?.head.operation === 'create' && !firstShown.head.uid && firstShown.head.time;
    return created && isCreatedAt(seen[0]!, created) ? undefined : seen[0];
  }
  if (written.head.source === 'manifests') return seen[0];
  return seen[0] && compareVersions(seen[0], written) <= 0 ? seen[0] : written;
}

/** Without versions to go by, a snapshot is taken to be the later one. */
function compareVersions(a: Placed, b: Placed): number {
  const difference = versionOf(a.head) - versionOf(b.head);
  return Number.isNaN(difference) ? compareText(a.head.time ?? '~', b.head.time ?? '~') : difference;
}

function compareAge(a: Placed, b: Placed): number {
  const [first, second] = [a.head.createdAt, b.head.createdAt];
  return (first && second && compareText(first, second)) || versionOf(a.head) - versionOf(b.head) || 0;
}

function isCreatedAt({ head }: Placed, time: string): boolean {
  return !head.createdAt || Math.abs(Date.parse(time) - Date.parse(head.createdAt)) <= MAX_CREATE_MS;
}

function place(record: Placed, done: Placed[], older: Origin | undefined, clock: Clock): Origin {
  const { uid, createdAt } = record.head;
  const firstOwn = done.find((change) => change === record || (uid !== undefined && change.head.uid === uid));
  const before = done.filter(({ order }) => order < (firstOwn?.order ?? Infinity));
  const isOlder = (change: Placed): boolean =>
    change.head.uid !== undefined &&
    change.head.uid !== uid &&
    (firstOwn !== undefined || compareAge(change, record) < 0);
  const lastOlder = before.findLast(isOlder);
  let after = Math.max(lastOlder?.order ?? -Infinity, older?.order ?? -Infinity);
  const creation = before.findLast(
    ({ head, order }) =>
      order > after && head.operation === 'create' && !head.form && isCreatedAt(record, head.time ?? createdAt!),
  );
  if (creation) return { record, order: creation.order + STEP, time: creation.head.time };
  const isLate = createdAt !== undefined && clock.start !== undefined && createdAt > clock.start;
  if (after === -Infinity && !isLate) return { record, order: START - 1 / (record.position + 1) };
  // The earlier life ends first, even if that was within the same second.
  const ending = before.find(({ head, order }) => order > after && head.operation === 'delete' && !head.uid);
  if (after > -Infinity && ending && lastOlder?.head.operation !== 'delete') after = ending.order;
  const byVersion = record.head.operation === 'seen' ? Math.max(record.order, START) : record.order - STEP;
  const order = Math.max(isLate ? clock.orderAt(createdAt) : byVersion, after + STEP);
  return { record, order: Math.min(order, (firstOwn?.order ?? Infinity) - STEP), time: isLate ? createdAt : undefined };
}
