// The simulated garbage collector ends a foreground deletion at once. A real one takes long enough for a reconcile.
import { formatRef, groupKind, refOf, type KubeObject } from '#kube';
import type { Write } from '#trial';
import { triggerOfWrite, type Finding } from './finding.js';
import type { Oracle, Trial } from './oracle.js';
import { Probe } from './probe.js';

const FOREGROUND = 'foregroundDeletion';
const MOST_DELETIONS = 8;

export const foregroundDeletion: Oracle = {
  kind: 'stuck-deletion',
  name: 'foreground deletion',
  needs: ['fork', 'sees-reconciles', 'sees-reads'],
  async check(trial) {
    if (trial.choices.length > 0) return [];
    const deletions = trial.seen.writes.filter(({ before, after }) => isWaiting(after) && !isWaiting(before));
    const findings: Finding[] = [];
    for (const deletion of deletions.slice(0, MOST_DELETIONS)) findings.push(...(await revivals(trial, deletion)));
    return findings;
  },
};

function isWaiting(object: KubeObject | undefined): boolean {
  return !!object?.metadata.deletionTimestamp && !!object.metadata.finalizers?.includes(FOREGROUND);
}

/** Reconciles the parent as it is once its children have been collected, and before it is let go. */
async function revivals(trial: Trial, deletion: Write): Promise<Finding[]> {
  const { controllers, checkpoints } = trial.seen;
  const parent = deletion.after!;
  const ref = refOf(parent);
  const at = checkpoints.find(({ position }) => position > deletion.position);
  if (!at) return [];
  for (const controller of controllers.filter(({ type }) => groupKind(type) === deletion.kind)) {
    const { writes } = await Probe.run(trial, at, { key: controller.key(ref), edits: [{ ref, object: parent }] });
    const revived = writes.find((write) => !write.before && blocks(write.after, parent) && wasCollected(trial, write));
    if (!revived) continue;
    const child = refOf(revived.after!);
    return [
      {
        kind: 'stuck-deletion',
        cause: 'revived-child',
        severity: 'error',
        subject: ref,
        trigger: triggerOfWrite(deletion),
        changes: [{ object: child, path: '', expected: null, actual: 'present' }],
        fromMs: deletion.atMs,
        summarize: (subjects) =>
          `The foreground deletion of ${subjects} can go on without end: the reconciler makes ${formatRef(child)} again ` +
          'as soon as it is collected, and that holds its owner.',
      },
    ];
  }
  return [];
}

function blocks(child: KubeObject | undefined, { metadata }: KubeObject): boolean {
  const owners = child?.metadata.ownerReferences ?? [];
  return owners.some(({ uid, blockOwnerDeletion }) => uid === metadata.uid && blockOwnerDeletion);
}

/** A Job that it starts to clean up is no child that it revives. */
function wasCollected({ seen }: Trial, { id }: Write): boolean {
  return seen.writes.some((write) => write.id === id && write.collected && !write.after);
}
