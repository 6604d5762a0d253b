import { formatRef } from '../kube/object.js';
import type { Comparison, Report, UpgradeStep } from '../replay/report.js';
import { changeLines } from './change-text.js';
import { titleOf, writeDivergence } from './divergence-text.js';
import { standingOf } from './standing.js';
import { count, firstFew, Page, type Span, type Tone } from './page.js';
import { nameOf, verdictSpans, writeCoverage, writeNotes, writeTrials, type TextOptions } from './report-text.js';

/** Each divergence once, then the story version by version, then how the outcomes differ. */
export function formatComparison(comparison: Comparison, options: TextOptions = {}): string {
  const { versions, changes, upgrades = [] } = comparison;
  const first = versions[0];
  const last = versions.at(-1);
  if (!first || !last) return '';
  const page = new Page(options.colour);

  writeDivergences(page, versions, options.files);
  writeNotes(page, [...new Set(versions.flatMap((report) => report.warnings))]);
  for (const index of versions.keys()) writeVersion(page, comparison, index);
  page.line();
  for (const step of upgrades) writeUpgrade(page, step);

  const outcome = `The final objects of ${nameOf(first)} and ${nameOf(last)}`;
  page.line(['bold', `${outcome} ${changes.length > 0 ? 'differ' : 'do not differ'}`]);
  page.field('changes', ...changeLines(changes, first.reconciler.version, last.reconciler.version));
  page.line();

  page.line(...conclusion(comparison, first, last));
  if (options.description) page.field('about', options.description);
  writeCoverage(page, last);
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

function writeVersion(page: Page, comparison: Comparison, index: number): void {
  const report = comparison.versions[index]!;
  page.line(...verdictSpans(report));
  const all = comparison.versions.flatMap(({ divergences }) => divergences);
  for (const [id, divergence] of new Map([...all, ...report.divergences].map((one) => [one.id, one]))) {
    const standing = standingOf(comparison, id, index);
    if (standing === 'absent') continue;
    const wasSeen = comparison.versions.slice(0, index).some((earlier) => has(earlier, id));
    const label = standing === 'present' ? `${wasSeen ? 'still ' : ''}has` : standing;
    const tone =
      standing === 'fixed' ? 'green' : standing !== 'unknown' && divergence.severity === 'error' ? 'red' : 'yellow';
    page.field(label, [
      [tone, titleOf(divergence)],
      `  ${id}`,
      ['dim', standing === 'unknown' ? '  this version does not get far enough to tell' : ''],
    ]);
  }
}

function writeUpgrade(page: Page, step: UpgradeStep): void {
  const { from, to, refused, deleted, restarted, failures = [], takenOver, notRehearsed } = step;
  const isHarmless = refused.length + deleted.length + restarted.length + failures.length === 0;
  const scope = takenOver ? `, on ${count(takenOver, 'object')}` : '';
  const outcome: Span = notRehearsed
    ? ['yellow', `: nothing was rehearsed, as ${notRehearsed}`]
    : `: nothing is refused, deleted or restarted${scope}`;
  page.line(['bold', `From ${from} to ${to}`], isHarmless ? outcome : '');
  for (const { kind, summary } of failures) page.field(kind, [['red', summary]]);
  page.field('refused', ...firstFew(refused, ({ object, message }) => [[`${formatRef(object)}: `, ['red', message]]]));
  page.field('deleted', ...firstFew(deleted, (ref) => [formatRef(ref)]));
  page.field('restarted', ...firstFew(restarted, (ref) => [formatRef(ref)]));
  page.line();
}

export function conclusion(
  { regressed, versions, upgrades = [] }: Comparison,
  first: Report,
  last: Report,
): [verdict: [Tone, string], reason: string] {
  if (regressed) {
    const isNew = last.divergences.some(({ id, severity }) => severity === 'error' && !has(first, id));
    const why = isNew ? `${nameOf(last)} has an error that ${nameOf(first)} lacks` : 'a change of version goes wrong';
    return [['red', 'regressed'], `: ${why}`];
  }
  const unjudged = versions.filter(({ verdict }) => verdict === 'inconclusive');
  if (unjudged.length > 0)
    return [['yellow', 'inconclusive'], `: ${unjudged.map(nameOf).join(', ')} could not be judged`];
  const caveat = upgrades.some(({ notRehearsed }) => notRehearsed) ? ', but an upgrade was not rehearsed' : '';
  return [
    [caveat ? 'yellow' : 'green', 'no regression'],
    `: ${nameOf(last)} has no error that ${nameOf(first)} lacks${caveat}`,
  ];
}
