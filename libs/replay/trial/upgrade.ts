import type { Cluster } from '#cluster';
import { equal, groupKind, refId, refOf, type ObjectRef } from '#kube';
import { compareStates, refusedField, toChange, unhandledRefusals, withoutNoise, type FieldChange } from '#oracles';
import { objectOf } from '#runtime';
import type { Reconciler } from '#sdk';
import type { UpgradeStep } from '../report.js';
import type { Judge } from './judge.js';
import { Trial } from './trial.js';

/** How the second version's final objects differ from the first's. */
export async function finalChanges(first: Judge, last: Judge): Promise<FieldChange[]> {
  const [old, current] = [(await first.calm()).final, (await last.calm()).final];
  const differences = await withoutNoise(
    compareStates(old, current),
    await first.calmVariation(),
    await last.calmVariation(),
  );
  return differences.map((difference) => toChange(difference, old, current));
}

/** Starts the newer version on what the older one left, and then the older one again. */
export async function upgradeAndRollBack(older: Judge, newer: Judge): Promise<UpgradeStep[]> {
  const calm = await older.calm();
  const upgrade = await takeOver(newer, older.reconciler, calm.final.cluster, calm.world.nowMs);
  const rollback = await takeOver(older, newer.reconciler, upgrade.trial.final.cluster, upgrade.trial.world.nowMs);
  return [upgrade.step, rollback.step];
}

async function takeOver(
  judge: Judge,
  predecessor: Reconciler,
  initial: Cluster,
  startMs: number,
): Promise<{ step: UpgradeStep; trial: Trial }> {
  const { reconciler, session, subject } = judge;
  const refusedAlone = new Set(
    (await judge.calm()).findings
      .filter(({ kind }) => kind === 'rejected-write')
      .map(({ triggerKind, cause }) => `${triggerKind} ${cause}`),
  );
  const refused = new Map<string, UpgradeStep['refused'][number]>();
  const trial: Trial = new Trial({
    reconciler,
    initial,
    schedule: { initial: [], steps: [], startMs },
    seed: subject.seed + startMs,
    choices: [],
    observations: session,
    rerun: () => Promise.resolve(trial),
    onCall: (call) => {
      for (const { ref, error } of unhandledRefusals(call)) {
        if (!refusedAlone.has(`${groupKind(ref)} ${refusedField(error!)}`))
          refused.set(refId(ref), { object: ref, message: error!.message });
      }
    },
  });
  session.beginRun?.(startMs | 0, subject, []);
  await trial.run();

  const existed = trial.world.journal.filter((entry) => initial.get(objectOf(entry), objectOf(entry).metadata));
  const unique = (entries: typeof existed): ObjectRef[] => [
    ...new Map(entries.map((entry) => [entry.id, refOf(objectOf(entry))])).values(),
  ];
  const template = (entry: (typeof existed)[number], side: 'before' | 'after'): unknown =>
    entry[side]?.['spec']?.template;
  const step: UpgradeStep = {
    from: predecessor.version!,
    to: reconciler.version!,
    refused: [...refused.values()],
    deleted: unique(existed.filter(({ after }) => !after)),
    restarted: unique(
      existed.filter(
        (entry) => template(entry, 'after') && !equal(template(entry, 'before'), template(entry, 'after')),
      ),
    ),
  };
  return { step, trial };
}
