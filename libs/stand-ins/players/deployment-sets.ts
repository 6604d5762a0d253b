// A Deployment's ReplicaSets: finding, making and sizing them.
import type { Struct } from '#cluster';
import { equal, type KubeObject } from '#kube';
import { REPLICA_SET } from '../kinds.js';
import { templateHash } from '../names.js';
import { amountOf, controllerReference } from '../objects.js';
import { TEMPLATE_HASH_LABEL } from '../recorded-writes.js';
import type { Stage } from '../stage.js';
import { childrenOf } from './pods.js';

export const REVISION = 'deployment.kubernetes.io/revision';
const REVISION_HISTORY = 'deployment.kubernetes.io/revision-history';
const DESIRED_REPLICAS = 'deployment.kubernetes.io/desired-replicas';
const MAX_REPLICAS = 'deployment.kubernetes.io/max-replicas';
const NOT_COPIED = ['kubectl.kubernetes.io/last-applied-configuration', REVISION, REVISION_HISTORY];

export interface ReplicaSets {
  /** The one with the Deployment's present template. */
  current?: KubeObject;
  /** Oldest first. */
  old: KubeObject[];
}

export function revisionOf(object: KubeObject): number {
  return Number(object.metadata.annotations?.[REVISION]) || 0;
}

function withHashLabel(template: Struct, hash: string | undefined): Struct {
  const labels = { ...template.metadata.labels, [TEMPLATE_HASH_LABEL]: hash };
  return { ...template, metadata: { ...template.metadata, labels } };
}

export function replicaSetsOf(stage: Stage, deployment: KubeObject): ReplicaSets {
  const sets = childrenOf(stage, deployment, REPLICA_SET).sort((a, b) => revisionOf(a) - revisionOf(b));
  const template = withHashLabel(deployment.spec.template, undefined);
  const current = sets.find((set) => equal(withHashLabel(set.spec.template, undefined), template));
  return { current, old: sets.filter((set) => set !== current) };
}

/** How far a rolling update may go above and below the wanted number of Pods. */
export function leewayOf({ spec }: KubeObject): { surge: number; unavailable: number } {
  if (spec.strategy.type !== 'RollingUpdate') return { surge: 0, unavailable: 0 };
  const surge = amountOf(spec.strategy.rollingUpdate.maxSurge, spec.replicas, Math.ceil);
  const unavailable = amountOf(spec.strategy.rollingUpdate.maxUnavailable, spec.replicas, Math.floor);
  return { surge, unavailable: Math.min(surge + unavailable === 0 ? 1 : unavailable, spec.replicas) };
}

function sizeAnnotations(deployment: KubeObject): Record<string, string> {
  const { replicas } = deployment.spec;
  return { [DESIRED_REPLICAS]: String(replicas), [MAX_REPLICAS]: String(replicas + leewayOf(deployment).surge) };
}

function copiedAnnotations({ metadata }: KubeObject): Record<string, string> {
  return Object.fromEntries(Object.entries(metadata.annotations ?? {}).filter(([key]) => !NOT_COPIED.includes(key)));
}

/** Where the log did not show the earlier ReplicaSets, the Deployment's own annotation says how many there were. */
function nextRevision(stage: Stage, deployment: KubeObject, old: KubeObject[]): number {
  const newest = old.at(-1);
  if (newest) return revisionOf(newest) + 1;
  const answered = stage.outside.lastAnswer(deployment);
  const hasNewTemplate = answered !== undefined && !equal(answered.spec.template, deployment.spec.template);
  return Math.max(revisionOf(deployment), 1) + Number(hasNewTemplate);
}

export function createReplicaSet(stage: Stage, deployment: KubeObject, old: KubeObject[], replicas: number): void {
  const { metadata, spec } = deployment;
  const hash = templateHash(spec.template);
  const template = withHashLabel(spec.template, hash);
  const revision = String(nextRevision(stage, deployment, old));
  stage.create({
    ...REPLICA_SET,
    metadata: {
      namespace: metadata.namespace,
      name: `${metadata.name}-${hash}`,
      labels: template.metadata.labels,
      annotations: { ...copiedAnnotations(deployment), ...sizeAnnotations(deployment), [REVISION]: revision },
      ownerReferences: [controllerReference(deployment)],
    },
    spec: {
      replicas,
      minReadySeconds: spec.minReadySeconds,
      selector: { ...spec.selector, matchLabels: { ...spec.selector.matchLabels, [TEMPLATE_HASH_LABEL]: hash } },
      template,
    },
  });
}

/** Passes on what a Deployment may change without a rollout. After a rollback, the set becomes the newest revision. */
export function refreshReplicaSet(
  stage: Stage,
  deployment: KubeObject,
  set: KubeObject,
  old: KubeObject[],
): KubeObject {
  const annotations = { ...set.metadata.annotations, ...copiedAnnotations(deployment) };
  const newest = old.at(-1);
  if (newest && revisionOf(newest) >= revisionOf(set)) {
    annotations[REVISION_HISTORY] = [annotations[REVISION_HISTORY], annotations[REVISION]].filter(Boolean).join();
    annotations[REVISION] = String(revisionOf(newest) + 1);
  }
  const spec = { ...set.spec, minReadySeconds: deployment.spec.minReadySeconds };
  return stage.update(set, { metadata: { ...set.metadata, annotations }, spec });
}

export function resizeReplicaSet(stage: Stage, deployment: KubeObject, set: KubeObject, replicas: number): void {
  if (replicas === 0 && set.spec.replicas === 0) return;
  const annotations = { ...set.metadata.annotations, ...sizeAnnotations(deployment) };
  stage.update(set, { metadata: { ...set.metadata, annotations }, spec: { ...set.spec, replicas } });
}
