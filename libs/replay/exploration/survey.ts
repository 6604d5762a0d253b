import { createHash } from 'node:crypto';
import { groupKind, refId, type ObjectRef } from '#kube';
import { checkRules, ORACLES, presumedReads } from '#oracles';
import { waitingWorkloads } from '#stand-ins';
import { countBy, isControlPlane, isOwnCreation, objectOf, TAIL_MS, type Observation, type Write } from '#trial';
import { describeExpectation } from '../expectations.js';
import { forbiddenObjects } from '../lab/forbidden.js';
import { canRun } from '../lab/judge.js';
import type { Lab } from '../lab/lab.js';
import { creationMarks } from '../scenario.js';
import type { ReplayJob, Survey } from '../workers/tasks.js';
import type { Terrain } from './points.js';
import { rivalsOf } from './rivals.js';

const DEFAULT_TRIALS = 100;

export async function survey(lab: Lab, { scenario, namespaces }: ReplayJob): Promise<Survey> {
  const startedMs = performance.now();
  const baseline = await lab.baseline();
  const elapsedMs = performance.now() - startedMs;
  const { driver } = lab.subject;
  const { seen } = baseline;
  const written = seen.writes.filter(({ by, collected }) => by && !collected);
  const created = written.filter(isOwnCreation);
  const marks = new Set(
    (scenario.recordedCreations.length > 0 ? created : []).flatMap((write) => creationMarks(write.id, write.after)),
  );
  const seesReconciles = driver.abilities.has('sees-reconciles');
  const latest = [...seen.latest.values()];
  return {
    abilities: [...driver.abilities],
    oraclesLeftOut: ORACLES.filter((oracle) => !canRun(oracle, driver)).map(({ kind, name = kind, needs = [] }) => ({
      name,
      needs,
    })),
    expectations: lab.declarations.map(describeExpectation),
    defaultTrials: driver.defaultTrials ?? DEFAULT_TRIALS,
    parallel: driver.parallel ?? 1,
    digest: await driver.digest?.(),
    reconciles: seesReconciles ? seen.reconcileCount : countedByMetrics(seen),
    requests: seen.reconciles.some(({ requests }) => requests.length > 0),
    writes: countBy(written, (write) => objectOf(write).kind),
    invariants: lab.rules.length > 0 ? (await baseline.once(checkRules)).objects : {},
    waiting: neverReady(seen, created),
    hasStandIns: baseline.run.setup.standIns ?? false,
    laterTimer: laterTimerOf(seen),
    ending: seen.ending,
    failedThroughout: seesReconciles && latest.length > 0 && latest.every(({ failure }) => failure),
    applied: seen.schedule.initial.length + baseline.run.applied - seen.skipped.size,
    skipped: countBy(seen.skipped.values(), (reason) => reason),
    suppliedKinds: [...new Set([...created.map(({ kind }) => kind), ...installedKinds(lab)])],
    namespaces: namespaces ? namespacesOf(seen) : [],
    rivals: rivalsOf(seen),
    madeWhatWasRecorded: scenario.recordedCreations.some((creation) => creation.marks.some((mark) => marks.has(mark))),
    forbidden: forbiddenObjects(lab),
    output: seen.output,
    elapsedMs,
  };
}

/** A poll has fired often enough by then. */
function laterTimerOf({ latest, end }: Observation): Survey['laterTimer'] {
  const [first] = [...latest.values()]
    .flatMap(({ key, startedMs, requeueAtMs = 0 }) =>
      requeueAtMs > end.atMs && requeueAtMs - startedMs > TAIL_MS ? { key, atMs: requeueAtMs } : [],
    )
    .sort((a, b) => a.atMs - b.atMs);
  return first && { key: first.key.ref, at: new Date(first.atMs).toISOString() };
}

/** Whatever the reconciler would have done next was not tried. */
function neverReady({ final }: Observation, created: readonly Write[]): ObjectRef[] {
  const made = new Set(created.map(({ id }) => id));
  return waitingWorkloads(final).filter((ref) => made.has(refId(ref)));
}

/** Each start counts from nothing again. */
function countedByMetrics({ checkpoints, end }: Observation): number | null {
  const added = new Map(
    [...checkpoints, end].flatMap(({ starts, metrics }) => (metrics ? [[starts, metrics.added] as const] : [])),
  );
  return added.size === 0 ? null : [...added.values()].reduce((sum, count) => sum + count);
}

function installedKinds({ initial, subject }: Lab): string[] {
  return subject.driver.install ? initial.all().map(groupKind) : [];
}

function namespacesOf({ reconciles, writes }: Observation): string[] {
  const namespaces = new Set<string | undefined>();
  const maps = writes.flatMap(({ handlings = [] }) => handlings.flatMap((handling) => handling.maps));
  for (const { reads, requests } of [...reconciles, ...maps]) {
    for (const { id, query } of reads) namespaces.add(query?.namespace ?? id?.split('/')[1]);
    for (const { ref } of requests) namespaces.add(ref.namespace);
  }
  return [...namespaces].filter((name): name is string => !!name);
}

export async function terrainOf(lab: Lab): Promise<Terrain> {
  const { seen, run } = await lab.baseline();
  const { moments = [], listLengths } = run.world.disturbances;
  const read = seen.reconciles.flatMap(({ reads }) => reads.flatMap(({ kind, implied }) => (implied ? [] : kind)));
  const cachedKinds = [...new Set([...seen.watchedKinds, ...read])];
  // Where only a start lists, as an informer does, it is the restart after the trial that shows an order.
  const lengths =
    seen.requestedKinds.size > 0
      ? presumedReads(seen)
          .filter(({ kind }) => seen.watchedKinds.has(kind))
          .map(({ items }) => items.length)
      : [];
  return {
    moments,
    events: seen.schedule.steps.map(({ event: { sequence, ref, action, actor } }) => ({
      sequence,
      id: refId(ref),
      isDeletion: action === 'delete',
      isControlPlane: isControlPlane(actor),
      isWatched: seen.watchedKinds.has(groupKind(ref)) || cachedKinds.includes(groupKind(ref)),
    })),
    hasStandIns: run.setup.standIns ?? false,
    cachedKinds,
    listLengths: [...listLengths, ...lengths].filter((length) => length > 1),
  };
}

/** Equal for two runs in which the reconciler did the same. */
export function fingerprintOf({ writes, reconcileCount }: Observation): string {
  const hash = createHash('sha256').update(String(reconcileCount));
  for (const { id, after, by } of writes) if (by) hash.update(JSON.stringify([id, after]));
  return hash.digest('hex');
}
