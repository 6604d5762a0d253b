// A status that names the new generation is believed. It must not rest on what a child reported of the old one.
import { equal, formatRef, objectId, refOf, type FieldDiff, type KubeObject } from '#kube';
import { groupBy, uniqueBy, type Observation, type Write } from '#trial';
import { triggerOf, type Finding } from './finding.js';
import { isStatus, isStatusBehind, observedGenerationOf } from './intended/conventions.js';
import { isLoopFreeBaseline, type Oracle, type Trial } from './oracle.js';
import { Probe } from './probe.js';
import { startOfReconcile } from './steps.js';
import { fieldsWritten } from './writes.js';

const MOST_EXPERIMENTS = 3;

/** The status took on a new generation while the child was behind, and had a field wrong until the child's report. */
interface Claim {
  write: Write;
  child: KubeObject;
  report: Write;
  /** As it was taken back. */
  field: FieldDiff;
}

export const claimedEarly: Oracle = {
  kind: 'fault-dependent',
  name: 'reports of a new generation',
  needs: ['virtual-clock', 'fork', 'sees-reconciles', 'sees-reads'],
  check: (trial) => (isLoopFreeBaseline(trial) ? findEarlyClaims(trial) : []),
};

async function findEarlyClaims(baseline: Trial): Promise<Finding[]> {
  const own = baseline.seen.writes.filter(({ by, id }) => by?.key?.id === id);
  const claims = groupBy(own, ({ by }) => by!.key).flatMap((writes) => claimsIn(writes, baseline.seen));
  const findings: Finding[] = [];
  const unlike = uniqueBy(claims, ({ write, report }) => `${write.kind} ${report.kind}`);
  for (const claim of unlike.slice(0, MOST_EXPERIMENTS))
    if (await restsOnOldStatus(claim, baseline)) findings.push(findingOf(claim));
  return findings;
}

/** `writes` are those of one key to its own object. */
function claimsIn(writes: readonly Write[], seen: Observation): Claim[] {
  return writes.flatMap((write, index) => {
    if (!isStatusBehind(write.before) || !observedGenerationOf(write.after) || isStatusBehind(write.after)) return [];
    const update = write.by!.writes.find(({ id, after }) => id !== write.id && isStatusBehind(after));
    const report =
      update && seen.writes.slice(write.position).find(({ id, after }) => id === update.id && !isStatusBehind(after));
    if (!report?.after) return [];
    const generation = write.after!.metadata.generation;
    const later = writes.slice(index + 1).filter(({ after }) => after?.metadata.generation === generation);
    const field = detourIn(later, seen);
    return field ? { write, child: update!.after!, report, field } : [];
  });
}

/** A word or a flag that the first of the writes takes back, and that has its old value again after the last. */
function detourIn(writes: readonly Write[], seen: Observation): FieldDiff | undefined {
  if (writes.length < 2) return undefined;
  const lasting = fieldsWritten({ before: writes[0]!.before, after: writes.at(-1)!.after }, seen);
  return fieldsWritten(writes[0]!, seen).find(
    ({ path, before }) =>
      isStatus(path) && ['string', 'boolean'].includes(typeof before) && !lasting.some((field) => field.path === path),
  );
}

/** Had the child been quicker, the key would have taken the value back with that very write. */
async function restsOnOldStatus({ write, child, report, field }: Claim, baseline: Trial): Promise<boolean> {
  const start = startOfReconcile(write, baseline);
  if (!start) return false;
  const takesItBack = async (status: unknown): Promise<boolean> => {
    const edits = [...start.edits, { ref: refOf(child), object: { ...child, status } }];
    const { differences } = await Probe.run(baseline, start.at, { key: write.by!.key, edits, atMs: write.atMs });
    return differences.some(
      ({ stableId, path, before }) =>
        stableId === objectId(write.after!) && path === field.path && equal(before, field.after),
    );
  };
  return !(await takesItBack(child['status'])) && takesItBack(report.after!['status']);
}

function findingOf({ write, child, field }: Claim): Finding {
  return {
    kind: 'fault-dependent',
    cause: 'stale-status',
    severity: 'error',
    subject: write.by?.key?.ref,
    triggerKind: write.kind,
    trigger: triggerOf(write.event),
    changes: [{ object: refOf(write.after!), path: field.path, expected: field.after ?? null, actual: field.before }],
    fromMs: write.atMs,
    summarize: (subjects) =>
      `${subjects} reports its new generation with ${field.path} still ${JSON.stringify(field.before)}, ` +
      `going by a status that ${formatRef(refOf(child))} had before its update.`,
  };
}
