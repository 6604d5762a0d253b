// The ControllerRevisions in which StatefulSets and DaemonSets keep their templates.
import type { Struct } from '#cluster';
import { equal, type KubeObject } from '#kube';
import { CONTROLLER_REVISION, isOfType, STATEFUL_SET } from '../kinds.js';
import { templateHash } from '../names.js';
import { controllerReference } from '../objects.js';
import type { Stage } from '../stage.js';
import { adoptOrphans, childrenOf } from './pods.js';

export const REVISION_LABEL = 'controller-revision-hash';
const STATEFUL_SET_HASH_LABEL = 'controller.kubernetes.io/hash';

export interface Revision {
  name: string;
  hash: string;
  template: Struct;
}

function revisionIn(owner: KubeObject, { metadata, data }: KubeObject): Revision {
  const template = { ...data?.spec?.template };
  delete template.$patch;
  return { name: metadata.name, hash: metadata.name.slice(owner.metadata.name.length + 1), template };
}

/** Oldest first. */
function storedRevisions(stage: Stage, owner: KubeObject): KubeObject[] {
  return childrenOf(stage, owner, CONTROLLER_REVISION).sort((a, b) => a.revision - b.revision);
}

export function findRevision(stage: Stage, owner: KubeObject, name: string | undefined): Revision | undefined {
  const stored = storedRevisions(stage, owner).find(({ metadata }) => metadata.name === name);
  return stored?.data?.spec?.template?.metadata && revisionIn(owner, stored);
}

/** The revision that the stand-ins would give the owner's template. */
export function revisionFor({ metadata, spec: { template } }: KubeObject): Revision {
  const hash = templateHash(template);
  return { name: `${metadata.name}-${hash}`, hash, template };
}

/** Makes the owner's template its newest revision, under the name that it has already, or else that of `fresh`. */
export function recordRevision(stage: Stage, owner: KubeObject, fresh = revisionFor(owner)): Revision {
  adoptOrphans(stage, owner, CONTROLLER_REVISION);
  const stored = storedRevisions(stage, owner);
  const newest = stored.at(-1);
  const next = (newest?.revision ?? 0) + 1;
  const same = stored.findLast((each) => equal(revisionIn(owner, each).template, fresh.template));
  if (same) {
    if (same !== newest) stage.update(same, { revision: next });
    return revisionIn(owner, same);
  }
  const hashLabel = isOfType(owner, STATEFUL_SET) ? STATEFUL_SET_HASH_LABEL : REVISION_LABEL;
  stage.create({
    ...CONTROLLER_REVISION,
    metadata: {
      namespace: owner.metadata.namespace,
      name: fresh.name,
      labels: { ...fresh.template.metadata.labels, [hashLabel]: fresh.hash },
      annotations: owner.metadata.annotations,
      ownerReferences: [controllerReference(owner)],
    },
    data: { spec: { template: { ...fresh.template, $patch: 'replace' } } },
    revision: next,
  });
  return fresh;
}

/** `inUse` holds names or hashes. */
export function trimRevisions(stage: Stage, owner: KubeObject, inUse: (string | undefined)[]): void {
  const unused = storedRevisions(stage, owner).filter((stored) => {
    const { name, hash } = revisionIn(owner, stored);
    return !inUse.includes(name) && !inUse.includes(hash);
  });
  const beyondHistory = Math.max(unused.length - owner.spec.revisionHistoryLimit, 0);
  for (const stored of unused.slice(0, beyondHistory)) stage.delete(stored);
}
