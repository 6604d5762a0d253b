import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { createCredentials } from '#kube-http';
import { PERTURBATIONS, type Driver } from '#trial';
import { install } from './install.js';
import { ProgramInstance } from './instance.js';
import { programOf } from './program.js';
import type { ProgramContext } from './running-program.js';
import type { ProgramModule } from './settings.js';

/** Runs a controller's own binary. It is seen only through its requests, and runs on real threads and the real clock. */
export function programDriver(module: ProgramModule, allowNetwork = false): Driver {
  const program = programOf(module, allowNetwork);
  const context: ProgramContext = { program, credentials: createCredentials(), locks: new Map() };
  const slots = new Slots(program.parallel);
  return {
    name: module.name,
    version: module.version,
    abilities: new Set(),
    parallel: program.parallel,
    // The baseline, and one for each perturbation.
    defaultTrials: 1 + PERTURBATIONS.length,
    startCost: 600,
    digest: () => digestOf(program.executable),
    install: (cluster, schedule) => install(program, cluster, schedule),
    async start(world) {
      const release = await slots.take();
      try {
        return await ProgramInstance.serve(context, world, release);
      } catch (error) {
        release();
        throw error;
      }
    },
  };
}

export async function digestOf(executable: string): Promise<string> {
  const hash = createHash('sha256');
  try {
    for await (const chunk of createReadStream(executable)) hash.update(chunk as Buffer);
  } catch {
    // A file may be executable without being readable.
  }
  return hash.digest('hex');
}

/** Keeps no more copies running than the module allows. */
class Slots {
  private readonly waiting: (() => void)[] = [];

  constructor(private free: number) {}

  /** Gives the function that frees the slot again. */
  async take(): Promise<() => void> {
    if (this.free > 0) this.free--;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));
    return () => {
      const next = this.waiting.shift();
      if (next) next();
      else this.free++;
    };
  }
}
