// Whether a run of writes has stopped is judged by its own pace: a fight of two resyncs rests for minutes, and a
// controller that wakes itself never does.
import type { Clue } from '#events';

const RECENT_WRITES = 10;
/** More than two, since a controller that backs off doubles each pause. */
const PAUSES_UNTIL_STOPPED = 3;
const LEAST_QUIET_MS = 4000;
/** Over twice controller-runtime's longest backoff. */
const MOST_QUIET_MS = 40 * 60_000;
/** So many writes after a run has stopped are only edits. */
const MOST_STRAGGLERS = 3;

export type Moment = Pick<Clue, 'sequence' | 'time'>;

export function hasStopped(run: readonly Moment[], now: Moment): boolean {
  const moments = [...run.slice(-RECENT_WRITES), now];
  const isTimed = moments.every(({ time }) => time);
  // Without times, the events in between are the clock.
  const places = moments.map(({ time, sequence }) => (isTimed ? Date.parse(time!) : sequence));
  const pauses = places.slice(1).map((place, index) => place - places[index]!);
  const silence = pauses.pop() ?? 0;
  const quiet = PAUSES_UNTIL_STOPPED * Math.max(0, ...pauses);
  return silence > (isTimed ? Math.min(MOST_QUIET_MS, Math.max(LEAST_QUIET_MS, quiet)) : quiet);
}

/** Whoever ends a loop often edits its object soon after, which is no sign that the loop is back. */
export function withoutStragglers(run: Clue[]): Clue[] {
  for (let end = Math.max(RECENT_WRITES, run.length - MOST_STRAGGLERS); end < run.length; end++) {
    const earlier = run.slice(0, end);
    if (hasStopped(earlier, run[end]!)) return earlier;
  }
  return run;
}
