import { readHistory, type History, type ReadOptions } from '#events';
import { InputError } from '#limits';
import { loadReconciler, parseExpectations, parseInvariants, PERTURBATIONS, replayOptionsSchema } from '#replay';
import type { ReconcilerModule, ReplayOptions } from '#replay';
import { parseFile } from './files.js';
import type { ReplayFlags } from './flags.js';
import { prepareOutputs } from './outputs.js';
import { ProgressLine } from './progress.js';

export interface Inputs {
  history: History;
  modules: ReconcilerModule[];
  options: ReplayOptions;
}

export function loadModule(ref: string): Promise<ReconcilerModule> {
  return loadReconciler(ref, { allowPaths: true, folder: process.env.RELIST_RECONCILERS || undefined });
}

/** Reads the log last: it may take minutes, and a mistake in anything else should not wait for that. */
export async function readInputs(logs: string[], flags: ReplayFlags): Promise<Inputs> {
  const options = { ...optionsOf(flags), cluster: flags.cluster, allowNetwork: flags.allowNetwork };
  const modules: ReconcilerModule[] = [];
  for (const ref of flags.reconciler) modules.push(await loadModule(ref));
  prepareOutputs(flags);
  return { history: await readLogs(logs, flags), modules, options };
}

export async function readLogs(logs: string[], { keepSecrets, sourceCluster }: ReadOptions): Promise<History> {
  const progress = new ProgressLine();
  try {
    return await readHistory(logs, { keepSecrets, sourceCluster, onProgress: progress.onRecords });
  } finally {
    progress.clear();
  }
}

function optionsOf({
  trials,
  seed,
  perturb,
  actor,
  from,
  to,
  namespace,
  whatIf,
  drift,
  minFidelity,
  invariants,
  expect,
  standIns,
}: ReplayFlags): ReplayOptions {
  const given = {
    trials,
    seed,
    perturb: perturbationsOf(perturb),
    actor,
    from,
    to,
    namespace,
    whatIf,
    drift,
    minFidelity,
    standIns: standIns && standIns === 'on',
  };
  const { data, error } = replayOptionsSchema.safeParse(given);
  if (error)
    throw new InputError(error.issues.map(({ path, message }) => `--${String(path[0])}: ${message}`).join('; '));
  return {
    ...data,
    invariants: invariants === undefined ? undefined : parseFile(invariants, parseInvariants),
    expect: expect === undefined ? undefined : parseFile(expect, parseExpectations),
  };
}

function perturbationsOf(names: string[] | undefined): string[] | undefined {
  if (!names || names.join() === 'all') return undefined;
  if (names.join() === 'none') return [];
  const unknown = names.find((name) => !PERTURBATIONS.some((known) => known === name));
  if (unknown === undefined) return names;
  throw new InputError(
    `--perturb takes all, none, or some of ${PERTURBATIONS.join(', ')}. "${unknown}" is not a perturbation.`,
  );
}
