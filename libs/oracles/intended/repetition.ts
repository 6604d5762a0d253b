// Makes the change that left a difference again and again, and watches what the reconciler keeps.
import type { HistoryEvent } from '#events';
import { equal, getField, isMap, type KubeObject } from '#kube';
import { edit, isOwnCreation, objectOf, touches, type QueueKey, type Write } from '#trial';
import type { FinalState } from '../final-state/final-state.js';
import { seesInside, type Continuation, type Trial } from '../oracle.js';
import { readsOf } from '../presumed-reads.js';
import type { Blamed } from './excuse.js';
import { settable } from './switches.js';

/** Well past the usual limit of ten old revisions. */
const REPEATS = 33;
const SLOW_REPEATS = 18;

/** The writes that the key made in one such run, and the trial. */
export interface Repetition {
  trial: Trial;
  writes: Write[];
}

/** With fresh values; back and forth between the last two, for a field that takes no others; and with time alone. */
export async function* repetitionsOf(difference: Blamed, actual: FinalState): AsyncGenerator<Repetition> {
  const { repaired, seen } = actual;
  const count = seesInside(repaired) ? REPEATS : SLOW_REPEATS;
  const plans = new Map<string, Continuation>();
  const change = changeBehind(difference, actual);
  if (change) {
    const { before, current, position } = change;
    const fresh = editsOf(current, count, (nth) => freshened(before, current, nth));
    const alternating = editsOf(current, count, (nth) => (nth % 2 === 1 ? freshened(before, current, 0) : current));
    plans.set(`fresh ${position}`, { events: fresh }).set(`alternating ${position}`, { events: alternating });
  }
  const periodMs = periodOf(difference.key, actual);
  if (periodMs) plans.set(`time ${periodMs}`, { tailMs: count * periodMs });

  for (const [name, plan] of plans) {
    const trial = await repaired.onceFor('repetition', name, () => repaired.carryOn({ ...plan, standIns: true }));
    yield { trial, writes: trial.seen.writes.slice(seen.writes.length).filter(({ by }) => by?.key === difference.key) };
  }
}

/** An outside edit of a value that is still there: the one that the difference was written after, or else the last of an input. */
function changeBehind(
  difference: Blamed,
  actual: FinalState,
): { before: KubeObject; current: KubeObject; position: number } | undefined {
  const { key, ref } = difference;
  const { writes, final } = actual.seen;
  const written = writes.findLast((write) => write.by?.key === key && objectOf(write).kind === ref.kind);
  const events = [actual.lastWrite(difference)?.event, written?.event];
  const edits = writes.filter(({ by, byStandIn, before, after }) => !by && !byStandIn && before && after).reverse();
  const likely = edits.filter(({ event, id }) => events.includes(event) && !actual.isChild(id));
  const reads = readsOf(actual.repaired, key);
  const ofOtherInputs = edits.filter(
    (write) => !actual.isChild(write.id) && reads.some((read) => touches(write, read)),
  );
  for (const { before, after, position } of [...likely, ...edits.filter(({ id }) => id === key.id), ...ofOtherInputs]) {
    const current = after && final.get(after, after.metadata);
    if (before && current && !equal(freshened(before, current, 1), current)) return { before, current, position };
  }
  return undefined;
}

function editsOf(start: KubeObject, count: number, versionAt: (nth: number) => KubeObject): HistoryEvent[] {
  return Array.from({ length: count }, (_, index) =>
    edit(index === 0 ? start : versionAt(index), versionAt(index + 1)),
  );
}

/** `current`, with the nth fresh value wherever it has another value than `before`. The 0th is the one before. */
function freshened(before: KubeObject, current: KubeObject, nth: number): KubeObject {
  const fresh = freshValue(settable(before, false), settable(current, false), nth) as KubeObject;
  const { apiVersion, kind, metadata } = current;
  return { ...fresh, apiVersion, kind, metadata: { ...metadata, ...fresh.metadata }, status: current['status'] };
}

function freshValue(before: unknown, current: unknown, nth: number): unknown {
  if (before === undefined || current === undefined || equal(before, current)) return current;
  if (Array.isArray(current))
    return Array.isArray(before) ? current.map((item, index) => freshValue(before[index], item, nth)) : current;
  if (isMap(current)) {
    if (!isMap(before)) return current;
    return Object.fromEntries(
      Object.entries(current).map(([key, field]) => [key, freshValue(getField(before, key), field, nth)]),
    );
  }
  if (nth === 0) return before;
  // Steps of two and three, so that a copy of the value is not taken for a counter.
  const step = Math.ceil(2.5 * nth);
  if (typeof current === 'number') return Math.max(current, Number(before) || 0) + step;
  if (typeof current !== 'string') return nth % 2 === 1 ? before : current;
  const digits = /\d+(?=\D*$)/;
  const last = Math.max(Number(digits.exec(current)?.[0]), Number(digits.exec(String(before))?.[0]) || 0);
  if (Number.isSafeInteger(last) && !current.endsWith('=')) return current.replace(digits, String(last + step));
  // Four characters in front keep base64 valid, and a name a name.
  return `a${String(step).padStart(2, '0').slice(-2)}a${current}`;
}

/** How often a key with a timer has been making things. */
function periodOf(key: QueueKey, { seen }: FinalState): number | undefined {
  const requeueAtMs = seen.latest.get(key)?.requeueAtMs;
  if (requeueAtMs === undefined) return undefined;
  const times = seen.writes.filter((write) => isOwnCreation(write) && write.by?.key === key).map(({ atMs }) => atMs);
  const [previous = 0, last = 0] = times.length > 1 ? times.slice(-2) : [];
  return Math.max(last - previous, requeueAtMs - seen.end.atMs, 1000);
}
