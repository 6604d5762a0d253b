import { formatRef } from '../kube/object.js';
import { code, codeBlock } from '../markdown/index.js';
import type { Comparison, Divergence, Report, UpgradeStep } from '../replay/report.js';
import { conclusion } from './comparison-text.js';
import { coverageLines } from './coverage-text.js';
import { bullets, describeChange, divergenceMarkdown, heading, refs, section, some } from './divergence-markdown.js';
import { titleOf } from './divergence-text.js';
import { isCheck } from './no-reconciler.js';
import type { Span } from './page.js';
import { eventsText, nameOf, verdictSpans, type TextOptions } from './report-text.js';
import { shellCommand } from './shell.js';
import { standingOf } from './standing.js';

export function reportMarkdown(report: Report, { rerun, files }: TextOptions = {}): string {
  return documentOf([
    ...headline(verdictSpans(report)),
    ...section(2, 'Why it could not be judged', (report.inconclusive ?? []).map(code)),
    ...report.divergences.map((divergence) => described(divergence, [], files)),
    ...grounds(report, report.warnings, rerun),
  ]);
}

export function comparisonMarkdown(comparison: Comparison, { rerun, files }: TextOptions = {}): string {
  const { versions, changes, upgrades = [] } = comparison;
  const [first, last] = [versions[0]!, versions.at(-1)!];
  const latest = [...new Map(versions.flatMap(({ divergences }) => divergences).map((one) => [one.id, one])).values()];
  const perVersion = versions.map((report, index) => {
    const standings = latest.flatMap((divergence) => {
      const standing = standingOf(comparison, divergence.id, index);
      return standing === 'absent' ? [] : `${standing}: ${code(titleOf(divergence))} ${code(divergence.id)}`;
    });
    return [`${code(nameOf(report))}: ${report.verdict}`, ...standings].join('\n  - ');
  });
  const evidence: [string, string, string] = ['', code(first.reconciler.version), code(last.reconciler.version)];
  const versionsWith = ({ id }: Divergence): string[] =>
    versions.filter(({ divergences }) => divergences.some((other) => other.id === id)).map(nameOf);
  return documentOf([
    ...headline(conclusion(comparison, first, last)),
    ...section(2, 'Versions', perVersion),
    ...section(2, 'Upgrades and rollbacks', upgrades.map(describeUpgrade)),
    ...latest.map((one) => described(one, [`Versions: ${versionsWith(one).map(code).join(', ')}`], files)),
    ...section(
      2,
      'How the final objects differ',
      some(changes, (change) => describeChange(change, { evidence })),
    ),
    ...grounds(last, [...new Set(versions.flatMap(({ warnings }) => warnings))], rerun),
  ]);
}

function documentOf(blocks: string[]): string {
  return `${blocks.join('\n\n')}\n`;
}

/** The verdict is Relist's own word. The sentence after it holds names. */
function headline(spans: Span[]): string[] {
  const [verdict = '', ...rest] = spans.map((span) => (typeof span === 'string' ? span : span[1]));
  return [heading(1, `Relist: ${verdict}`), code(rest.join('').replace(/^: /, ''))];
}

function described(divergence: Divergence, facts: string[], files: TextOptions['files']): string {
  const file = files?.get(divergence.id);
  const closing = file ? ['To see it again:', codeBlock([shellCommand(['relist', 'reproduce', file])], 'sh')] : [];
  return divergenceMarkdown(divergence, { level: 2, facts, closing });
}

function describeUpgrade({ from, to, notRehearsed, failures = [], refused, deleted, restarted }: UpgradeStep): string {
  const harms = [
    ...(notRehearsed ? [`Nothing was rehearsed: ${code(notRehearsed)}`] : []),
    ...failures.map(({ kind, summary }) => `${kind}: ${code(summary)}`),
    ...some(refused, ({ object, message }) => `Refused: ${code(formatRef(object))}, ${code(message)}`),
    ...(deleted.length > 0 ? [`Deleted: ${refs(deleted)}`] : []),
    ...(restarted.length > 0 ? [`Restarted: ${refs(restarted)}`] : []),
  ];
  const lines = harms.length > 0 ? harms : ['Nothing is refused, deleted or restarted'];
  return [`From ${code(from)} to ${code(to)}`, ...lines].join('\n  - ');
}

/** What the verdict rests on, and what it leaves out. */
function grounds(report: Report, warnings: string[], rerun: string | undefined): string[] {
  const { coverage, notChecked = [], inconclusive = [], fidelity, trials, perturbations, seed } = report;
  const checked = [`Events: ${code(eventsText(report))}`, ...(coverage ? coverageLines(coverage).map(code) : [])];
  if (!isCheck(report.reconciler))
    checked.push(`Trials: ${trials}, with ${perturbations.join(', ') || 'no perturbation'}, from the seed ${seed}`);
  if (fidelity)
    checked.push(`Fidelity: ${fidelity.matched} of ${fidelity.matched + fidelity.differing.length} objects`);
  return [
    heading(2, 'What was checked'),
    bullets(checked),
    ...section(
      2,
      'What was not',
      notChecked.map(({ check, reason }) => `${code(check)}: ${code(reason)}`),
    ),
    ...section(2, 'Notes', warnings.filter((warning) => !inconclusive.includes(warning)).map(code)),
    ...(rerun ? [heading(2, 'Run it again'), codeBlock([rerun], 'sh')] : []),
  ];
}
