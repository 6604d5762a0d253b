import { refId } from '#kube';
import { InputError } from '#limits';
import type { Finding, Trial } from '#oracles';
import { Notes, perturbationsOf, type Choice } from '#trial';
import { idOfFinding, marksOf, reproductionOf, type Explained } from '../divergence.js';
import { check } from '../lab/judge.js';
import { Lab } from '../lab/lab.js';
import type { Case, LabSession } from '../lab/setting.js';
import type { Divergence } from '../report.js';
import { timelineOf } from '../timeline.js';
import { shrink, type Candidate } from './shrink.js';

/** Reconciles and events that shrinking one divergence may take: for a module, some seconds' worth. */
const SHRINK_WORK = 150_000;
const LEAST_ATTEMPTS = 40;
const TRACE_LINES = 200;
const EXCUSABLE = new Set(['history-dependent', 'order-dependent', 'fault-dependent']);

export type Shrunk = Pick<Divergence, 'reproduction' | 'needs' | 'minimal' | 'trace' | 'timeline'>;

export function caseOf({ events, identities, definitions, invariants, expect, standIns, seed, drift }: Case): Case {
  return { seed, events, identities, definitions, invariants, expect, standIns, drift };
}

/** Cuts a divergence's reproduction down to what it needs. */
export async function shrinkDivergence(
  { subject, session: shared }: Lab,
  { divergence, marks }: Explained,
): Promise<Shrunk> {
  const { id, kind, severity, reproduction, subjects, blockers, trigger, changes } = divergence;
  // What a cut-down history makes the reconciler do says nothing about the log.
  const session: LabSession = { ...shared, notes: new Notes(), work: 0 };
  const labFor = (given: Case, isHasty = false): Lab =>
    new Lab(subject, session, given, { patient: subject.memo !== undefined, isHasty });
  const isHeadline = (finding: Finding): boolean => marks.length < 2 || marks[0]!.includes(marksOf(finding)[0]!);
  const isSought = (finding: Finding, isHasty: boolean): boolean => {
    if (idOfFinding(subject.driver.name, finding) !== id) return false;
    // Without the experiments, what is intended looks like an error, so only the same field will do.
    return isHasty ? marks[0]!.includes(marksOf(finding)[0]!) : finding.severity === severity && isHeadline(finding);
  };
  let attempts = 0;
  const shows = async ({ given, choices }: Candidate, isHasty: boolean): Promise<boolean> => {
    attempts++;
    try {
      return (await check(labFor(given, isHasty), choices, kind)).some((finding) => isSought(finding, isHasty));
    } catch (error) {
      // A program may not even start without an object that was dropped.
      if (error instanceof InputError) return false;
      throw error;
    }
  };
  const subjectOfFirst = divergence.occurrences[0]?.subject;
  const named = [subjectOfFirst ?? subjects[0], blockers[0], trigger?.object, changes[0]?.object].flatMap((ref) =>
    ref ? refId(ref) : [],
  );
  const search = (isHasty: boolean): ReturnType<typeof shrink> =>
    shrink(
      { given: caseOf(reproduction), choices: reproduction.choices },
      {
        shows: (candidate) => shows(candidate, isHasty),
        isSpent: () => session.work > SHRINK_WORK && attempts >= LEAST_ATTEMPTS,
        named: new Set(named),
        lastSequence: trigger?.sequence,
      },
    );
  const guess = EXCUSABLE.has(kind) ? await search(true) : undefined;
  const holds = guess !== undefined && (await shows(guess, false));
  if (guess && !holds) session.work = attempts = 0;
  const { given, choices, isMinimal } = holds ? guess : await search(false);
  // With the names that the rest of the report uses.
  const traced = await traceOf(labFor({ ...given, identities: reproduction.identities }), choices);
  return {
    reproduction: reproductionOf(id, subject.driver, given, choices),
    needs: perturbationsOf(choices),
    minimal: isMinimal,
    trace: traced?.lines,
    timeline: traced && (await timelineOf(traced.trial, divergence)),
  };
}

export async function traceOf(
  lab: Lab,
  choices: readonly Choice[],
): Promise<{ trial: Trial; lines: string[] } | undefined> {
  if (lab.given.drift) return undefined;
  const lines: string[] = [];
  const trial = await lab.run({ choices }, { trace: lines });
  // Retries and polls repeat themselves for an hour; twice is enough to show it.
  const counts = new Map<string, number>();
  const steps = lines.join('\0').split(lab.subject.driver.abilities.has('sees-reconciles') ? /\0(?! )/ : '\0');
  const news = steps.filter((step) => {
    if (!/^(reconcile|map| ) /.test(step)) counts.clear();
    counts.set(step, (counts.get(step) ?? 0) + 1);
    return counts.get(step)! <= 2;
  });
  return { trial, lines: news.flatMap((step) => step.split('\0')).slice(-TRACE_LINES) };
}
