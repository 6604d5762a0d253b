import type { Reconciler } from '#sdk';
import type { Driver } from '#trial';
import { ABILITIES } from '#trial';
import { Manager, type SavedManager } from './manager.js';
import { Wiring, withCompanions } from './wiring.js';

/** Runs a reconciler that is written against `relist/sdk`. Everything that it does can be seen. */
export function moduleDriver(reconciler: Reconciler): Driver {
  const wirings = withCompanions(reconciler).map((member) => new Wiring(member));
  return {
    name: reconciler.name,
    version: reconciler.version ?? 'default',
    abilities: new Set(ABILITIES),
    controllers: wirings.map(({ controller }) => controller),
    start: (world, saved) => new Manager(world, wirings, saved as SavedManager | undefined),
  };
}
