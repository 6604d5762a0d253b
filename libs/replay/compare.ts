import type { HistorySource } from '#events';
import { refId } from '#kube';
import { InputError } from '#limits';
import { uniqueBy } from '#trial';
import type { ReconcilerModule } from './modules/catalog.js';
import type { ReplayOptions, RunControl } from './options.js';
import { asJson, replayIn, withExecutor } from './replay.js';
import type { Comparison, Divergence, Presence, Report, UpgradeStep } from './report.js';
import { checkedOptions } from './schemas.js';
import { Scope } from './scope.js';
import type { Executor, ReplayJob } from './workers/tasks.js';

/** A key in one of these states never got far enough to show what else is wrong with it. */
const MASKING = new Set(['crash', 'failing', 'hot-loop', 'rejected-write']);

export interface CompareOptions extends ReplayOptions {
  upgrade?: boolean;
}

/** Replays the same events and seed through several versions, oldest first. */
export async function compare(
  source: HistorySource,
  modules: readonly ReconcilerModule[],
  given: CompareOptions = {},
  control: RunControl = {},
): Promise<Comparison> {
  if (modules.length < 2) throw new InputError('A comparison needs at least two reconcilers.');
  const scope = await Scope.of(source, modules, checkedOptions(given));
  return withExecutor(modules, control, async (_, executor) => {
    const versions: Report[] = [];
    for (const module of modules) versions.push(await replayIn(scope, module, executor, control));
    const job = await scope.job(modules);
    const { value: changes = [], fatal, refusal } = await executor.run(job, 'finalChanges');
    if (fatal || refusal)
      versions.at(-1)!.warnings.push(`The final objects could not be compared. ${fatal?.summary ?? refusal}`);
    const upgrades = given.upgrade ? await rehearseAll(job, executor, versions) : undefined;
    const story = storyOf(versions);
    const goesWrong = upgrades?.some(({ refused, failures = [] }) => refused.length + failures.length > 0) ?? false;
    return asJson({ versions, ...story, changes, upgrades, regressed: story.regressed || goesWrong });
  });
}

/** Each upgrade, followed by its rollback. */
async function rehearseAll(job: ReplayJob, executor: Executor, versions: Report[]): Promise<UpgradeStep[]> {
  const steps: UpgradeStep[] = [];
  for (let index = 0; index + 1 < versions.length; index++) {
    const pair = versions.slice(index, index + 2);
    let obstacle: string | undefined;
    for (const isRollback of [false, true]) {
      const [from = '', to = ''] = (isRollback ? pair.toReversed() : pair).map(({ reconciler }) => reconciler.version);
      const blank = { from, to, refused: [], failures: [], deleted: [], restarted: [] };
      const { value, fatal, refusal } = obstacle
        ? { value: undefined, fatal: undefined, refusal: undefined }
        : await executor.run(job, 'rehearse', index, isRollback);
      const stopsAlone =
        fatal &&
        pair.some(
          ({ reconciler, divergences }) =>
            reconciler.version === fatal.reproduction.reconciler.version &&
            divergences.some(({ id }) => id === fatal.id),
        );
      if (stopsAlone) obstacle = `${fatal.reproduction.reconciler.version} does not get through the log by itself`;
      if (obstacle) steps.push({ ...blank, notRehearsed: obstacle });
      else if (value)
        steps.push(
          value.takenOver === 0
            ? { ...value, notRehearsed: `${pair[0]!.reconciler.version} left nothing to take over` }
            : value,
        );
      else {
        steps.push({
          ...blank,
          failures: [{ kind: 'crash', cause: fatal?.cause ?? 'exit', summary: fatal?.summary ?? refusal ?? '' }],
        });
        obstacle = 'the upgrade before it did not end';
      }
    }
  }
  return steps;
}

/** Which version brought in each divergence, and which did away with it. A version that could not show it does neither. */
export function storyOf(
  versions: readonly Report[],
): Pick<Comparison, 'presence' | 'introduced' | 'fixed' | 'regressed'> {
  const introduced: Comparison['introduced'] = [];
  const fixed: Comparison['fixed'] = [];
  const seen = versions.flatMap((report) => report.divergences.map((divergence) => ({ report, divergence })));
  const presence = uniqueBy(seen, ({ divergence }) => divergence.id).map(({ report, divergence }) => ({
    id: divergence.id,
    versions: versions.map((other) => presenceIn(other, divergence, report)),
  }));
  for (const [index, report] of versions.entries()) {
    const { version } = report.reconciler;
    for (const divergence of report.divergences) {
      const known = (others: readonly Report[]): { other: Report; state: Presence } | undefined =>
        others
          .map((other) => ({ other, state: presenceIn(other, divergence, report, true) }))
          .find(({ state }) => state !== 'unknown');
      if (known(versions.slice(0, index).reverse())?.state === 'absent')
        introduced.push({ id: divergence.id, version });
      const next = known(versions.slice(index + 1));
      if (next?.state === 'absent') fixed.push({ id: divergence.id, version: next.other.reconciler.version });
    }
  }
  const [first, last] = [versions[0]!, versions.at(-1)!];
  const regressed = last.divergences.some(
    (one) => one.severity === 'error' && presenceIn(first, one, last, true) !== 'present',
  );
  return { presence, introduced, fixed, regressed };
}

/** With `asGrave`, an error counts as absent where it is only a warning. */
function presenceIn(report: Report, divergence: Divergence, source: Report, asGrave = false): Presence {
  // An id holds the reconciler's name, which two modules under comparison need not share.
  const nameOf = ({ id, kind, cause, subjects }: Divergence): string =>
    report.reconciler.name === source.reconciler.name ? id : `${kind} ${cause} ${subjects[0]?.kind}`;
  const same = report.divergences.find((other) => nameOf(other) === nameOf(divergence));
  if (same) return asGrave && same.severity === 'warning' && divergence.severity === 'error' ? 'absent' : 'present';
  // A rule's subjects need not be keys, so any key that fails may be the one that makes them.
  const subjects = new Set(divergence.kind === 'invariant' ? [] : divergence.subjects.map(refId));
  const masks = (other: Divergence): boolean =>
    MASKING.has(other.kind) &&
    (other.severity === 'error' || other.kind === 'failing') &&
    other.needs.length === 0 &&
    !source.divergences.some((own) => nameOf(own) === nameOf(other)) &&
    (other.subjects.length === 0 ||
      subjects.size === 0 ||
      other.subjects.some((subject) => subjects.has(refId(subject))));
  return report.verdict === 'inconclusive' || report.divergences.some(masks) ? 'unknown' : 'absent';
}
