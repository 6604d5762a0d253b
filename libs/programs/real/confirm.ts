import { RealServerError } from '#confirm';
import { ApiError } from '#kube';
import { InputError } from '#limits';
import { FieldSet } from '#oracles';
import { hasKubeBinary, startRealCluster } from '#real-cluster';
import type { Divergence, FieldChange, ReconcilerModule, Report, RunControl } from '#replay';
import { contextOf, type RunContext } from '../context.js';
import { idOfAccount } from '../divergence.js';
import { isReordering, mismatchesOf, type Mismatch } from '../oracles/differences.js';
import type { Probe } from '../oracles/restart-probe.js';
import { symptomsOf } from '../oracles/symptoms.js';
import { startingState } from '../simulated-world.js';
import { runFrom, runOn, stepsOf, type Trial } from '../trial.js';
import type { World } from '../world.js';
import { realWorld } from './real-world.js';

const ATTEMPTS = 2;

/** Generated names and addresses differ on a real server, so a field is known by its kind and its path without keys. */
function shapeOf({ object, path }: FieldChange): string {
  return `${object.kind} ${path.replace(/\[(?:"(?:[^"\\]|\\.)*"|[^\]])*\]/g, '')}`;
}

async function showsOn(
  world: World,
  context: RunContext,
  module: ReconcilerModule,
  divergence: Divergence,
  simulated: Trial,
): Promise<boolean> {
  const { kind, id, changes, reproduction } = divergence;
  const shapes = new Set(changes.map(shapeOf));
  const concerns = (mismatches: Mismatch[]): boolean => mismatches.some(({ change }) => shapes.has(shapeOf(change)));
  const trial = await runOn(context, world, simulated.steps, reproduction.choices, { patient: true });
  const written = trial.traffic.writtenIds();
  const foreseen = new Set(simulated.traffic.refusals.map(({ call, error }) => `${call.kind} ${error.code}`));
  const surprise = trial.traffic.refusals.find(
    ({ call, error }) => error.code !== 409 && !foreseen.has(`${call.kind} ${error.code}`),
  );
  if (surprise)
    context.warnings.add(`The real server refused a write that the simulation took: ${surprise.error.message}`);
  if (kind === 'recorded-drift') return concerns(mismatchesOf(trial.final.state, trial.start, written));
  const hasSymptom = (probe?: Probe): boolean =>
    symptomsOf(context, trial, probe, 'at-end').some(({ account }) => idOfAccount(module, account) === id);
  if (trial.ending !== 'rest') return hasSymptom();

  const run = await runOn(context, world, [], [], { patient: true });
  const changed = mismatchesOf(run.final.state, run.start, run.traffic.writtenIds());
  if (kind === 'missed-reconcile') return concerns(changed);
  // These lie in where the program ends up: confirmed if it ends up in the same place as in the simulation.
  if (kind === 'history-dependent' || kind === 'fault-dependent')
    return (
      written.size > 0 &&
      !concerns(
        mismatchesOf(
          simulated.final.state,
          trial.final.state,
          new Set([...written, ...simulated.traffic.writtenIds()]),
        ),
      )
    );
  return hasSymptom({ run, stale: changed, reordered: changed.filter(isReordering), unstable: new FieldSet() });
}

async function isConfirmed(context: RunContext, module: ReconcilerModule, divergence: Divergence): Promise<boolean> {
  const { events, choices } = divergence.reproduction;
  const { initial, steps } = stepsOf(events);
  const start = startingState(context, initial, steps);
  // This run also shows which kinds the program uses, and so which to read back from the real server.
  const simulated = await runFrom(context, start, steps, choices, { patient: true });
  const controllers = hasKubeBinary('kube-controller-manager') ? ['garbagecollector', 'namespace'] : [];
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const real = await startRealCluster({ controllers, signal: context.signal });
    try {
      const world = await realWorld(context, real, start);
      if (await showsOn(world, context, module, divergence, simulated).finally(() => world.close())) return true;
    } finally {
      await real.stop();
    }
  }
  return false;
}

/** Runs each divergence's reproduction with the program on a fresh etcd and kube-apiserver. */
export async function confirmProgramDivergences(
  report: Report,
  module: ReconcilerModule,
  { allowNetwork, signal }: RunControl & { allowNetwork?: boolean } = {},
): Promise<Report> {
  const warnings = [...report.warnings];
  const divergences: Divergence[] = [];
  for (const divergence of report.divergences) {
    const { seed, identities, invariants } = divergence.reproduction;
    const context = contextOf(module, { seed, identities, invariants, allowNetwork }, signal);
    const impossible = divergence.needs.find((name) => name === 'list-order' || name === 'stale-cache');
    let confirmed: boolean | undefined;
    try {
      if (impossible)
        warnings.push(`${divergence.id} was not tried on the real server, which cannot be made to show ${impossible}.`);
      else confirmed = await isConfirmed(context, module, divergence);
    } catch (error) {
      if (!(error instanceof RealServerError || error instanceof InputError || error instanceof ApiError)) throw error;
      warnings.push(`${divergence.id} could not be tried on the real server: ${error.message}`);
    }
    if (confirmed === false) for (const warning of context.warnings) warnings.push(`${divergence.id}: ${warning}`);
    divergences.push(confirmed === undefined ? divergence : { ...divergence, confirmed });
  }
  return { ...report, warnings, divergences };
}
