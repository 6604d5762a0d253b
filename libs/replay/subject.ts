import { FieldSet, Noise } from '#oracles';
import { moduleDriver, withCompanions } from '#runtime';
import type { Reconciler } from '#sdk';
import type { Driver } from '#trial';
import type { Subject } from './lab/setting.js';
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
  // Imported on use, so that a module's replay does not pay for the HTTP server and its tables.
  const driver = module.program
    ? (await import('#programs')).programDriver(module, allowNetwork)
    : moduleDriver(reconciler);
  return { ...subjectWith(driver), invariants, expect, standIns: reconciler.standIns ?? driver.needsStandIns ?? false };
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
