import type { Struct } from '#cluster';
import type { KubeObject } from '#kube';
import { POD } from '../kinds.js';
import { conditionOf, isJobFinished, isTrue, withCondition } from '../objects.js';
import type { Stage } from '../stage.js';
import { finishPod } from './pod.js';
import {
  childrenOf,
  freePodNames,
  isActive,
  isReady,
  MAX_PODS,
  podFromTemplate,
  selectsOwnPods,
  type PodDraft,
} from './pods.js';

const RUNNING_MS = 3000;
const JOB_CONTROLLER = 'kubernetes.io/job-controller';
const INDEX = 'batch.kubernetes.io/job-completion-index';

const hasSucceeded = (pod: KubeObject): boolean => pod.status.phase === 'Succeeded';
const indexOf = (pod: KubeObject): number => Number(pod.metadata.annotations?.[INDEX]);

export function playJob(stage: Stage, job: KubeObject): void {
  const { managedBy = JOB_CONTROLLER } = job.spec;
  if (managedBy !== JOB_CONTROLLER || isJobFinished(job) || !selectsOwnPods(job)) return;
  if (stage.takeChildren(job)) {
    for (const pod of childrenOf(stage, job, POD).filter(isActive)) {
      if (job.spec.suspend) stage.delete(pod);
      else if (isDone(stage, pod)) finishPod(stage, pod);
    }
    if (!job.spec.suspend) startPods(stage, job);
  }
  writeStatus(stage, job);
}

function isDone(stage: Stage, { status }: KubeObject): boolean {
  return status.phase === 'Running' && stage.hasReached(Date.parse(status.startTime) + RUNNING_MS);
}

function startPods(stage: Stage, job: KubeObject): void {
  const { completions, parallelism, completionMode, template } = job.spec;
  const pods = childrenOf(stage, job, POD).filter((pod) => isActive(pod) || hasSucceeded(pod));
  // Without `completions`, the Pods work off one queue, and the first to succeed has found it empty.
  if (completions === undefined && pods.some(hasSucceeded)) return;
  const total = Math.min(completions ?? parallelism, MAX_PODS);
  const count = Math.max(Math.min(parallelism - pods.filter(isActive).length, total - pods.length), 0);
  if (completionMode !== 'Indexed') {
    const names = freePodNames(stage, job, count, `${job.metadata.name}-`);
    for (const name of names) stage.create(podFromTemplate(job, template, name));
    return;
  }
  const taken = new Set(pods.map(indexOf));
  const free = Array.from({ length: total }, (_, index) => index).filter((index) => !taken.has(index));
  for (const index of free.slice(0, count)) stage.create(indexedPod(stage, job, index));
}

function indexedPod(stage: Stage, job: KubeObject, index: number): PodDraft {
  const hostname = `${job.metadata.name}-${index}`;
  const generateName = `${hostname}-`;
  const [name = ''] = freePodNames(stage, job, 1, generateName);
  const pod = podFromTemplate(job, job.spec.template, name, { [INDEX]: String(index) });
  const variable = {
    name: 'JOB_COMPLETION_INDEX',
    valueFrom: { fieldRef: { fieldPath: `metadata.labels['${INDEX}']` } },
  };
  const withVariable = (container: Struct): Struct => ({ ...container, env: [...(container.env ?? []), variable] });
  const { containers, initContainers } = pod.spec;
  return {
    ...pod,
    metadata: { ...pod.metadata, generateName, annotations: { ...pod.metadata.annotations, [INDEX]: String(index) } },
    spec: {
      ...pod.spec,
      hostname,
      containers: containers?.map(withVariable),
      initContainers: initContainers?.map(withVariable),
    },
  };
}

/** Such as `0,1,3-5`. */
function formatIndexes(indexes: number[]): string {
  const runs: number[][] = [];
  for (const index of indexes.toSorted((a, b) => a - b)) {
    const run = runs.at(-1);
    if (run?.at(-1) === index - 1) run.push(index);
    else runs.push([index]);
  }
  return runs.map((run) => (run.length > 2 ? `${run[0]}-${run.at(-1)}` : run.join())).join();
}

function writeStatus(stage: Stage, job: KubeObject): void {
  const { spec, status } = job;
  const now = stage.timestamp;
  const pods = childrenOf(stage, job, POD);
  const active = pods.filter(isActive);
  const succeeded = pods.filter(hasSucceeded);
  const isComplete = active.length === 0 && succeeded.length >= (spec.completions ?? 1);

  let { conditions, startTime } = status;
  const setCondition = (type: string, isSet: boolean, reason: string, message: string): void => {
    const condition = { type, status: isSet ? 'True' : 'False', reason, message };
    if (conditionOf(job, type)?.status === condition.status) return;
    conditions = withCondition(conditions, { ...condition, lastProbeTime: now }, now);
  };
  if (isComplete) {
    for (const type of ['SuccessCriteriaMet', 'Complete']) {
      setCondition(type, true, 'CompletionsReached', 'Reached expected number of succeeded pods');
    }
  } else if (spec.suspend) setCondition('Suspended', true, 'JobSuspended', 'Job suspended');
  else if (isTrue(job, 'Suspended')) {
    setCondition('Suspended', false, 'JobResumed', 'Job resumed');
    startTime = now;
  }

  stage.setStatus(job, {
    conditions,
    startTime: startTime ?? (spec.suspend ? undefined : now),
    completionTime: isComplete ? now : undefined,
    active: active.length,
    ready: active.filter(isReady).length,
    succeeded: succeeded.length,
    failed: pods.filter((pod) => pod.status.phase === 'Failed').length,
    completedIndexes: spec.completionMode === 'Indexed' ? formatIndexes(succeeded.map(indexOf)) : undefined,
    terminating: 0,
    uncountedTerminatedPods: {},
  });
}
