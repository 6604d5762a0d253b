import { randomUUID } from 'node:crypto';
import { perturbationsOf } from './divergence.js';
import { WHAT_IF_FILE } from './exploration/what-if.js';
import type { RunControl } from './options.js';
import { asJson, withExecutor, type Replayable } from './replay.js';
import type { Report, Reproduction } from './report.js';
import { ranked, verdictOf } from './verdict.js';
import type { ReplayJob } from './workers/tasks.js';

/** Runs the one trial that a reproduction holds, with any version of the reconciler. */
export function reproduce(reproduction: Reproduction, subject: Replayable, control: RunControl = {}): Promise<Report> {
  const startedMs = performance.now();
  const { events, identities, invariants, seed, choices } = reproduction;
  return withExecutor(subject, { ...control, threads: 1 }, async (module, executor) => {
    const { name, version, digest, code } = module;
    const scenario = { events, identities, skipped: {}, bodiless: {}, recorded: [], recordedWrites: [] };
    const job: ReplayJob = {
      id: randomUUID(),
      modules: [{ name, version, digest, code }],
      scenario,
      invariants,
      seed,
      perturbations: [],
    };
    const outcome = await executor.run(job, 'reproduce', reproduction);
    const survey = outcome.fatal ? undefined : (await executor.run(job, 'survey')).value;
    const whatIf = events.some(({ file }) => file === WHAT_IF_FILE);
    const divergences = ranked(
      (outcome.fatal ? [outcome.fatal] : outcome.value!).map((divergence) => ({ ...divergence, whatIf })),
    );
    const doubts = outcome.doubts.map(([, doubt]) => doubt);
    if (survey?.reconciles === 0 && !events.some(({ ref }) => module.kinds.some(({ kind }) => kind === ref.kind))) {
      doubts.push(`No reconcile ran: the reproduction holds nothing that ${name} watches.`);
    }
    if (name !== reproduction.reconciler.name)
      outcome.warnings.push(`The reproduction was made with ${reproduction.reconciler.name}, not with ${name}.`);
    const totalMs = performance.now() - startedMs;
    return asJson({
      reconciler: { name, version, digest },
      verdict: verdictOf(divergences, doubts),
      seed,
      trials: 1,
      perturbations: perturbationsOf(choices),
      events: { replayed: survey?.landed ?? events.length, skipped: survey?.skipped ?? {} },
      warnings: [...doubts, ...outcome.warnings],
      timing: { totalMs: Math.round(totalMs), trialsPerSecond: Math.round(1000 / totalMs) },
      divergences,
    });
  });
}
