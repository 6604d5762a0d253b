// A reconcile that is not idempotent does no looping while nothing wakes it. Any event, resync or restart still does harm.
import { formatRef, refId } from '#kube';
import { groupBy, interleave, isTime, POLLING_MS, type Reconcile } from '#trial';
import { shapeOf, triggerOf, type Finding, type Severity } from './finding.js';
import { isInPodTemplate, isPlaceForNotes, isTransitionTime, repeatsACondition } from './intended/conventions.js';
import { repair } from './missed-reconcile.js';
import type { Oracle, Trial } from './oracle.js';
import { Probe } from './probe.js';
import { rolloutsOf } from './rolled-by-restart.js';
import { shapeOfDifference, type Difference } from './state/compare-states.js';

/** Short, so that no work falls due meanwhile. */
const RUN_GAP_MS = 1000;
const ROUNDS = 8;
/** A value that is drawn from few does not change every time. */
const FEWEST_CHANGES = 4;
const MOST_KEYS = 8;

interface Rewrite {
  probe: Probe;
  difference: Difference;
}

export const everyRun: Oracle = {
  kind: 'hot-loop',
  name: 'idempotence',
  needs: ['virtual-clock', 'fork', 'sees-reconciles', 'sees-reads'],
  check: (trial) => (trial.choices.length > 0 ? [] : findRewrites(trial)),
};

async function findRewrites(baseline: Trial): Promise<Finding[]> {
  const repaired = await baseline.once(repair);
  const { latest, ending, loops } = repaired.seen;
  if (ending !== 'idle' || loops.length > 0) return [];
  const writing = [...latest.values()].filter(({ writes, failure }) => writes.length > 0 && !failure);
  const findings: Finding[] = [];
  for (const last of interleave(groupBy(writing, ({ key }) => key.controller)).slice(0, MOST_KEYS)) {
    for (const rewrite of await lastingRewrites(repaired, last)) {
      const severity = severityOf(rewrite, last);
      if (severity) findings.push(findingOf(rewrite, last, severity));
    }
  }
  return findings;
}

/** What the key changes again and again, with no new input. */
async function lastingRewrites(trial: Trial, { key, drewRandom }: Reconcile): Promise<Rewrite[]> {
  const rounds: Rewrite[][] = [];
  let from = trial;
  for (let round = 0; round < ROUNDS; round++) {
    const { end } = from.seen;
    const probe = await Probe.run(from, end, { key, atMs: end.atMs + RUN_GAP_MS, seed: round + 1 });
    const differences = [...new Set([...probe.differences, ...rolloutsOf(probe)])];
    if (differences.length === 0 && !drewRandom) return [];
    rounds.push(differences.map((difference) => ({ probe, difference })));
    from = probe.resynced;
  }
  return groupBy(rounds.flat(), ({ difference }) => nameOf(difference))
    .filter((rewrites) => new Set(rewrites.map(({ probe }) => probe)).size >= FEWEST_CHANGES)
    .map((rewrites) => rewrites.at(-1)!);
}

/** New objects have new names, and go by their kind. */
function nameOf(difference: Difference): string {
  return difference.path === '' ? difference.ref.kind : `${difference.stableId} ${shapeOfDifference(difference)}`;
}

/** None for a heartbeat or a count of runs. */
function severityOf({ probe, difference }: Rewrite, { requeueAtMs, startedMs }: Reconcile): Severity | undefined {
  const { path, before: written, ref } = difference;
  if (isInPodTemplate(difference) || repeatsACondition(probe.resynced.seen.final.get(ref, ref), path)) return 'error';
  const write = probe.writes.findLast(({ id }) => id === refId(ref));
  const isNewObject = path === '' && written !== undefined;
  const isRedrawn = path !== '' && write?.by?.drewRandom && !isPlaceForNotes(path) && !isTime(written);
  if (!isNewObject && !isRedrawn) return isTransitionTime(difference) ? 'warning' : undefined;
  // A rotation or a backup may lean on a long timer alone.
  return requeueAtMs !== undefined && requeueAtMs - startedMs > POLLING_MS ? 'warning' : 'error';
}

function findingOf({ probe, difference }: Rewrite, last: Reconcile, severity: Severity): Finding {
  const { ref, path } = difference;
  const effect = isInPodTemplate(difference) ? ', and so replaces its Pods' : '';
  const what = path === '' ? `makes another ${ref.kind}` : `changes ${path} of ${formatRef(ref)}${effect}`;
  return {
    kind: 'hot-loop',
    cause: 'every-run',
    severity,
    subject: last.key.ref,
    subjectKind: probe.writes.find(({ id }) => id === refId(ref))?.kind,
    trigger: triggerOf(last.event),
    changes: probe
      .changes([difference])
      .map((change) => ({ ...change, expected: change.actual, actual: change.expected })),
    marks: [shapeOf(ref.kind, path)],
    fromMs: last.startedMs,
    summarize: (subjects) => `Although no input has changed, every reconcile of ${subjects} ${what}.`,
  };
}
