import type { VNode } from 'preact';
import type { Report } from '#replay';
import { plural } from '../core/format.js';
import { isCheck } from '../core/shared.js';
import type { ReplaySummary } from '../core/views.js';
import { Badge, Notice, type Tone } from '../ui/page.js';
import { Bullets } from '../ui/text.js';
import { Grounds } from './grounds.js';

export function tallyOf({ verdict, divergences }: Report): ReplaySummary {
  const errors = divergences.filter(({ severity }) => severity === 'error').length;
  return { verdict, errors, warnings: divergences.length - errors };
}

/** Green is kept for a run that could judge and found nothing at all. */
export function VerdictBadges({ verdict, errors, warnings }: ReplaySummary): VNode {
  return (
    <span class="badges">
      {verdict === 'inconclusive' && <Badge tone="warn">inconclusive</Badge>}
      {errors > 0 && <Badge tone="bad">{plural(errors, 'error')}</Badge>}
      {warnings > 0 && <Badge tone="warn">{plural(warnings, 'warning')}</Badge>}
      {verdict === 'clean' && errors + warnings === 0 && <Badge tone="good">clean</Badge>}
    </span>
  );
}

function headlineOf(report: Report): { tone: Tone; title: string; text?: string } {
  const { verdict, errors, warnings } = tallyOf(report);
  const events = plural(report.events.replayed, 'event');
  const scope = isCheck(report.reconciler)
    ? `${events}, with no reconciler`
    : `${plural(report.trials, 'trial')} on ${events}`;
  const found = [errors > 0 && plural(errors, 'error'), warnings > 0 && plural(warnings, 'warning')].filter(Boolean);
  if (verdict === 'inconclusive') {
    const what = isCheck(report.reconciler)
      ? 'this check could not judge the log'
      : 'this replay could not judge the reconciler';
    return { tone: 'warn', title: `Inconclusive: ${what}` };
  }
  if (found.length === 0) return { tone: 'good', title: 'Clean', text: `No divergence in ${scope}.` };
  const text = `Found ${found.join(' and ')} in ${scope}.`;
  return errors > 0 ? { tone: 'bad', title: 'Diverged', text } : { tone: 'warn', title: 'No errors', text };
}

export function Caveats({ lines }: { lines: string[] }): VNode | null {
  if (lines.length === 0) return null;
  return (
    <Notice tone="warn">
      <strong>Read the verdict with this in mind</strong>
      <Bullets lines={lines} />
    </Notice>
  );
}

export function Verdict({ report }: { report: Report }): VNode {
  const { tone, title, text } = headlineOf(report);
  // Version 0.1.0 kept the causes only among the warnings.
  const causes = report.verdict === 'inconclusive' ? (report.inconclusive ?? report.warnings) : [];
  return (
    <div class="stack">
      <div class="verdict">
        <Notice tone={tone} title={title}>
          {text ?? <Bullets lines={causes} />}
        </Notice>
        <Grounds report={report} />
      </div>
      <Caveats lines={report.warnings.filter((warning) => !causes.includes(warning))} />
    </div>
  );
}
