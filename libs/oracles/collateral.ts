// With no fault at all, a key's clean-up takes an object that is not its own.
import { controllerOf, formatRef, idOf, objectId, refOf, type KubeObject } from '#kube';
import { append, isControlPlane, isOwnCreation, type Observation, type QueueKey, type Write } from '#trial';
import { triggerOf, type Finding } from './finding.js';
import { claimsInUseBy, HARD_TO_REPLACE, hasRunToCompletion, HOLDS_DATA } from './intended/conventions.js';
import { isLoopFreeBaseline, type Oracle } from './oracle.js';
import { ANSWER_MS, fieldsWritten, isDeletion, isOwnDeletion } from './writes.js';

const POD = { apiVersion: 'v1', kind: 'Pod' };

export const collateral: Oracle = {
  kind: 'destructive',
  name: 'deletions of what others own',
  needs: ['sees-reconciles', 'sees-reads'],
  check(trial) {
    if (!isLoopFreeBaseline(trial)) return [];
    const { seen } = trial;
    const lives = new Map<string, Write[]>();
    for (const write of seen.writes) append(lives, write.id, write);
    const childNames = new Set(seen.writes.filter(isOwnedCreation).map((write) => namingOf(write, write.after!)));
    return [...lives.values()].flatMap((life) => [
      ...mistakenForChild(life, childNames),
      ...sharedLosses(life, seen),
      ...mountedByOthers(life, lives, seen),
    ]);
  },
};

function isOwnedCreation(write: Write): boolean {
  return isOwnCreation(write) && !!write.after?.metadata.ownerReferences?.length;
}

/** How the object's name comes from that of the key that wrote it. */
function namingOf({ by, kind }: Write, { metadata }: KubeObject): string {
  return JSON.stringify([by?.key?.controller.name, kind, metadata.name.split(by?.key?.ref.name ?? '')]);
}

/** Somebody made an object under the name that a child would have, and the key deletes it with no look at its owner. */
function mistakenForChild(life: readonly Write[], childNames: ReadonlySet<string>): Finding[] {
  const deletion = life.findLast(isOwnDeletion);
  const creation = life.findLast(({ before }) => !before);
  if (!deletion || !creation || creation.by || creation.byStandIn || creation.position > deletion.position) return [];
  const victim = deletion.before!;
  const isUsers = creation.event?.action === 'create' && !isControlPlane(creation.event.actor);
  // What it has found by a List, or has written to, it has chosen or adopted.
  const isChosen =
    deletion.by!.reads.some(({ kind, query }) => kind === deletion.kind && query) ||
    life.slice(life.indexOf(creation), life.indexOf(deletion)).some(({ by }) => by);
  if (!isUsers || isChosen || victim.metadata.ownerReferences?.length || hasRunToCompletion(victim)) return [];
  if (!childNames.has(namingOf(deletion, victim))) return [];
  const maker = creation.event?.actor ?? 'somebody else';
  return [
    {
      ...lossOf(deletion, deletion.by?.key),
      cause: 'foreign',
      // With no actor in the log, it may be what an older version of the reconciler made.
      severity: creation.event?.actor ? 'error' : 'warning',
      summarize: (subjects) =>
        `Reconciling ${subjects} deletes ${formatRef(refOf(victim))}, which ${maker} made. It only has the name of a child.`,
    },
  ];
}

/** It goes with one key, and another key of that controller, which had been using it, makes it again at once. */
function sharedLosses(life: readonly Write[], seen: Observation): Finding[] {
  return life.flatMap((remaking, index) => {
    const user = isOwnCreation(remaking) ? remaking.by?.key : undefined;
    const deletion = life[index - 1];
    if (!user || !deletion || remaking.atMs - deletion.atMs > ANSWER_MS) return [];
    const earlier = life.slice(0, index);
    const maker = earlier.findLast(({ before }) => !before)?.by?.key;
    const request = earlier.findLast(isDeletion);
    const culprit = request?.collected ? maker : request?.by?.key;
    if (!culprit || culprit === user || culprit.controller !== user.controller) return [];
    if (!isLoss(deletion, remaking, seen) || (maker !== user && hadBeenWaiting(user, remaking))) return [];
    return {
      ...lossOf(deletion, culprit),
      cause: 'shared',
      severity: 'error',
      summarize: (subjects) =>
        `${formatRef(refOf(deletion.before!))} is deleted on account of ${subjects}, ` +
        `although ${formatRef(user.ref)} still uses it and has to make a new one.`,
    } satisfies Finding;
  });
}

/** A key deletes a claim, while a Pod that goes on running for another key has it mounted. */
function mountedByOthers(
  life: readonly Write[],
  lives: ReadonlyMap<string, Write[]>,
  { final }: Observation,
): Finding[] {
  const deletion = life[0]?.kind === 'PersistentVolumeClaim' ? life.findLast(isOwnDeletion) : undefined;
  if (!deletion) return [];
  const culprit = deletion.by!.key;
  const { namespace, name } = deletion.before!.metadata;
  const creationOf = (id: string): Write | undefined => lives.get(id)?.findLast(({ before }) => !before);
  return final.list(POD, { namespace }).flatMap((pod) => {
    const creation = creationOf(objectId(pod));
    if (!creation || creation.position > deletion.position || !claimsInUseBy(pod).includes(name)) return [];
    const workload = controllerOf(pod);
    const user = (creation.by ?? (workload && creationOf(idOf(workload, { namespace, name: workload.name }))?.by))?.key;
    if (!user || user === culprit || user.controller !== culprit?.controller) return [];
    return {
      ...lossOf(deletion, culprit),
      cause: 'shared',
      severity: 'error',
      summarize: (subjects) =>
        `${formatRef(refOf(deletion.before!))} is deleted on account of ${subjects}, ` +
        `although ${formatRef(refOf(pod))} of ${formatRef(user.ref)} has it mounted.`,
    } satisfies Finding;
  });
}

function isLoss({ kind, before }: Write, { after }: Write, seen: Observation): boolean {
  if (HARD_TO_REPLACE.has(kind)) return true;
  const fields = HOLDS_DATA.has(kind) ? fieldsWritten({ before, after }, seen) : [];
  return fields.some(({ path }) => !path.startsWith('metadata'));
}

/** A key that takes over what another has given up has more to write then, such as its status. */
function hadBeenWaiting(key: QueueKey, { by }: Write): boolean {
  return by!.writes.some(({ id }) => id === key.id);
}

function lossOf(deletion: Write, culprit: QueueKey | undefined): Omit<Finding, 'cause' | 'severity' | 'summarize'> {
  return {
    kind: 'destructive',
    subject: culprit?.ref,
    triggerKind: deletion.kind,
    trigger: triggerOf(deletion.event),
    changes: [{ object: refOf(deletion.before!), path: '', expected: 'present', actual: null }],
    fromMs: deletion.atMs,
  };
}
