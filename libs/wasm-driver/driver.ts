import { digestOf, install } from '#programs';
import { ABILITIES, type Driver } from '#trial';
import { WasmInstance, type SavedInstance } from './instance.js';
import { Operator, type WasmModule } from './operator.js';

/** Runs what `relist build` made of a Go operator, on a virtual clock. */
export async function wasmDriver(module: WasmModule): Promise<Driver> {
  const operator = await Operator.load(module);
  return {
    name: module.name,
    version: module.version,
    abilities: new Set(operator.seesInside ? ABILITIES : (['deterministic', 'virtual-clock'] as const)),
    needsStandIns: true,
    startCost: 300,
    digest: () => digestOf(operator.path),
    install: (cluster, schedule) => install(operator, cluster, schedule),
    start: (world, saved) => new WasmInstance(operator, world, saved as SavedInstance | undefined),
  };
}
