import type { VNode } from 'preact';
import type { Comparison, Report } from '#replay';
import { reconcilerRef } from '../core/format.js';
import { standingOf, wordingOf } from '../core/shared.js';
import { divergenceHref } from '../divergences/divergence-list.js';
import { tallyOf, VerdictBadges } from '../replays/verdict.js';
import { Badge } from '../ui/page.js';

export function versionLabels(versions: Report[]): string[] {
  const oneName = new Set(versions.map(({ reconciler }) => reconciler.name)).size === 1;
  return versions.map(({ reconciler }) => (oneName ? reconciler.version : reconcilerRef(reconciler)));
}

function Cell({ id, comparison, index }: { id: string; comparison: Comparison; index: number }): VNode {
  const standing = standingOf(comparison, id, index);
  if (standing === 'absent') return <span class="quiet">absent</span>;
  const isError = comparison.versions[index]?.divergences.some(
    (found) => found.id === id && found.severity === 'error',
  );
  return <Badge tone={standing === 'fixed' ? 'good' : isError ? 'bad' : 'warn'}>{standing}</Badge>;
}

/** A row for each divergence and a column for each version. */
export function Matrix({ id, comparison }: { id: string; comparison: Comparison }): VNode {
  const { versions } = comparison;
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
              {versions.map((_, index) => (
                <td data-title={labels[index]}>
                  <div>
                    <Cell id={divergence.id} comparison={comparison} index={index} />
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
