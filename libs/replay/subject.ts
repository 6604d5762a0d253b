import { FieldSet, Noise } from '#oracles';
import { alongside, moduleDriver, withCompanions } from '#runtime';
import type { Outside, Reconciler } from '#sdk';
import type { Driver } from '#trial';
import type { Subject } from './lab/setting.js';
import { isProcess } from './modules/evaluate.js';
import type { ReplayJob } from './workers/tasks.js';

/** Picks the driver for a module's definition. */
export async function subjectOf(
  reconciler: Reconciler,
  module: ReplayJob['modules'][number],
  allowNetwork?: boolean,
): Promise<Subject> {
  const members = withCompanions(reconciler);
  const invariants = members.flatMap((member) => member.invariants ?? []);
  const expect = members.flatMap((member) => member.expect ?? []);
  const driver = module.program ? await driverOfProgram(members, module, allowNetwork) : moduleDriver(reconciler);
  return { ...subjectWith(driver), invariants, expect, standIns: reconciler.standIns ?? driver.needsStandIns ?? false };
}

/** These drivers are imported on use, so that a module's replay does not pay for the HTTP server and its tables. */
async function driverOfProgram(
  [definition, ...companions]: Reconciler[],
  module: ReplayJob['modules'][number],
  allowNetwork?: boolean,
): Promise<Driver> {
  const { actor, outside } = definition as Reconciler & { outside?: Outside };
  const driver = isProcess(module)
    ? (await import('#programs')).programDriver(module, allowNetwork)
    : await (await import('#wasm-driver')).wasmDriver({ ...module, actor, outside });
  return companions.length > 0 ? alongside(driver, companions) : driver;
}

export function subjectWith(driver: Driver): Subject {
  const memo = { volatile: new Noise(), lasting: new FieldSet(), random: new FieldSet(), known: [] };
  return {
    driver,
    invariants: [],
    expect: [],
    standIns: driver.needsStandIns ?? false,
    memo: driver.abilities.has('deterministic') ? undefined : memo,
  };
}
