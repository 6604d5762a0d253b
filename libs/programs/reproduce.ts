import { perturbationsOf, type ReconcilerModule, type Report, type Reproduction, type RunControl } from '#replay';
import { contextOf } from './context.js';
import { Judge } from './judge.js';
import { reportOf } from './report.js';
import { runTrial, stepsOf } from './trial.js';

/** A program's trial is not a pure function, so one that shows nothing is tried again. */
const ATTEMPTS = 3;

/** Runs the one case that a reproduction holds, with any version of the program. */
export async function reproduceProgram(
  reproduction: Reproduction,
  module: ReconcilerModule,
  { allowNetwork, signal }: RunControl & { allowNetwork?: boolean } = {},
): Promise<Report> {
  const startedMs = performance.now();
  const { events, choices, seed, identities, invariants } = reproduction;
  const context = contextOf(module, { seed, identities, invariants, allowNetwork }, signal);
  if (module.name !== reproduction.reconciler.name)
    context.warnings.add(`The reproduction was made with ${reproduction.reconciler.name}, not with ${module.name}.`);
  const judge = new Judge(context, module);
  for (let trials = 1; ; trials++) {
    const calm = await runTrial(context, { events, choices: [] });
    if (reproduction.drift) await judge.drift(events);
    else await judge.calm(calm, events);
    if (choices.length > 0) await judge.perturbed(await runTrial(context, { events, choices }), { events, choices });
    if (judge.divergences.length === 0 && trials < ATTEMPTS) continue;
    const initialCount = stepsOf(events).initial.length;
    return reportOf(module, context, judge, {
      calm,
      trials,
      perturbations: perturbationsOf(choices),
      skipped: {},
      initialCount,
      startedMs,
    });
  }
}
