import type { Observation } from '#trial';
import type { Finding } from './finding.js';
import { seesInside, type Trial } from './oracle.js';

/**
 * What `check` finds in a trial, or else in a fresh start on what it left. A reconciler that can be looked into has
 * restarts among its many trials, and needs no such help.
 */
export async function alsoWhenRestarted(trial: Trial, check: (seen: Observation) => Finding[]): Promise<Finding[]> {
  const { seen } = trial;
  const findings = check(seen);
  if (findings.length > 0 || seesInside(trial) || seen.ending !== 'idle') return findings;
  return check((await trial.resync(seen.end)).seen).map((finding) => ({
    ...finding,
    summarize: (subjects) => `${finding.summarize(subjects)} This happens when it is restarted.`,
  }));
}
