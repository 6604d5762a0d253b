// What an exploration allows one to conclude, and what it does not.
import { formatRef, type ObjectRef } from '#kube';
import { enumerate, groupBy, PERTURBATIONS, type Ability, type Acceptance } from '#trial';
import { celInvariant } from './cel-invariant.js';
import type { Exploration } from './exploration/exploration.js';
import type { ReconcilerModule } from './modules/catalog.js';
import { isProcess } from './modules/evaluate.js';
import type { Accepted, Divergence, Report } from './report.js';
import type { Scope } from './scope.js';
import type { Survey } from './workers/tasks.js';

const MOST_FORBIDDEN = 5;
const COMPARING = new Set(['order-dependent', 'fault-dependent', 'history-dependent']);

/** What goes unchecked without each ability, beside the oracles that need it. */
const GAPS: Record<Ability, [check: string, reason: string] | undefined> = {
  'virtual-clock': [
    'timers',
    'It runs on the real clock and idle time is skipped, so its own timers and slow retries never fire.',
  ],
  'sees-reads': [
    'cached reads',
    'Its cache cannot be seen into: cached Lists keep their own order, and a miss shows only if a restart mends it.',
  ],
  'sees-reconciles': [
    'single keys',
    'Its reconciles cannot be seen, so subjects are inferred from owners, labels and names.',
  ],
  deterministic: ['exact repeats', 'Its threads run in another order each time, so one seed need not give one report.'],
  fork: undefined,
};

/** Errors first, then those that need least to happen, then in the log's order. */
function ranked(divergences: readonly Divergence[]): Divergence[] {
  const rank = ({ severity, whatIf, needs }: Divergence): number =>
    (severity === 'error' ? 0 : 4) + (whatIf ? 2 : 0) + (needs.length > 0 ? 1 : 0);
  return divergences.toSorted(
    (a, b) => rank(a) - rank(b) || (a.trigger?.sequence ?? 0) - (b.trigger?.sequence ?? 0) || (a.id < b.id ? -1 : 1),
  );
}

/** A reproduction has no `scope`, since it has no log. */
export async function conclude(
  exploration: Exploration,
  module: ReconcilerModule,
  scope: Scope | undefined,
): Promise<Pick<Report, 'verdict' | 'inconclusive' | 'warnings' | 'notChecked' | 'accepted' | 'divergences'>> {
  const demoted = (divergence: Divergence): Divergence =>
    exploration.repeats || !COMPARING.has(divergence.kind) ? divergence : { ...divergence, severity: 'warning' };
  const divergences = ranked(exploration.divergences.map(demoted));
  const doubts = [
    ...(scope ? await doubtsAboutLog(exploration, scope) : []),
    ...doubtsAboutRun(exploration, module, scope !== undefined),
    ...[...exploration.doubts.values()].sort(),
  ];
  const hasError = divergences.some(({ severity }) => severity === 'error');
  const verdict = hasError ? 'diverged' : doubts.length > 0 ? 'inconclusive' : 'clean';
  return {
    verdict,
    inconclusive: verdict === 'inconclusive' ? doubts : undefined,
    warnings: [...doubts, ...warningsAboutRun(exploration), ...(scope ? warningsAboutLog(exploration, scope) : [])],
    notChecked: notCheckedOf(exploration, module, scope !== undefined),
    accepted: acceptedOf(exploration),
    divergences,
  };
}

