import { sameKind, type HistorySource } from '#events';
import { groupKind } from '#kube';
import { enumerate } from '#oracles';
import { PERTURBATIONS, type ReconcilerModule, type Report, type RunControl } from '#replay';
import { chooseFor } from './choices.js';
import { contextOf, type RunContext } from './context.js';
import { Judge } from './judge.js';
import { CRD } from './manifests.js';
import { DEFAULT_TRIALS, type ProgramOptions } from './options.js';
import { fidelityOf, recordedEvents } from './oracles/recorded-state.js';
import { reportOf } from './report.js';
import { survey, type Survey } from './survey.js';
import { stepsOf, type Case } from './trial.js';
import { whatIfEndings } from './what-if.js';

/** A finished replay, with what a comparison needs of it. */
export interface Explored {
  report: Report;
  context: RunContext;
  surveyed: Survey;
}

async function noteGapsInLog(context: RunContext, source: HistorySource, { scenario, calm }: Survey): Promise<void> {
  const { touched, writes } = calm.traffic;
  for (const [kind, count] of Object.entries(scenario.bodiless))
    if (touched.has(kind))
      context.doubts.add(
        `The program reads ${kind}, and the log lacks the body of ${count} write(s) to that kind. ` +
          'Audit it at level RequestResponse, or record it with `relist record`.',
      );
  const supplied = [...calm.start.all().map(groupKind), ...writes.map(({ change }) => change.kind)];
  const known = [...new Set([CRD, ...(await source.kinds()), ...supplied])];
  const unmentioned = [...touched].filter((kind) => !known.some((other) => sameKind(other, kind))).sort();
  if (unmentioned.length > 0)
    context.warnings.add(`The program reads ${enumerate(unmentioned, 10)}, which the log never mentions.`);
  for (const warning of (source as { warnings?: string[] }).warnings ?? []) context.warnings.add(warning);
}

export async function explore(
  source: HistorySource,
  module: ReconcilerModule,
  options: ProgramOptions,
  control: RunControl,
): Promise<Explored> {
  const startedMs = performance.now();
  const context = contextOf(module, options, control.signal);
  control.onProgress?.({ phase: 'loading', done: 0, total: 1 });
  const surveyed = await survey(context, source, { ...options, actor: [...module.actor, ...(options.actor ?? [])] });
  const { calm, events, scenario } = surveyed;
  await noteGapsInLog(context, source, surveyed);

  const perturbations = PERTURBATIONS.filter((name) => options.perturb?.includes(name) ?? true);
  // A program that loops or keeps exiting when calm would only do so again.
  const trials = perturbations.length > 0 && calm.ending === 'rest' ? (options.trials ?? DEFAULT_TRIALS) : 1;
  const endings = options.whatIf && calm.ending === 'rest' ? whatIfEndings(surveyed) : [];
  const total = trials + endings.length;
  const progress = (done: number): void => control.onProgress?.({ phase: 'exploring', done, total });
  const judge = new Judge(context, module);
  progress(0);
  await judge.calm(calm, events);
  const caseOf = (trial: number): Case =>
    trial < trials
      ? { events, choices: chooseFor(trial, context.seed, perturbations, calm.steps, calm.traffic) }
      : { events: [...events, ...endings[trial - trials]!], choices: [] };
  const batchSize = 2 * context.program.parallel;
  for (let first = 1; first < total; first += batchSize) {
    progress(first);
    const cases = Array.from({ length: Math.min(batchSize, total - first) }, (_, index) => caseOf(first + index));
    for (const [index, trial] of (await judge.run(cases)).entries()) {
      progress(first + index);
      if (first + index < trials) await judge.perturbed(trial, cases[index]!);
      else await judge.alone(trial, cases[index]!);
    }
  }
  if (options.drift) await judge.drift(recordedEvents(surveyed));
  progress(total);

  const report = await reportOf(module, context, judge, {
    calm,
    trials,
    // The first trials try one each, in this order.
    perturbations: perturbations.slice(0, trials - 1),
    fidelity: fidelityOf(context, surveyed),
    skipped: { 'own-write': 0, ...scenario.skipped },
    initialCount: stepsOf(scenario.events).initial.length,
    startedMs,
  });
  return { report, context, surveyed };
}

/** Replays a log through a module that names a `command`. */
export async function replayProgram(
  source: HistorySource,
  module: ReconcilerModule,
  options: ProgramOptions,
  control: RunControl = {},
): Promise<Report> {
  return (await explore(source, module, options, control)).report;
}
