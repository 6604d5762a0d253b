import type { VNode } from 'preact';
import type { Report } from '#replay';
import { plural } from '../core/format.js';
import { Badge, Notice } from '../ui/page.js';
import { Bullets } from '../ui/text.js';

export interface Tally {
  verdict: Report['verdict'];
  errors: number;
  warnings: number;
}

export function tallyOf({ verdict, divergences }: Report): Tally {
  const errors = divergences.filter(({ severity }) => severity === 'error').length;
  return { verdict, errors, warnings: divergences.length - errors };
}

/** Green is kept for a run that could judge and found nothing at all. */
export function VerdictBadges({ verdict, errors, warnings }: Tally): VNode {
  return (
    <span class="badges">
      {verdict === 'inconclusive' && <Badge tone="warn">inconclusive</Badge>}
      {errors > 0 && <Badge tone="bad">{plural(errors, 'error')}</Badge>}
      {warnings > 0 && <Badge tone="warn">{plural(warnings, 'warning')}</Badge>}
      {verdict === 'clean' && errors + warnings === 0 && <Badge tone="good">clean</Badge>}
    </span>
  );
}

export function Verdict({ report }: { report: Report }): VNode {
  const { verdict, errors, warnings } = tallyOf(report);
  const scope = `${plural(report.trials, 'trial')} on ${plural(report.events.replayed, 'event')}`;
  const caveats = report.warnings.length > 0 && <Bullets lines={report.warnings} />;
  if (verdict === 'inconclusive') {
    return (
      <Notice tone="warn" title="Inconclusive: this replay could not judge the reconciler">
        {caveats}
      </Notice>
    );
  }
  const found = [errors > 0 && plural(errors, 'error'), warnings > 0 && plural(warnings, 'warning')]
    .filter(Boolean)
    .join(' and ');
  return (
    <div class="stack">
      {found ? (
        <Notice tone={errors > 0 ? 'bad' : 'warn'} title={errors > 0 ? 'Diverged' : 'No errors'}>
          Found {found}. Ran {scope}.
        </Notice>
      ) : (
        <Notice tone="good" title="Clean">
          No divergence in {scope}.
        </Notice>
      )}
      {caveats && (
        <Notice tone="warn">
          <strong>Read the verdict with this in mind</strong>
          {caveats}
        </Notice>
      )}
    </div>
  );
}
