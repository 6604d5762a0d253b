import { groupKind } from '#kube';
import type { RunContext } from '../context.js';
import { eventsUpTo, runTrial, type Case, type Trial } from '../trial.js';
import { crashes, failing } from './failures.js';
import { hotLoops } from './hot-loop.js';
import { brokenInvariants } from './invariants.js';
import { rejectedWrites } from './rejected-write.js';
import { reorderedByRestart } from './restart-order.js';
import type { Probe, RestartProber } from './restart-probe.js';
import { stuckDeletions } from './stuck-deletion.js';
import { Subjects } from './subjects.js';
import type { Suspect, Symptom } from './suspect.js';

/** The running program coped with a state that a fresh process does not. */
function failedRestart(trial: Trial, restart: Trial): Symptom[] {
  return [...crashes(restart), ...hotLoops(restart, new Subjects(trial, restart))].map(({ account }) => ({
    landed: trial.final.landed,
    account: { ...account, summary: `${account.summary} This happens when it is restarted.` },
  }));
}

/** What one trial shows without being compared with another. `probe` is of its final state, if it came to rest. */
export function symptomsOf(
  context: RunContext,
  trial: Trial,
  probe: Probe | undefined,
  where: 'throughout' | 'at-end' | 'after-restart',
): Symptom[] {
  const subjects = new Subjects(trial);
  const plain = [...crashes(trial), ...hotLoops(trial, subjects), ...rejectedWrites(trial, subjects)];
  if (!probe) return plain;
  if (probe.run.ending !== 'rest') return [...plain, ...failedRestart(trial, probe.run)];
  // After faults, a retry may still be pending. The restart stands in for it.
  const settled = { ...trial.final, state: probe.run.final.state };
  const rests = { throughout: trial.checkpoints, 'at-end': [trial.final], 'after-restart': [settled] }[where];
  return [
    ...plain,
    ...(plain.length === 0 ? failing(trial, probe.run) : []),
    ...stuckDeletions(trial, settled.state),
    ...brokenInvariants(context, trial, rests),
    ...reorderedByRestart(trial, probe, subjects),
  ];
}

function keyOf({ account }: Symptom): string {
  return [account.kind, account.cause, account.subjectKind, account.triggerKind].join();
}

export async function symptomSuspects(
  context: RunContext,
  prober: RestartProber,
  trial: Trial,
  source: Case,
): Promise<Suspect[]> {
  const look = async (run: Trial, { choices }: Case, where: 'throughout' | 'at-end'): Promise<Symptom[]> => {
    const probe = run.ending === 'rest' ? await prober.probe(run.final.state) : undefined;
    return symptomsOf(context, run, probe, choices.length > 0 ? 'after-restart' : where);
  };
  return (await look(trial, source, 'throughout')).map((symptom) => ({
    key: keyOf(symptom),
    account: {
      ...symptom.account,
      trigger:
        trial.steps[symptom.triggerIndex ?? -1] ??
        trial.steps
          .slice(0, symptom.landed)
          .findLast((event) => trial.traffic.touched.has(groupKind(event.ref)) && !trial.skipped.has(event)),
      trace: trial.traffic.trace,
    },
    case: { events: eventsUpTo(source.events, symptom.landed), choices: source.choices },
    shows: async (candidate) => {
      const symptoms = await look(await runTrial(context, candidate, { patient: true }), candidate, 'at-end');
      return symptoms.some((other) => keyOf(other) === keyOf(symptom));
    },
  }));
}