function acceptedOf({ accepted }: Exploration): Accepted[] {
  const shaped = [...accepted.values()].map((one) => ({ ...one, path: one.path.replace(/\[(?!")[^\]]*\]/g, '') }));
  const nameOf = (one: Acceptance): string => JSON.stringify([one.kind, one.object, one.path, one.reason]);
  const groups = groupBy(shaped, nameOf).map((alike) => ({ ...alike[0]!, count: alike.length }));
  return groups.sort((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1));
}

function doubtsAboutRun({ survey, job }: Exploration, { name, kinds }: ReconcilerModule, hasLog: boolean): string[] {
  if (!survey) return [];
  const { reconciles, requests, ending, applied } = survey;
  if (ending !== 'idle') {
    const habit = ending === 'looping' ? 'writing' : 'exiting';
    return [
      `The baseline stopped after ${applied} of ${job.scenario.events.length} events, as the reconciler kept ${habit}. Mend that first.`,
    ];
  }
  if (requests || (reconciles ?? 0) > 0) return [];
  if (reconciles === null)
    return [
      'The reconciler wrote nothing, and its reconciles cannot be seen, so it may never have run. Look for the cause in its output, ' +
        'which --json and --out keep. If it rightly has nothing to write, give it a `metricsUrl`, which shows its reconciles.',
    ];
  // A fix may well be to leave the object of a reproduction alone.
  if (!hasLog && job.scenario.events.some(({ ref }) => kinds.some(({ kind }) => kind === ref.kind))) return [];
  const what = kinds[0] ? `no ${kinds[0].kind}` : 'nothing';
  return [
    `No reconcile ran: what was replayed holds ${what} that ${name} takes on. Give a log that does; \`relist inspect\` lists what a log holds.`,
  ];
}

async function doubtsAboutLog({ survey, job, readKinds, fidelity }: Exploration, scope: Scope): Promise<string[]> {
  const { scenario } = job;
  const { from, to, whatIf, drift, minFidelity = 0 } = scope.options;
  const doubts: string[] = [];
  for (const [kind, count] of Object.entries(scenario.bodiless)) {
    if (!readKinds.has(kind)) continue;
    const advice = scope.source.adviceForMissingBodies?.(kind) ?? 'Give a log that holds them.';
    doubts.push(
      `The reconciler reads ${kind}, and the log lacks the body of ${count} write${count === 1 ? '' : 's'} to that kind. ${advice}`,
    );
  }
  if (!survey) return doubts;
  if ((from ?? to) && scenario.isWindowEmpty && !whatIf && !drift)
    doubts.push(
      'The window is empty: nothing that the reconciler uses changed in it. Widen --from and --to; `relist inspect` shows when the log begins and ends.',
    );
  if (survey.rivals.length > 0 && !scenario.skipped['own-write'])
    doubts.push(
      `${enumerate(survey.rivals, 10)} wrote what the reconciler writes, and replaying that can hide a bug. ` +
        `Say which of them it replaces, such as with --actor ${survey.rivals[0]}`,
    );
  const unmade = await unmadeObjects(survey, job.scenario.recordedCreations, scope);
  if (unmade.length > 0)
    doubts.push(
      `The log's own controller made ${enumerate(unmade.map(formatRef))}, and the reconciler made none of them. ` +
        'Check that it is the same controller with the same settings, and that it is not waiting for a timer or for something that the log lacks.',
    );
  if (minFidelity > 0) doubts.push(...fidelityDoubts(fidelity, minFidelity));
  return doubts;
}

async function unmadeObjects(survey: Survey, recorded: { ref: ObjectRef }[], scope: Scope): Promise<ObjectRef[]> {
  if (survey.madeWhatWasRecorded || survey.reconciles === 0 || survey.ending !== 'idle') return [];
  return recorded.length > 0 ? recorded.map(({ ref }) => ref) : scope.creationsOutOfScope();
}

function fidelityDoubts(fidelity: Report['fidelity'], least: number): string[] {
  if (!fidelity)
    return [
      'Fidelity cannot be measured, as the log shows no write of the recorded controller. Name it with --actor, or leave out --min-fidelity.',
    ];
  const total = fidelity.matched + fidelity.differing.length;
  if (fidelity.matched >= least * total) return [];
  return [
    `Only ${fidelity.matched} of ${total} objects ended as the recorded controller left them, which is under --min-fidelity ${least}. ` +
      'Replay the version and settings that ran, or lower it.',
  ];
}

function warningsAboutRun({ survey, job, warnings, flaky, divergences, repeats }: Exploration): string[] {
  const found = [...warnings, ...job.invariants.flatMap((rule) => celInvariant(rule).warnings)].sort();
  for (const [id, note] of flaky) if (!divergences.some((divergence) => divergence.id === id)) found.push(note);
  for (const { ref, message } of survey?.forbidden.slice(0, MOST_FORBIDDEN) ?? [])
    found.push(`The log's ${formatRef(ref)} is forbidden by its CRD, and was replayed all the same: ${message}.`);
  if (survey && survey.forbidden.length > MOST_FORBIDDEN)
    found.push(`So are ${survey.forbidden.length - MOST_FORBIDDEN} more objects.`);
  for (const [name, objects] of Object.entries(survey?.invariants ?? {}))
    if (objects === 0)
      found.push(`The invariant ${name} was checked on no object. Check the apiVersion and the kind in its \`for\`.`);
  if (survey?.failedThroughout)
    found.push('Every key was failing when the replay ended, so little of the reconciler was judged.');
  if (!repeats)
    found.push(
      'The module is not deterministic: one trial, run twice, went two ways. Differences in final state count only as warnings, and reproductions may not repeat. ' +
        'Use ctx.random, ctx.now and ctx.memory in place of Math.random, Date and module variables.',
    );
  return found;
}

function warningsAboutLog({ survey, job, readKinds, matched }: Exploration, scope: Scope): string[] {
  const found: string[] = [];
  for (const [place, entry] of survey?.expectations.entries() ?? [])
    if (!matched.has(place)) found.push(`The \`expect\` entry ${entry} matched nothing. Correct it, or take it out.`);
  const unmentioned = [...readKinds]
    .filter((kind) => !scope.mentions(kind) && !survey?.suppliedKinds.includes(kind))
    .sort();
  if (unmentioned.length > 0)
    found.push(`The reconciler reads ${enumerate(unmentioned, 10)}, which the log never mentions.`);
  if (scope.detectedActor)
    found.push(
      `${scope.detectedActor} wrote what the reconciler writes, so it was taken for the recorded controller and its writes were dropped. ` +
        `Say so with --actor ${scope.detectedActor}, or with \`actor\` in the module.`,
    );
  const { events } = job.scenario;
  if (!scope.options.whatIf && events.length > 0 && events.every(({ action }) => action === 'exists'))
    found.push(
      'What was replayed is a snapshot: it has no changes, so only a first start was tried. Add --what-if to delete and recreate its objects.',
    );
  return [...found, ...((scope.source as { warnings?: readonly string[] }).warnings ?? [])];
}

function notCheckedOf(
  { survey, job, faults, slices, notChecked }: Exploration,
  module: ReconcilerModule,
  hasLog: boolean,
): Report['notChecked'] {
  const gaps: [string, string][] = [];
  if (!survey) return [{ check: 'the rest', reason: 'The replay stopped at a call that never returned.' }];
  for (const [ability, gap] of Object.entries(GAPS))
    if (gap && !survey.abilities.includes(ability as Ability)) gaps.push(gap);
  for (const { name, needs } of survey.oraclesLeftOut)
    gaps.push([name, `It needs a driver with the ability ${enumerate(needs)}.`]);
  if (isProcess(module) && survey.reconciles === null)
    gaps.push(['failing', 'Without a `metricsUrl`, only errors that the server gave can be seen.']);
  if (module.program) gaps.push(['webhooks', 'Its admission and conversion webhooks are never called.']);
  if (survey.waiting.length > 0)
    gaps.push([
      'later steps',
      `Nothing made ${enumerate(survey.waiting.map(formatRef), 1)} ready, so whatever waits for that was not tried. ` +
        (survey.hasStandIns ? 'Stand-ins leave alone a status that the log has.' : 'Try --stand-ins on.'),
    ]);
  if (hasLog && survey.laterTimer)
    gaps.push([
      'later timers',
      `The replay ends an hour after the last event of a kind that it uses, and the timer of ${formatRef(survey.laterTimer.key)} ` +
        `is set for ${survey.laterTimer.at}. To reach it, end the log with a later event of such a kind.`,
    ]);
  if (slices && slices.tried < slices.shapes && job.perturbations.length > 0)
    gaps.push([
      'commoner shapes',
      `Only the rarest ${slices.tried} of ${slices.shapes} shapes had faults. Raise --trials.`,
    ]);
  const untried = PERTURBATIONS.filter(
    (name) => !job.perturbations.includes(name) || (faults[name]?.points && !faults[name].tried),
  );
  const remedies = new Set(
    untried.map((name) => (job.perturbations.includes(name) ? 'raise --trials' : 'change --perturb')),
  );
  if (hasLog && untried.length > 0) gaps.push([untried.join(', '), `Not tried: ${[...remedies].join(', and ')}.`]);
  return [...gaps, ...[...notChecked].sort()].map(([check, reason]) => ({ check, reason }));
}
