import { parentPort, workerData } from 'node:worker_threads';
import { refId } from '#kube';
import type { Finding } from '#oracles';
import { evaluate, idOfFinding, Judge, type Case, type ReconcilerModule, type Session } from '#replay';
import type { Call, Choice } from '#runtime';
import { syncStore, type Bridge } from './bridge.js';
import { Mirror } from './mirror.js';
import { RealServerError } from './real-api.js';

export interface WorkerData {
  module: Pick<ReconcilerModule, 'name' | 'version' | 'code' | 'digest'>;
  bridge: Bridge;
  /** Counts the calls into the module. */
  beats: Int32Array;
}

export interface Task {
  subject: Case;
  choices: Choice[];
  /** Also make the further runs that the oracles compare with. */
  compare: boolean;
}

export interface TrialResult {
  /** The ids of the divergences that showed. */
  ids: string[];
  reconciles: number;
}

export type Reply = TrialResult | { failure: string };

const { module, bridge, beats } = workerData as WorkerData;
const store = syncStore(bridge);

// As in any trial, a module's prints go nowhere, and a failed write that it did not await is for the oracles.
process.stdout.write = process.stderr.write = (): boolean => true;
process.on('unhandledRejection', () => {});

async function run({ subject, choices, compare }: Task): Promise<TrialResult> {
  const versions = await evaluate(module.code, module.digest);
  const reconciler = versions.find(({ name, version }) => name === module.name && version === module.version)!;
  const session: Session = {
    kinds: new Map(),
    warnings: new Set(),
    doubts: new Map(),
    work: 0,
    monitor: { enter: () => void Atomics.add(beats, 0, 1), leave: () => {} },
    trialCluster: (initial, environment) => new Mirror(store, initial, environment),
  };
  const judge = new Judge(reconciler, subject, session);
  const reconciles: Call[] = [];
  const extras = { onCall: (call: Call) => void (call.item && reconciles.push(call)) };
  const findings = compare ? await judge.findings(choices, extras) : (await judge.run(choices, extras)).findings;
  const ids = findings
    .filter((finding) => isBorneOut(finding, reconciles))
    .map((finding) => idOfFinding(module.name, finding));
  return { ids: [...new Set(ids)], reconciles: reconciles.length };
}

/** A miss is found by a simulated probe. It counts only if the key, once woken, did change the real cluster. */
function isBorneOut({ kind, cause, subject, fromMs }: Finding, reconciles: readonly Call[]): boolean {
  if (kind !== 'missed-reconcile') return true;
  const earliestMs = cause === 'swallowed-error' ? fromMs + 1 : fromMs;
  return reconciles.some(
    ({ item, startedMs, entries }) =>
      startedMs >= earliestMs && entries.length > 0 && refId(item!.ref) === refId(subject),
  );
}

parentPort!.on('message', async (task: Task) => {
  try {
    parentPort!.postMessage((await run(task)) satisfies Reply);
  } catch (error) {
    const failure = error instanceof RealServerError ? error.message : `the trial failed with ${String(error)}`;
    parentPort!.postMessage({ failure } satisfies Reply);
  }
});
