import type { Cluster } from '#cluster';
import type { HistorySource } from '#events';
import { equal, refOf, type ObjectRef } from '#kube';
import { Noise } from '#oracles';
import {
  storyOf,
  type Comparison,
  type FieldChange,
  type ReconcilerModule,
  type RunControl,
  type UpgradeStep,
} from '#replay';
import type { ProgramOptions } from './options.js';
import { mismatchesOf, type Mismatch } from './oracles/differences.js';
import { rejectedWrites } from './oracles/rejected-write.js';
import { Subjects } from './oracles/subjects.js';
import { distinctRefs } from './oracles/suspect.js';
import { explore, type Explored } from './replay.js';
import { sideBySide } from './side-by-side.js';
import { changedObject } from './traffic.js';
import { runFrom, runTrial, type Trial } from './trial.js';

const RERUNS = 2;

function between(expected: Trial, actual: Trial): Mismatch[] {
  return mismatchesOf(
    expected.final.state,
    actual.final.state,
    new Set([...expected.traffic.writtenIds(), ...actual.traffic.writtenIds()]),
  );
}

async function noiseOf({ context, surveyed: { calm, events } }: Explored): Promise<Noise> {
  const noise = new Noise();
  const seeds = Array.from({ length: RERUNS }, (_, rerun) => context.seed + rerun + 1);
  const reruns = await sideBySide(context, seeds, (seed) => runTrial({ ...context, seed }, { events, choices: [] }));
  for (const rerun of reruns) noise.learn(between(calm, rerun));
  return noise;
}

async function finalChanges(first: Explored, last: Explored): Promise<FieldChange[]> {
  const mismatches = between(first.surveyed.calm, last.surveyed.calm);
  if (mismatches.length === 0) return [];
  const [old, current] = [await noiseOf(first), await noiseOf(last)];
  return mismatches
    .filter((one) => !(old.varies(one, one.before) && current.varies(one, one.after)))
    .map(({ change }) => change);
}

/** Starts one version, with its own manifests, on what another left. */
async function takeOver(
  successor: Explored,
  predecessor: Explored,
  left: Cluster,
): Promise<{ step: UpgradeStep; state: Cluster }> {
  const state = left.fork();
  const { calm } = successor.surveyed;
  for (const { apiVersion, kind, metadata } of successor.context.program.installed) {
    const object = calm.start.get({ apiVersion, kind }, metadata);
    if (object && kind === 'CustomResourceDefinition') state.put(object);
  }
  const trial = await runFrom(successor.context, state, [], [], { patient: true });
  const refusedAlone = new Set(
    rejectedWrites(calm, new Subjects(calm)).map(({ account }) => `${account.triggerKind} ${account.cause}`),
  );
  const refused = rejectedWrites(trial, new Subjects(trial))
    .filter(({ account }) => !refusedAlone.has(`${account.triggerKind} ${account.cause}`))
    .map(({ account }) => ({ object: account.changes[0]?.object ?? account.subjects[0]!, message: account.summary }));
  const existed = trial.traffic.writes
    .map(({ change }) => change)
    .filter(({ before }) => before && left.get(before, before.metadata));
  const refsOf = (changes: typeof existed): ObjectRef[] =>
    distinctRefs(changes.map((change) => refOf(changedObject(change))));
  const step = {
    from: predecessor.report.reconciler.version,
    to: successor.report.reconciler.version,
    refused,
    deleted: refsOf(existed.filter(({ after }) => !after)),
    restarted: refsOf(
      existed.filter(
        ({ before, after }) => after?.spec?.template && !equal(before?.spec?.template, after.spec.template),
      ),
    ),
  };
  return { step, state: trial.final.state };
}

/** Replays the same events and seed through several versions of a program, oldest first. */
export async function comparePrograms(
  source: HistorySource,
  modules: readonly ReconcilerModule[],
  options: ProgramOptions & { upgrade?: boolean },
  control: RunControl = {},
): Promise<Comparison> {
  // The same writes are dropped for every version, whichever of them names the actor.
  const actor = [...(options.actor ?? []), ...modules.flatMap((module) => module.actor)];
  const explored: Explored[] = [];
  for (const module of modules) explored.push(await explore(source, module, { ...options, actor }, control));
  const upgrades: UpgradeStep[] = [];
  for (const [index, newer] of options.upgrade ? explored.slice(1).entries() : []) {
    const older = explored[index]!;
    const upgrade = await takeOver(newer, older, older.surveyed.calm.final.state);
    upgrades.push(upgrade.step, (await takeOver(older, newer, upgrade.state)).step);
  }
  const versions = explored.map(({ report }) => report);
  const story = storyOf(versions);
  return {
    versions,
    ...story,
    changes: await finalChanges(explored[0]!, explored.at(-1)!),
    ...(options.upgrade && { upgrades }),
    regressed: story.regressed || upgrades.some(({ refused }) => refused.length > 0),
  };
}
