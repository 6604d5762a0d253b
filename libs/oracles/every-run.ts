// A reconcile that is not idempotent does no looping while nothing wakes it. Any event, resync or restart still does harm.
import { formatRef, refId, refOf } from '#kube';
import { groupBy, interleave, isOwnCreation, isTime, POLLING_MS, type Reconcile, type Write } from '#trial';
import { shapeOf, triggerOf, type Finding, type Severity } from './finding.js';
import {
  HARD_TO_REPLACE,
  isInPodTemplate,
  isPlaceForNotes,
  isTransitionTime,
  isWorkload,
  repeatsACondition,
} from './intended/conventions.js';
import { repair } from './missed-reconcile.js';
import type { Oracle, Trial } from './oracle.js';
import { Probe } from './probe.js';
import { rolloutsOf } from './rolled-by-restart.js';
import { shapeOfDifference, type Difference } from './state/compare-states.js';
import { isOwnDeletion } from './writes.js';

/** Short, so that no work falls due meanwhile. */
const RUN_GAP_MS = 1000;
const ROUNDS = 8;
/** A small Go map mostly comes out in the same order. */
const ROUNDS_WITH_RANDOM = 24;
/** A value that is drawn from few does not change every time. */
const FEWEST_CHANGES = 4;
const FEWEST_ROLLOUTS = 2;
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
  const { latest, ending, loops, writes } = repaired.seen;
  if (ending !== 'idle' || loops.length > 0) return [];
  const drawing = new Set(
    writes.filter(({ by, after }) => by?.drewRandom && isWorkload(after)).map(({ by }) => by?.key),
  );
  const mayRollByChance = ({ key, drewRandom }: Reconcile): boolean => drewRandom && drawing.has(key);
  const writing = [...latest.values()].filter(
    (last) => !last.failure && (last.writes.length > 0 || mayRollByChance(last)),
  );
  const findings: Finding[] = [];
  for (const last of interleave(groupBy(writing, ({ key }) => key.controller)).slice(0, MOST_KEYS)) {
    const probes = await wakings(repaired, last, mayRollByChance(last) ? ROUNDS_WITH_RANDOM : ROUNDS);
    findings.push(...churnOf(probes, last));
    for (const rewrite of lastingRewrites(probes)) {
      const severity = severityOf(rewrite, last);
      if (severity) findings.push(findingOf(rewrite, last, severity));
    }
  }
  return findings;
}

/** Runs the key again and again, with no new input. None if it comes to rest. */
async function wakings(trial: Trial, { key, drewRandom }: Reconcile, rounds: number): Promise<Probe[]> {
  const probes: Probe[] = [];
  for (let round = 0; round < rounds; round++) {
    const from = probes.at(-1)?.resynced ?? trial;
    const { end } = from.seen;
    const probe = await Probe.run(from, end, { key, atMs: end.atMs + RUN_GAP_MS, seed: round + 1 });
    if (!drewRandom && changesOf(probe).length === 0 && !churnedIn(probe)) return [];
    probes.push(probe);
  }
  return probes;
}

function changesOf(probe: Probe): Difference[] {
  return [...new Set([...probe.differences, ...rolloutsOf(probe)])];
}

function lastingRewrites(probes: readonly Probe[]): Rewrite[] {
  const all = probes.flatMap((probe) => changesOf(probe).map((difference) => ({ probe, difference })));
  const isLasting = (rewrites: Rewrite[]): boolean =>
    new Set(rewrites.map(({ probe }) => probe)).size >=
    (isInPodTemplate(rewrites[0]!.difference) ? FEWEST_ROLLOUTS : FEWEST_CHANGES);
  return groupBy(all, ({ difference }) => nameOf(difference))
    .filter(isLasting)
    .map((rewrites) => rewrites.at(-1)!);
}

/** A workload or a claim that one run both makes and deletes, which leaves no difference to see. */
function churnedIn({ writes }: Probe): Write | undefined {
  const made = new Set(writes.filter(isOwnCreation).map(({ id }) => id));
  return writes.find((write) => isOwnDeletion(write) && HARD_TO_REPLACE.has(write.kind) && made.has(write.id));
}

function churnOf(probes: readonly Probe[], last: Reconcile): Finding[] {
  const deletions = probes.flatMap((probe) => churnedIn(probe) ?? []);
  if (deletions.length < FEWEST_CHANGES) return [];
  const { kind, before } = deletions.at(-1)!;
  const object = refOf(before!);
  return [
    {
      ...everyRunOf(last),
      severity: 'error',
      subjectKind: kind,
      changes: [{ object, path: '', expected: 'present', actual: null }],
      summarize: (subjects) =>
        `Although no input has changed, every reconcile of ${subjects} both makes and deletes ${formatRef(object)}.`,
    },
  ];
}

function everyRunOf({
  key,
  event,
  startedMs,
}: Reconcile): Pick<Finding, 'kind' | 'cause' | 'subject' | 'trigger' | 'fromMs'> {
  return { kind: 'hot-loop', cause: 'every-run', subject: key.ref, trigger: triggerOf(event), fromMs: startedMs };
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
  const effect = isInPodTemplate(difference) ? ', and so replacing its Pods' : '';
  const what = path === '' ? `making another ${ref.kind}` : `changing ${path} of ${formatRef(ref)}${effect}`;
  return {
    ...everyRunOf(last),
    severity,
    subjectKind: probe.writes.find(({ id }) => id === refId(ref))?.kind,
    changes: probe
      .changes([difference])
      .map((change) => ({ ...change, expected: change.actual, actual: change.expected })),
    marks: [shapeOf(ref.kind, path)],
    summarize: (subjects) => `Although no input has changed, reconciling ${subjects} keeps ${what}.`,
  };
}
