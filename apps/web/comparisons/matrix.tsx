import type { VNode } from 'preact';
import type { Comparison, Divergence, Report } from '#replay';
import { reconcilerRef } from '../core/format.js';
import { wordingOf } from '../core/shared.js';
import { divergenceHref } from '../divergences/divergence-list.js';
import { tallyOf, VerdictBadges } from '../replays/verdict.js';
import { Badge } from '../ui/page.js';

export function versionLabels(versions: Report[]): string[] {
  const oneName = new Set(versions.map(({ reconciler }) => reconciler.name)).size === 1;
  return versions.map(({ reconciler }) => (oneName ? reconciler.version : reconcilerRef(reconciler)));
}

function Cell({ id, report, previous }: { id: string; report: Report; previous?: Report }): VNode {
  const find = (where?: Report): Divergence | undefined => where?.divergences.find((other) => other.id === id);
  const [now, before] = [find(report), find(previous)];
  // A version that could not be judged neither has nor lacks what it did not show.
  if (!now && report.verdict === 'inconclusive') return <Badge tone="warn">unknown</Badge>;
  if (!now) return before ? <Badge tone="good">fixed</Badge> : <span class="quiet">absent</span>;
  const introduced = previous && !before && previous.verdict !== 'inconclusive';
  return <Badge tone={now.severity === 'error' ? 'bad' : 'warn'}>{introduced ? 'introduced' : 'present'}</Badge>;
}

/** A row for each divergence and a column for each version. */
export function Matrix({ id, comparison: { versions } }: { id: string; comparison: Comparison }): VNode {
  const labels = versionLabels(versions);
  const divergences = new Map(versions.flatMap((report) => report.divergences).map((found) => [found.id, found]));
  return (
    <div class="card">
      <table class="rows matrix">
        <thead>
          <tr>
            <td />
            {labels.map((label) => (
              <th scope="col">
                <code>{label}</code>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          <tr>
            <th scope="row">
              <strong>Verdict</strong>
            </th>
            {versions.map((report, index) => (
              <td data-title={labels[index]}>
                <div>
                  <VerdictBadges {...tallyOf(report)} />
                </div>
              </td>
            ))}
          </tr>
          {[...divergences.values()].map((divergence) => (
            <tr>
              <th scope="row">
                <a class="row-title" href={divergenceHref(divergence.id, id)}>
                  {wordingOf(divergence).title}
                </a>
                <p class="hint">{divergence.summary}</p>
              </th>
              {versions.map((report, index) => (
                <td data-title={labels[index]}>
                  <div>
                    <Cell id={divergence.id} report={report} previous={versions[index - 1]} />
                  </div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
