import { evidenceIn, type History, type HistorySource } from '#events';
import { groupKind } from '#kube';
import { asJson, type Report, type Reproduction } from '#replay';
import { NO_RECONCILER } from '#reporting';
import { examine, type Examination } from './examine.js';
import type { CheckOptions } from './options.js';
import { checkRules } from './rules.js';
import { troublesIn } from './troubles.js';

export async function check(history: History, options: CheckOptions = {}): Promise<Report> {
  const startedMs = Date.now();
  return finishCheck(history, await examine(history, options), options, startedMs);
}

/** Adds the rules to what `examine` found in the same log, with the same options. */
export async function finishCheck(
  source: HistorySource,
  examination: Examination,
  options: CheckOptions,
  startedMs = Date.now(),
): Promise<Report> {
  const rules = await checkRules(source, examination, options);
  const { window, events, writes } = examination;
  const divergences = [...examination.divergences, ...rules.divergences].sort(
    (a, b) => a.severity.localeCompare(b.severity) || (a.trigger?.sequence ?? 0) - (b.trigger?.sequence ?? 0),
  );
  const metAnObject = Object.values(rules.objects).some((count) => count > 0);
  const sought = [...examination.sought, ...(metAnObject ? (['invariant'] as const) : [])];
  const doubts = [...examination.doubts, ...rules.doubts];
  if (sought.length === 0 && doubts.length === 0)
    doubts.push('No trouble could show in this log, and no rule met an object. Give --invariants, or an audit log.');
  const untimed = { check: 'earlier states', reason: 'The log has no times, so rules are checked only at its end.' };
  const hasError = divergences.some(({ severity }) => severity === 'error');
  const verdict = hasError ? 'diverged' : doubts.length > 0 ? 'inconclusive' : 'clean';
  return asJson({
    reconciler: { ...NO_RECONCILER, digest: '' },
    verdict,
    inconclusive: verdict === 'inconclusive' ? doubts : undefined,
    seed: 0,
    trials: 0,
    perturbations: [],
    events: { replayed: events, skipped: {} },
    coverage: {
      reconciles: 0,
      writes,
      invariants: rules.objects,
      faults: {},
      waiting: [],
      log: { from: window.from, to: window.to, sought },
    },
    notChecked: [
      ...examination.notChecked,
      ...rules.notChecked,
      ...(metAnObject && !window.from && sought.includes('hot-loop') ? [untimed] : []),
    ],
    warnings: [...doubts, ...rules.warnings, ...examination.warnings],
    timing: { totalMs: Date.now() - startedMs, trialsPerSecond: 0 },
    divergences,
  });
}

/** Checks the few events that a check's reproduction holds. */
export async function reproduceCheck({ events, invariants, check: settings }: Reproduction): Promise<Report> {
  const { endTime, graceSeconds } = settings ?? {};
  const from = events.find(({ time }) => time)?.time;
  const span = { first: 0, last: events.at(-1)?.sequence ?? 0, from, to: endTime };
  const sought = { evidence: evidenceIn(events, endTime), end: { sequence: span.last, time: endTime }, firstNew: 0 };
  const isOfRule = invariants.length > 0;
  const examination: Examination = {
    ...(isOfRule ? { divergences: [], warnings: [] } : await troublesIn(sought)),
    window: span,
    context: span,
    showsOnlyWrites: false,
    events: events.length,
    writes: {},
    sought: isOfRule ? [] : ['rejected-write', 'hot-loop', 'stuck-deletion'],
    notChecked: [],
    doubts: [],
  };
  const kinds = [...new Set(events.map(({ ref }) => groupKind(ref)))];
  return finishCheck({ kinds: async () => kinds, events: async () => events }, examination, {
    invariants,
    graceSeconds,
  });
}
