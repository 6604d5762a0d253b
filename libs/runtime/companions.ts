import type { Reconciler } from '#sdk';
import type { Driver, Ending, Instance, World } from '#trial';
import { Manager, type SavedManager } from './manager.js';
import { Wiring } from './wiring.js';

/** Each round needs one side to answer the other. A fight of keys is caught long before. */
const MOST_ROUNDS = 1000;

interface Saved {
  main: unknown;
  companions: SavedManager;
}

/** Runs modules on the same cluster as a program. They are not restarted with it, and their watches do not break. */
export function alongside(driver: Driver, companions: readonly Reconciler[]): Driver {
  const wirings = companions.map((companion) => new Wiring(companion));
  return {
    ...driver,
    async start(world, given) {
      const saved = given as Saved | undefined;
      const main = await driver.start(world, saved?.main);
      const tellMain = world.onWrite;
      const manager = new Manager(world, wirings, saved?.companions, true);
      const tellManager = world.onWrite;
      world.onWrite = (write) => {
        tellMain?.(write);
        tellManager?.(write);
      };
      const isCompanion = (key: { controller: unknown }): boolean =>
        wirings.some(({ controller }) => controller === key.controller);
      return together(world, main, manager, (key) => (isCompanion(key) ? manager : main));
    },
  };
}

function together(
  world: World,
  main: Instance,
  manager: Manager,
  ownerOf: (key: { controller: unknown }) => Instance,
): Instance {
  return {
    async settle(patient): Promise<Ending> {
      for (let round = 0; round < MOST_ROUNDS; round++) {
        const ending = await main.settle(patient);
        const { length } = world.seen.writes;
        await manager.settle();
        if (ending !== 'idle' || world.seen.writes.length === length) return ending;
      }
      return 'looping';
    },
    stop: () => main.stop(),
    resume: () => main.resume?.(),
    fireTimer: (byMs) => main.fireTimer?.(Math.min(byMs, manager.nextTimerMs ?? byMs)) || manager.fireTimer(byMs),
    save: (): Saved => ({ main: main.save?.(), companions: manager.save() }),
    wake: (key) => ownerOf(key).wake?.(key),
    reconcile: async (key) => ownerOf(key).reconcile?.(key),
    deliver: async (change) => [...((await main.deliver?.(change)) ?? []), ...(await manager.deliver(change))],
    get metrics() {
      return main.metrics;
    },
    get hasTimers() {
      return main.hasTimers || manager.hasTimers;
    },
    get isBusy() {
      return main.isBusy;
    },
    get remembers() {
      return main.remembers || manager.remembers;
    },
  };
}
