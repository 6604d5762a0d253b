import { formatRef } from '../kube/object.js';
import type { Comparison, Report, UpgradeStep } from '../replay/report.js';
import { changeLines } from './change-text.js';
import { titleOf, writeDivergence } from './divergence-text.js';
import { firstFew, Page, type Span } from './page.js';
import { nameOf, verdictSpans, writeNotes, writeTrials, type TextOptions } from './report-text.js';

/** Each divergence once, then the story version by version, then how the outcomes differ. */
export function formatComparison(comparison: Comparison, options: TextOptions = {}): string {
  const { versions, changes, upgrades = [], regressed } = comparison;
  const first = versions[0];
  const last = versions.at(-1);
  if (!first || !last) return '';
  const page = new Page(options.colour);

  writeDivergences(page, versions, options.files);
  writeNotes(page, [...new Set(versions.flatMap((report) => report.warnings))]);
  for (const [index, report] of versions.entries()) writeVersion(page, report, versions[index - 1]);
  page.line();
  for (const step of upgrades) writeUpgrade(page, step);

  const outcome = `The final objects of ${nameOf(first)} and ${nameOf(last)}`;
  page.line(['bold', `${outcome} ${changes.length > 0 ? 'differ' : 'do not differ'}`]);
  page.field('changes', ...changeLines(changes, first.reconciler.version, last.reconciler.version));
  page.line();

  page.line(...conclusion(regressed, first, last, versions));
  if (options.description) page.field('about', options.description);
  writeTrials(page, last, options.rerun);
  return page.toString();
}

function has(report: Report | undefined, id: string): boolean {
  return report?.divergences.some((divergence) => divergence.id === id) ?? false;
}

function writeDivergences(page: Page, versions: Report[], files?: Map<string, string>): void {
  for (const [index, report] of versions.entries()) {
    for (const divergence of report.divergences) {
      if (versions.slice(index + 1).some((later) => has(later, divergence.id))) continue;
      writeDivergence(page, divergence, report.trials, files?.get(divergence.id));
      const affected = versions.filter((version) => has(version, divergence.id));
      page.field('versions', affected.map(({ reconciler }) => reconciler.version).join(', '));
      page.line();
    }
  }
}

function writeVersion(page: Page, report: Report, previous: Report | undefined): void {
  page.line(...verdictSpans(report));
  for (const divergence of previous?.divergences ?? []) {
    if (!has(report, divergence.id)) page.field('fixed', [['green', titleOf(divergence)], `  ${divergence.id}`]);
  }
  for (const divergence of report.divergences) {
    const label = !previous ? 'has' : has(previous, divergence.id) ? 'still has' : 'introduced';
    page.field(label, [
      [divergence.severity === 'error' ? 'red' : 'yellow', titleOf(divergence)],
      `  ${divergence.id}`,
    ]);
  }
}

function writeUpgrade(page: Page, { from, to, refused, deleted, restarted }: UpgradeStep): void {
  const isHarmless = refused.length + deleted.length + restarted.length === 0;
  page.line(['bold', `From ${from} to ${to}`], isHarmless ? ': nothing is refused, deleted or restarted' : '');
  page.field('refused', ...firstFew(refused, ({ object, message }) => [[`${formatRef(object)}: `, ['red', message]]]));
  page.field('deleted', ...firstFew(deleted, (ref) => [formatRef(ref)]));
  page.field('restarted', ...firstFew(restarted, (ref) => [formatRef(ref)]));
  page.line();
}

function conclusion(regressed: boolean, first: Report, last: Report, versions: Report[]): Span[] {
  if (regressed) {
    const isNew = last.divergences.some(({ id, severity }) => severity === 'error' && !has(first, id));
    const why = isNew ? `${nameOf(last)} has an error that ${nameOf(first)} lacks` : 'a change of version goes wrong';
    return [['red', 'regressed'], `: ${why}`];
  }
  const unjudged = versions.filter(({ verdict }) => verdict === 'inconclusive');
  if (unjudged.length > 0)
    return [['yellow', 'inconclusive'], `: ${unjudged.map(nameOf).join(', ')} could not be judged`];
  return [['green', 'no regression'], `: ${nameOf(last)} has no error that ${nameOf(first)} lacks`];
}
