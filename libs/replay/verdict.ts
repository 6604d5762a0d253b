import { enumerate } from '#oracles';
import type { Exploration } from './exploration/exploration.js';
import type { ReconcilerModule } from './modules/catalog.js';
import type { Divergence, Report } from './report.js';
import type { Scope } from './scope.js';

const COMPARING = new Set(['order-dependent', 'fault-dependent', 'history-dependent']);

export function verdictOf(divergences: readonly Divergence[], doubts: readonly string[]): Report['verdict'] {
  if (divergences.some(({ severity }) => severity === 'error')) return 'diverged';
  return doubts.length > 0 ? 'inconclusive' : 'clean';
}

/** Errors first, then those that need least to happen, then in the log's order. */
export function ranked(divergences: readonly Divergence[]): Divergence[] {
  const rank = ({ severity, whatIf, needs }: Divergence): number =>
    (severity === 'error' ? 0 : 4) + (whatIf ? 2 : 0) + (needs.length > 0 ? 1 : 0);
  return divergences.toSorted(
    (a, b) => rank(a) - rank(b) || (a.trigger?.sequence ?? 0) - (b.trigger?.sequence ?? 0) || (a.id < b.id ? -1 : 1),
  );
}

/** What an exploration allows one to conclude, and what it does not. */
export function conclude(
  exploration: Exploration,
  scope: Scope,
  module: ReconcilerModule,
): Pick<Report, 'verdict' | 'warnings' | 'divergences'> {
  const { deterministic } = exploration;
  const divergences = ranked(
    exploration.divergences.map((divergence) =>
      deterministic || !COMPARING.has(divergence.kind) ? divergence : { ...divergence, severity: 'warning' as const },
    ),
  );
  const doubts = doubtsOf(exploration, module);
  return {
    verdict: verdictOf(divergences, doubts),
    warnings: [...doubts, ...warningsOf(exploration, scope)],
    divergences,
  };
}

function doubtsOf({ survey, job, readKinds, doubts }: Exploration, module: ReconcilerModule): string[] {
  const blind = Object.entries(job.scenario.bodiless).filter(([kind]) => readKinds.has(kind));
  return [
    ...blind.map(
      ([kind, count]) =>
        `The reconciler reads ${kind}, and the log lacks the body of ${count} write${count === 1 ? '' : 's'} to that kind. ` +
        'Audit it at level RequestResponse, or record it with `relist record`.',
    ),
    ...(survey?.reconciles === 0
      ? [`No reconcile ran: what was replayed holds no ${module.kinds[0]!.kind} that ${module.name} takes on.`]
      : []),
    ...[...doubts.values()].sort(),
  ];
}

function warningsOf({ survey, job, readKinds, warnings, deterministic }: Exploration, scope: Scope): string[] {
  const found = [...warnings].sort();
  const unmentioned = [...readKinds]
    .filter((kind) => !scope.mentions(kind) && !survey?.createdKinds.includes(kind))
    .sort();
  if (unmentioned.length > 0)
    found.push(`The reconciler reads ${enumerate(unmentioned, 10)}, which the log never mentions.`);
  if (survey?.likelyActors.length && !job.scenario.skipped['own-write']) {
    found.push(
      `No recorded write is known as the reconciler's own, yet ${enumerate(survey.likelyActors)} wrote what it writes. ` +
        `Those writes were replayed, and can hide a bug or fight the reconciler. Try --actor ${survey.likelyActors[0]}`,
    );
  }
  if (survey?.failedThroughout)
    found.push('Every key was failing when the replay ended, so little of the reconciler was judged.');
  if (!deterministic) {
    found.push(
      'The module is not deterministic: one trial, run twice, went two ways. Differences in final state count only as warnings, and reproductions may not repeat. ' +
        'Use ctx.random, ctx.now and ctx.memory in place of Math.random, Date and module variables.',
    );
  }
  return found;
}
