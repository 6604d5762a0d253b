import type { HistoryEvent } from '#events';
import { formatRef, groupKind, refId } from '#kube';
import { enumerate } from '#oracles';
import type { RunContext } from '../context.js';
import type { Case, Checkpoint, Trial } from '../trial.js';
import { findBlockers, type MissedWindow } from './blockers.js';
import type { Account } from './suspect.js';

/** After this many errors in a row, the next retry is further off than a patient wait. */
const BACKED_OFF_ERRORS = 6;

export interface Miss extends MissedWindow {
  trial: Trial;
  /** The first rest at which something was stale. */
  at: Checkpoint;
  trigger: HistoryEvent;
  healedBy?: HistoryEvent;
}

function accountOf(miss: Miss, cause: string, reason: string, isCertain = true): Account {
  const { subjects, trigger, healedBy, stale, at, trial } = miss;
  const hasTimers = !!at.queue && (at.queue.timers > 0 || at.queue.errors >= BACKED_OFF_ERRORS);
  const what = `${formatRef(trigger.ref)} was ${trigger.action === 'exists' ? 'create' : trigger.action}d`;
  const timers = hasTimers ? ' Its metrics show timers or retries, which may mend this later.' : '';
  return {
    kind: 'missed-reconcile',
    cause,
    severity: isCertain && !hasTimers ? 'error' : 'warning',
    summary: `${enumerate(subjects.map(formatRef))} went stale when ${what}: ${reason}.${timers}`,
    subjects,
    subjectKind: groupKind(subjects[0]!),
    triggerKind: groupKind(trigger.ref),
    trigger,
    healedBy,
    changes: stale.map(({ change }) => change),
    trace: trial.traffic.trace,
  };
}

/** The cause, as far as the trial's own traffic tells it. */
export function outlineMiss(miss: Miss): Account {
  const { trial, trigger, subjects, stale, before, at } = miss;
  const { kind } = trigger.ref;
  if (!trial.traffic.watched.has(groupKind(trigger.ref)))
    return accountOf(miss, 'no-watch', `it reads ${kind} objects, and nothing watches that kind`);
  const isOwnEvent = subjects.some((subject) => refId(subject) === refId(trigger.ref));
  const concerned = new Set([...subjects, ...stale.map(({ ref }) => ref)].map(refId));
  const reacted = trial.traffic.writes.some(
    ({ landed, change }) => landed > before.landed && landed <= at.landed && concerned.has(change.id),
  );
  // Some programs treat what they find at their start differently from what is created later, and mean to.
  if (reacted)
    return accountOf(
      miss,
      'unfinished',
      'the program reacted, but a restart does more',
      !isOwnEvent || trigger.action !== 'create',
    );
  return isOwnEvent
    ? accountOf(miss, 'filtered', `${kind} objects are watched, but the program did not act on that event`)
    : accountOf(
        miss,
        'not-mapped',
        `${kind} objects are watched, but that event is filtered out or not mapped to the key`,
      );
}

export async function explainMiss(context: RunContext, miss: Miss, { choices }: Case): Promise<Account> {
  if (choices.some(({ perturbation }) => perturbation === 'api-error')) {
    // Without metrics, a slow retry looks like none.
    const isCertain = miss.at.queue !== undefined;
    const reason = `a write failed, and ${isCertain ? 'it was never' : 'in the time that Relist waited it was not'} tried again`;
    return { ...accountOf(miss, 'swallowed-error', reason, isCertain), triggerKind: undefined };
  }
  const outline = outlineMiss(miss);
  const blockers =
    outline.cause === 'no-watch' || outline.cause === 'filtered' ? [] : await findBlockers(context, miss);
  if (blockers.length === 0) return outline;
  const reason = `the program ignores that event while ${enumerate(blockers.map(formatRef))} ${blockers.length > 1 ? 'exist' : 'exists'}`;
  return { ...accountOf(miss, 'early-return', reason), blockers };
}
