import { requireInOrder, secondsAfter, type Clue, type History, type Stretch, type Window } from '#events';
import { groupKind } from '#kube';
import type { Divergence, DivergenceKind, Report } from '#replay';
import { countBy } from '#trial';
import { DEFAULT_GRACE_SECONDS, isChosen, type CheckOptions } from './options.js';
import { troublesIn } from './troubles.js';

/** Long enough for the slowest fight and the longest backoff to show. */
const LOOK_BACK_SECONDS = 3600;

/** A stretch of a log, with the times at which it begins and ends where the log has them. */
export interface Span extends Stretch {
  from?: string;
  to?: string;
}

/** All that a check learns from a whole `History`. It is plain data, so that the rules can run in another process. */
export interface Examination {
  /** What is judged. */
  window: Span;
  /** That, with enough on both sides to tell how long a rule stayed false. */
  context: Span;
  /** Nothing lists the objects that nobody wrote, so one that the log never shows may yet exist. */
  showsOnlyWrites: boolean;
  events: number;
  writes: Record<string, number>;
  sought: DivergenceKind[];
  notChecked: NonNullable<Report['notChecked']>;
  doubts: string[];
  warnings: string[];
  divergences: Divergence[];
}

/** Finds the log's own trouble. */
export async function examine(history: History, options: CheckOptions): Promise<Examination> {
  const { from, to, newRecords, graceSeconds = DEFAULT_GRACE_SECONDS } = options;
  requireInOrder(history.outline, { from, to });
  const asked = history.windowOf({ from, to });
  const first = Math.max(asked.first, newRecords === undefined ? 1 : history.firstFromLast(newRecords));
  const endTime = history.evidence(asked).endTime;
  const startTime = first > asked.first ? (history.outline[first - 1]?.time ?? endTime) : asked.fromTime;
  const window = { first, last: asked.last, from: startTime ?? history.tally.from, to: endTime };
  const around = surroundings(history, { ...asked, fromTime: startTime }, graceSeconds);

  const isWanted = ({ ref }: Clue): boolean => isChosen(options, ref);
  // What goes on in new records may have begun before them.
  const all = history.evidence({ ...asked, first: Math.max(asked.first, Math.min(first, around.first)) });
  const evidence = { ...all, entries: all.entries.filter(isWanted), earlier: all.earlier.filter(isWanted) };
  const end = { sequence: window.last, time: endTime };
  const { divergences, warnings } = await troublesIn({ evidence, end, firstNew: first });

  const events = evidence.entries.filter(({ sequence }) => sequence >= first);
  const writes = events.filter(({ action, refusal }) => action !== 'exists' && !refusal);
  const blind = blindSpots(history, endTime);
  const isEmpty = newRecords === undefined ? events.length === 0 : history.tally.records === 0;
  return {
    window,
    context: { ...around, from: history.tally.from, to: history.evidence(around).endTime },
    showsOnlyWrites: history.tally.sources.join() === 'audit',
    events: events.length,
    writes: countBy(writes, ({ ref }) => groupKind(ref)),
    sought: (['rejected-write', 'hot-loop', 'stuck-deletion'] as const).filter((kind) => !blind[kind]),
    notChecked: [
      ...Object.entries(blind).flatMap(([check, reason]) => (reason ? { check, reason } : [])),
      ...bodilessGaps(writes),
    ],
    doubts: isEmpty ? [emptiness(history, options)] : [],
    warnings: [...warnings, ...history.allWarnings],
    divergences,
  };
}

function surroundings(history: History, window: Window, graceSeconds: number): Window {
  if (!history.outline.some(({ time }) => time)) return { first: 1, last: window.last };
  const { fromTime, toTime } = window;
  // A log goes on past its last event, for as long as reads and renewals show that nothing changed.
  const end = window.last < history.outline.length ? String(window.last) : undefined;
  return history.windowOf({
    from: fromTime && secondsAfter(fromTime, -Math.max(LOOK_BACK_SECONDS, graceSeconds)),
    to: toTime ? secondsAfter(toTime, graceSeconds) : end,
  });
}

/** Why a kind of trouble could not show in this log, even if the cluster had it. */
function blindSpots({ tally, outline }: History, endTime: string | undefined): Partial<Record<DivergenceKind, string>> {
  const hasChanges = outline.some(({ action }) => action === 'update' || action === 'delete');
  const isFeed = tally.sources.includes('audit') || tally.sources.includes('watch');
  return {
    'rejected-write': tally.sources.includes('audit') ? undefined : 'Only an audit log shows refused writes.',
    'hot-loop': isFeed || hasChanges ? undefined : 'The log holds one state, and no changes.',
    'stuck-deletion': endTime ? undefined : 'The log has no times, so nothing says how long a deletion has taken.',
  };
}

function bodilessGaps(writes: readonly Clue[]): Examination['notChecked'] {
  const count = writes.filter(({ bodiless }) => bodiless).length;
  if (count === 0) return [];
  const reason = `${count} of the writes have no body. Among those, only a loop of 50 quick writes shows, and no deletion is known to be stuck.`;
  return [{ check: 'writes without a body', reason }];
}

function emptiness({ outline }: History, { from, to, namespace }: CheckOptions): string {
  if (outline.length === 0) return 'The log has no events. `relist inspect` says what was skipped, and why.';
  const narrowing = [(from ?? to) && 'the window', namespace?.length && 'those namespaces'].filter(Boolean);
  return `Nothing happened in ${narrowing.join(' in ')}. Widen the check; \`relist inspect\` shows what the log holds, and when.`;
}
