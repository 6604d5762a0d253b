import type { VNode } from 'preact';
import type { Comparison, Report } from '#replay';
import { reconcilerRef } from '../core/format.js';
import { standingOf, wordingOf } from '../core/shared.js';
import { divergenceHref } from '../divergences/divergence-list.js';
import { tallyOf, VerdictBadges } from '../replays/verdict.js';

export function versionLabels(versions: Report[]): string[] {
  const oneName = new Set(versions.map(({ reconciler }) => reconciler.name)).size === 1;
  return versions.map(({ reconciler }) => (oneName ? reconciler.version : reconcilerRef(reconciler)));
}

const TONES = { introduced: 'bad', present: 'bad', fixed: 'good', unknown: 'warn', absent: 'plain' } as const;

export interface Standing {
  label: string;
  standing: keyof typeof TONES;
}

/** One divergence through the versions, oldest first. It wraps, so any number of versions fits any screen. */
export function VersionStrip({ versions, isWarning }: { versions: Standing[]; isWarning?: boolean }): VNode {
  return (
    <ol class="version-strip" aria-label="Versions">
      {versions.map(({ label, standing }) => (
        <li class={`${standing} ${isWarning && TONES[standing] === 'bad' ? 'warn' : TONES[standing]}`}>
          <code>{label}</code> <span>{standing}</span>
        </li>
      ))}
    </ol>
  );
}

/** Each version's verdict, and then each divergence in each version. */
export function Matrix({ id, comparison }: { id: string; comparison: Comparison }): VNode {
  const { versions } = comparison;
  const labels = versionLabels(versions);
  const divergences = new Map(versions.flatMap((report) => report.divergences).map((found) => [found.id, found]));
  return (
    <div class="card matrix">
      <div role="group" aria-label="Verdict">
        <strong>Verdict</strong>
        <ol class="version-strip" aria-label="Versions">
          {versions.map((report, index) => (
            <li class="plain">
              <code>{labels[index]}</code> <VerdictBadges {...tallyOf(report)} />
            </li>
          ))}
        </ol>
      </div>
      {[...divergences.values()].map((divergence) => (
        <div role="group" aria-label={wordingOf(divergence).title}>
          <div>
            <a class="row-title" href={divergenceHref(divergence.id, id)}>
              {wordingOf(divergence).title}
            </a>
            <p class="hint">{divergence.summary}</p>
          </div>
          <VersionStrip
            isWarning={divergence.severity === 'warning'}
            versions={labels.map((label, index) => ({ label, standing: standingOf(comparison, divergence.id, index) }))}
          />
        </div>
      ))}
    </div>
  );
}
