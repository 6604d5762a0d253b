import type { HistoryEvent } from '#events';
import { refId } from '#kube';
import {
  divergenceId,
  perturbationsOf,
  scheduleOf,
  triggerOf,
  WHAT_IF_FILE,
  type Divergence,
  type ReconcilerModule,
} from '#replay';
import type { RunContext } from './context.js';
import type { Conviction } from './investigate.js';
import { distinctRefs, type Account } from './oracles/suspect.js';

const MAX_CHANGES = 200;
const MAX_OCCURRENCES = 1000;

export function idOfAccount({ name }: ReconcilerModule, account: Omit<Account, 'trace'>): string {
  return divergenceId(name, { ...account, subjectKind: account.subjectKind ?? '' });
}

/** `alike` are the other times that the same trial showed it, and `events` that trial's. */
export function divergenceOf(
  module: ReconcilerModule,
  { seed, identities, invariants }: RunContext,
  { account, smallest }: Conviction,
  alike: Account[],
  events: HistoryEvent[],
): Divergence {
  const { kind, cause, severity, summary, trigger, blockers = [], trace } = account;
  const id = idOfAccount(module, account);
  const all = [account, ...alike];
  const { startMs, steps } = scheduleOf(events);
  const timeOf = (event: HistoryEvent | undefined): string =>
    new Date(steps.find((step) => step.event === event)?.atMs ?? startMs).toISOString();
  const changes = new Map(
    all
      .flatMap((one) => one.changes)
      .map((change) => [`${refId(change.object)} ${change.path}`, change])
      .reverse() as [string, Divergence['changes'][number]][],
  );
  const occurrences = all.flatMap((one) =>
    one.subjects.map((subject) => ({
      subject,
      trigger: triggerOf(one.trigger),
      staleFrom: timeOf(one.trigger),
      staleUntil: one.healedBy ? timeOf(one.healedBy) : null,
    })),
  );
  return {
    id,
    kind,
    cause,
    severity,
    summary,
    subjects: distinctRefs(all.flatMap(({ subjects }) => subjects)),
    trigger: triggerOf(trigger),
    occurrences: occurrences.slice(0, MAX_OCCURRENCES),
    blockers,
    needs: perturbationsOf(smallest.choices),
    trialsAffected: 0,
    whatIf: smallest.events.some(({ file }) => file === WHAT_IF_FILE),
    changes: [...changes.values()].reverse().slice(0, MAX_CHANGES),
    trace,
    reproduction: {
      format: 'relist-reproduction',
      formatVersion: 1,
      id,
      reconciler: { name: module.name, version: module.version },
      seed,
      ...smallest,
      identities,
      invariants,
      ...(kind === 'recorded-drift' && { drift: true }),
    },
  };
}
