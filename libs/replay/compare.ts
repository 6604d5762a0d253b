import type { HistorySource } from '#events';
import { InputError } from '#limits';
import type { ReconcilerModule } from './modules/catalog.js';
import type { ReplayOptions, RunControl } from './options.js';
import { asJson, replayIn, withExecutor } from './replay.js';
import type { Comparison, Divergence, Report } from './report.js';
import { checked, replayOptionsSchema } from './schemas.js';
import { Scope } from './scope.js';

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
  const parsed = checked(replayOptionsSchema, given, 'Bad option');
  // The same writes are dropped for every version, whichever of them names the actor.
  const options = { ...parsed, actor: [...(parsed.actor ?? []), ...modules.flatMap(({ actor }) => actor)] };
  const scope = await Scope.of(source, modules, options);
  return withExecutor(modules[0]!, control, async (_, executor) => {
    const versions: Report[] = [];
    for (const module of modules) versions.push(await replayIn(scope, module, executor, options, control));
    const job = await scope.job(modules);
    const changes = (await executor.run(job, 'finalChanges')).value ?? [];
    const upgrade = given.upgrade ? await executor.run(job, 'upgrades') : undefined;
    if (upgrade?.fatal) versions.at(-1)!.warnings.push(`The upgrade could not be tried. ${upgrade.fatal.summary}`);
    const story = storyOf(versions);
    const refused = upgrade !== undefined && (upgrade.value?.some((step) => step.refused.length > 0) ?? true);
    return asJson({ versions, ...story, changes, upgrades: upgrade?.value, regressed: story.regressed || refused });
  });
}

/** Which version brought in each divergence, and which did away with it. */
export function storyOf(versions: readonly Report[]): Pick<Comparison, 'introduced' | 'fixed' | 'regressed'> {
  // An id holds the reconciler's name, which two modules under comparison need not share.
  const sameAs =
    (a: Report, b: Report) =>
    (one: Divergence, other: Divergence): boolean =>
      a.reconciler.name === b.reconciler.name ? one.id === other.id : causeOf(one) === causeOf(other);
  const onlyIn = (report: Report, other: Report): Divergence[] =>
    report.divergences.filter(
      (one) =>
        !other.divergences.some(
          (theirs) => sameAs(report, other)(one, theirs) && (theirs.severity === 'error' || one.severity === 'warning'),
        ),
    );
  const story: Pick<Comparison, 'introduced' | 'fixed'> = { introduced: [], fixed: [] };
  versions.slice(1).forEach((report, index) => {
    const [previous, { version }] = [versions[index]!, report.reconciler];
    story.introduced.push(...onlyIn(report, previous).map(({ id }) => ({ id, version })));
    if (report.verdict !== 'inconclusive')
      story.fixed.push(...onlyIn(previous, report).map(({ id }) => ({ id, version })));
  });
  return { ...story, regressed: onlyIn(versions.at(-1)!, versions[0]!).some(({ severity }) => severity === 'error') };
}

function causeOf({ kind, cause, subjects }: Divergence): string {
  return `${kind} ${cause} ${subjects[0]?.kind}`;
}
