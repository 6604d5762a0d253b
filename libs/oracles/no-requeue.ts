// Time is an input too. A key that has work to do later must have asked to be run then.
import { isTime, groupBy, interleave, POLLING_MS, type Checkpoint, type QueueKey, type Reconcile } from '#trial';
import { placeOf, type Finding } from './finding.js';
import { isPlaceForNotes } from './intended/conventions.js';
import { findMisses } from './missed-reconcile.js';
import { described } from './missed/misses.js';
import { seesInside, type Oracle, type Trial } from './oracle.js';
import { Probe } from './probe.js';
import { FieldSet } from './state/noise.js';

const SECOND_MS = 1000;
const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
/** After the end: at once, at another time of day, and when any certificate of a year has run out. */
const LOOKS_AHEAD_MS = [0, 13 * HOUR_MS, 400 * DAY_MS];
const MOST_WAITS = 40;

/** A key's last run before a long stretch without one. */
interface Wait {
  last: Reconcile;
  at: Checkpoint;
  /** When something woke it again. */
  untilMs: number | undefined;
}

export const noRequeue: Oracle = {
  kind: 'missed-reconcile',
  name: 'no-requeue',
  needs: ['virtual-clock', 'fork', 'sees-reconciles'],
  check: (trial) => trial.once(findOverdue),
};

/** The fields that a collision or a missing timer leaves wrong. They are not reported again as a wrong final state. */
export async function reportedElsewhere(trial: Trial): Promise<FieldSet> {
  if (!seesInside(trial)) return new FieldSet();
  const { collisions } = await trial.once(findMisses);
  return new FieldSet([...collisions, ...(await trial.once(findOverdue))].flatMap(({ fields = [] }) => fields));
}

async function findOverdue(trial: Trial): Promise<Finding[]> {
  if (trial.seen.ending !== 'idle') return [];
  // A perturbation matters only if it costs a key the timer that it otherwise has.
  const timed = trial.choices.length > 0 ? (await trial.baseline()).once(keysWithTimers) : undefined;
  if (timed?.size === 0) return [];
  const waits = waitsIn(trial).filter(({ last }) => timed?.has(last.key) ?? true);
  if (waits.length > MOST_WAITS)
    trial.notes.notChecked.set(
      'no-requeue',
      `The clock was moved on for only ${MOST_WAITS} waits, some of each shape.`,
    );
  const alike = groupBy(waits, ({ last, untilMs }) =>
    [untilMs === undefined, ...last.reads.map(({ kind, items }) => kind + items.length)].join(),
  );
  const findings = new Map<QueueKey, Finding>();
  const chosen = interleave(alike).slice(0, MOST_WAITS);
  for (const wait of chosen.sort((a, b) => a.at.position - b.at.position)) {
    const finding = findings.has(wait.last.key) ? undefined : await overdue(trial, wait);
    if (finding) findings.set(wait.last.key, finding);
  }
  return [...findings.values()];
}

function keysWithTimers({ seen }: Trial): Set<QueueKey> {
  return new Set(seen.reconciles.filter(({ requeueAtMs }) => requeueAtMs !== undefined).map(({ key }) => key));
}

function waitsIn({ seen }: Trial): Wait[] {
  const waits: Wait[] = [];
  const next = new Map<QueueKey, Reconcile>();
  let checkpoint = seen.checkpoints.length - 1;
  for (let index = seen.reconciles.length - 1; index >= 0; index--) {
    const last = seen.reconciles[index]!;
    const untilMs = next.get(last.key)?.startedMs;
    next.set(last.key, last);
    while ((seen.checkpoints[checkpoint - 1]?.reconciles ?? 0) > index) checkpoint--;
    if (!last.readClock || last.failure || (last.requeueAtMs ?? last.retryAtMs) !== undefined) continue;
    const isLong = untilMs === undefined ? seen.latest.get(last.key) === last : untilMs - last.startedMs > POLLING_MS;
    const at = seen.checkpoints[checkpoint];
    if (isLong && at && !at.suspended.has(last.key)) waits.push({ last, at, untilMs });
  }
  return waits;
}

async function overdue(trial: Trial, { last, at, untilMs }: Wait): Promise<Finding | undefined> {
  const { key } = last;
  const times = untilMs === undefined ? LOOKS_AHEAD_MS.map((aheadMs) => trial.seen.end.atMs + aheadMs) : [untilMs];
  for (const atMs of times) {
    const probe = await Probe.run(trial, at, { key, atMs });
    // A note of when it last ran is as good late as early.
    const work = probe.differences.filter(({ path, before }) => !(isPlaceForNotes(path) && isTime(before)));
    if (work.length === 0) continue;
    const soon = await Probe.run(trial, at, { key, atMs: at.atMs + SECOND_MS });
    const anyway = new FieldSet(soon.differences);
    const differences = work.filter((difference) => !anyway.overlaps(difference));
    if (differences.length === 0) continue;
    const later = duration(atMs - last.startedMs);
    return {
      ...described({ key, at, probe, differences, mayMend: false }),
      ...placeOf(last),
      cause: 'no-requeue',
      untilMs,
      shownBy: undefined,
      formerly: trial.choices.length > 0 ? { kind: 'fault-dependent', cause: 'fault' } : undefined,
      summarize: (subjects) =>
        `${subjects} went stale as time passed: it has work to do within ${later} of its last reconcile, and no timer will wake it.`,
    };
  }
  return undefined;
}

function duration(ms: number): string {
  if (ms > 2 * DAY_MS) return `${Math.ceil(ms / DAY_MS)} days`;
  return ms > 2 * HOUR_MS ? `${Math.ceil(ms / HOUR_MS)} hours` : `${Math.ceil(ms / 60_000)} minutes`;
}
