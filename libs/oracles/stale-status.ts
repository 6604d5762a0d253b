// Just after an update, a workload's status still describes its last rollout. A wait that goes by it is no wait.
import { formatRef, objectId, refOf, type KubeObject } from '#kube';
import { append, objectOf, uniqueBy, type Observation, type Write } from '#trial';
import { actionOf, type Finding } from './finding.js';
import { isStatusBehind, isWorkload } from './intended/conventions.js';
import { isLoopFreeBaseline, type Oracle, type Trial } from './oracle.js';
import { isStep, startOfReconcile, takesStep, tooSoon } from './steps.js';

const MOST_EXPERIMENTS = 4;

/** A step that came between a workload's update and Kubernetes' first report on that. */
interface Suspect {
  step: Write;
  workload: KubeObject;
  report: Write;
}

export const staleStatus: Oracle = {
  kind: 'fault-dependent',
  name: 'waits for a rollout',
  needs: ['virtual-clock', 'fork', 'sees-reconciles', 'sees-reads'],
  check: (trial) => (isLoopFreeBaseline(trial) ? findStaleStatuses(trial) : []),
};

async function findStaleStatuses(baseline: Trial): Promise<Finding[]> {
  const suspects = uniqueBy(
    suspectsIn(baseline.seen),
    ({ step, report }) => `${actionOf(step)} ${step.kind} ${report.kind}`,
  );
  const findings: Finding[] = [];
  for (const suspect of suspects.slice(0, MOST_EXPERIMENTS))
    if (await waitsOnceReported(suspect, baseline)) findings.push(findingOf(suspect, baseline.seen));
  return findings;
}

/** Only a step that itself stops Pods or takes something away does harm by coming early. */
function isDisruptive(write: Write): boolean {
  return isStep(write) && (actionOf(write) === 'delete' || (actionOf(write) === 'update' && isWorkload(write.after)));
}

function suspectsIn({ writes }: Observation): Suspect[] {
  const pending = new Map<string, Omit<Suspect, 'report'>[]>();
  const unobserved = new Map<string, KubeObject>();
  const suspects: Suspect[] = [];
  for (const write of writes) {
    const { id, after } = write;
    for (const workload of isDisruptive(write) ? readBy(write, unobserved) : [])
      append(pending, objectId(workload), { step: write, workload });
    if (write.by && isWorkload(after) && isStatusBehind(after)) unobserved.set(id, after!);
    else if (!isStatusBehind(after) && unobserved.delete(id)) {
      for (const suspect of after ? (pending.get(id) ?? []) : []) suspects.push({ ...suspect, report: write });
      pending.delete(id);
    }
  }
  return suspects;
}

function readBy({ by, id }: Write, workloads: ReadonlyMap<string, KubeObject>): KubeObject[] {
  if (workloads.size === 0) return [];
  const read = by!.reads.flatMap(({ items }) => items).filter((item) => isWorkload(item) && isStatusBehind(item));
  return read.flatMap((item) => (objectId(item) === id ? [] : (workloads.get(objectId(item)) ?? [])));
}

/** Had Kubernetes been quicker, and shown the rollout under way, the key would have held the step back. */
async function waitsOnceReported({ step, workload, report }: Suspect, baseline: Trial): Promise<boolean> {
  const start = startOfReconcile(step, baseline);
  if (!start) return false;
  const takesStepWith = (status: unknown): Promise<boolean | undefined> => {
    const edits = [...start.edits, { ref: refOf(workload), object: { ...workload, status } }];
    return takesStep(baseline, start.at, step, { edits, atMs: step.atMs });
  };
  return (await takesStepWith(workload['status'])) === true && (await takesStepWith(report.after!['status'])) === false;
}

function findingOf({ step, workload }: Suspect, seen: Observation): Finding {
  return {
    ...tooSoon(step, seen),
    cause: 'stale-status',
    summarize: (subjects) =>
      `Reconciling ${subjects} ${actionOf(step)}s ${formatRef(refOf(objectOf(step)))} while ${formatRef(refOf(workload))} ` +
      'is still to be rolled out. It means to wait for that, but goes by a status from before the update.',
  };
}
