import { formatRef, refId } from '../kube/object.js';
import type { Divergence, Report } from '../replay/report.js';
import { coverageLines } from './coverage-text.js';
import { writeDivergence } from './divergence-text.js';
import { isCheck, subjectName } from './no-reconciler.js';
import { count, firstFew, Page, type Span } from './page.js';

export interface TextOptions {
  colour?: boolean;
  /** What the reconciler says that it is. */
  description?: string;
  /** The command that gives the same report. */
  rerun?: string;
  /** Where reproductions were saved, by divergence id. */
  files?: Map<string, string>;
}

export function formatReport(report: Report, options: TextOptions = {}): string {
  const page = new Page(options.colour);
  for (const divergence of report.divergences) {
    writeDivergence(page, divergence, report.trials, options.files?.get(divergence.id));
    page.line();
  }
  const { inconclusive = [] } = report;
  writeNotes(
    page,
    report.warnings.filter((warning) => !inconclusive.includes(warning)),
  );
  page.line(...verdictSpans(report));
  page.field('because', ...inconclusive);
  if (options.description) page.field('about', options.description);
  page.field('events', eventsText(report));
  page.field('fidelity', ...fidelityLines(report));
  writeCoverage(page, report);
  writeTrials(page, report, options.rerun);
  return page.toString();
}

/** Of a replay that has not ended, and so has no count of trials. */
export function formatDivergences(divergences: readonly Divergence[]): string {
  const page = new Page(false);
  for (const divergence of divergences) {
    writeDivergence(page, divergence);
    page.line();
  }
  return page.toString();
}

export function nameOf({ reconciler }: Report): string {
  return subjectName(reconciler);
}

export function writeNotes(page: Page, notes: string[]): void {
  for (const note of notes) page.line(['yellow', 'note'], `: ${note}`);
  if (notes.length > 0) page.line();
}

export function verdictSpans(report: Report): Span[] {
  const errors = report.divergences.filter(({ severity }) => severity === 'error').length;
  const warnings = report.divergences.length - errors;
  const found = [errors > 0 && count(errors, 'error'), warnings > 0 && count(warnings, 'warning')].filter(Boolean);
  const tone = errors > 0 ? 'red' : report.verdict === 'clean' ? 'green' : 'yellow';
  const nothing = report.verdict === 'inconclusive' ? 'could not be judged' : 'has no divergence';
  return [[tone, report.verdict], `: ${nameOf(report)} ${found.length > 0 ? `has ${found.join(' and ')}` : nothing}`];
}

export function writeCoverage(page: Page, { coverage, notChecked = [], accepted = [] }: Report): void {
  if (coverage) page.field('checked', ...coverageLines(coverage));
  page.field(
    'accepted',
    ...firstFew(accepted, ({ kind, object = '', path, reason, count: amount }) => [
      [`${amount} ${kind} in ${object} ${path}`.trimEnd(), ['dim', `  ${reason}`]],
    ]),
  );
  page.field('unchecked', ...notChecked.map(({ check, reason }): Span[] => [check, ['dim', `  ${reason}`]]));
}

export function writeTrials(page: Page, { reconciler, trials, seed, perturbations }: Report, rerun?: string): void {
  if (!isCheck(reconciler)) {
    page.field('trials', `${trials.toLocaleString('en-US')}, with ${perturbations.join(', ') || 'no perturbation'}`);
    page.field('seed', String(seed));
  }
  if (rerun) page.field('run again', rerun);
}

export function eventsText({ reconciler, events: { replayed, skipped } }: Report): string {
  const reasons = Object.entries(skipped).filter(([, amount]) => amount > 0);
  const list = reasons.map(([reason, amount]) => `${amount} ${reason}`).join(', ');
  return `${replayed} ${isCheck(reconciler) ? 'checked' : 'replayed'}${list && `; skipped ${list}`}`;
}

function fidelityLines({ fidelity }: Report): (Span[] | string)[] {
  if (!fidelity) return [];
  const { matched, differing, missing = [] } = fidelity;
  const absent = new Set(missing.map(refId));
  const causes =
    missing.length > 0 ? `; ${missing.length} missing, ${differing.length - missing.length} different` : '';
  return [
    `${matched} of ${count(matched + differing.length, 'object')} ended as the recorded controller left them${causes}`,
    ...firstFew(differing, (ref) => [`  ${absent.has(refId(ref)) ? 'missing' : 'differs'}: ${formatRef(ref)}`]),
  ];
}
