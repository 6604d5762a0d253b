import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { Cluster } from '#cluster';
import { buildOperator } from '#go-build';
import { formatKey } from '#kube';
import { loadObjects } from '#kube-http';
import { loadWasmProgram, type Guest, type GuestHooks, type Sighting, type StartOptions } from '#wasm';
import { root, scratchFolder } from '../../support/cli.js';

/** A build with a cold cache takes minutes. */
export const BUILD_MS = 900_000;
export const START_MS = Date.UTC(2026, 0, 1);

/** Returns a new folder that holds `operator.wasm`. */
export async function built(folder: string) {
  const scratch = scratchFolder();
  await buildOperator({ package: '.', dir: join(root, folder), out: join(scratch, 'operator.wasm') });
  return scratch;
}

export async function programOf(folder: string) {
  const scratch = await built(folder);
  const program = await loadWasmProgram(join(scratch, 'operator.wasm'));
  rmSync(scratch, { recursive: true });
  return program;
}

/** A cluster, a clock, and all that a guest has reported in them. */
export class World {
  atMs = START_MS;
  nowMs = () => this.atMs;
  cluster = new Cluster({ nowMs: this.nowMs, seed: 1 });
  sightings: Sighting[] = [];
  hooks: GuestHooks;

  constructor(
    readonly guest: Guest,
    hooks: GuestHooks = {},
  ) {
    this.hooks = { onSighting: (sighting) => this.sightings.push(sighting), ...hooks };
    loadObjects(this.cluster, []);
  }

  async start(options: Partial<StartOptions> = {}) {
    this.guest.start({ ...this, seed: 1, ...options });
    await this.pass(1000);
    return this;
  }

  /** Returns how often a timer fired. */
  async pass(durationMs = 0) {
    const endMs = this.atMs + durationMs;
    for (let timers = 0; ; timers++) {
      if (!(await this.guest.settle(10_000))) throw new Error('The guest does not settle.');
      const nextMs = this.guest.nextTimerMs ?? Infinity;
      this.atMs = Math.min(nextMs, endMs);
      if (nextMs > endMs) return timers;
    }
  }

  save() {
    return { snapshot: this.guest.snapshot(), cluster: this.cluster.fork(), atMs: this.atMs };
  }

  restore(saved: ReturnType<World['save']>, seed?: number) {
    this.atMs = saved.atMs;
    this.cluster = saved.cluster.fork({ nowMs: this.nowMs, seed: 1 });
    this.sightings = [];
    this.guest.restore(saved.snapshot, { ...this, seed });
  }

  seen<What extends Sighting['what']>(what: What) {
    return this.sightings.filter((each): each is Extract<Sighting, { what: What }> => each.what === what);
  }

  reconciled() {
    return this.seen('reconcile-ended').map(({ key }) => formatKey(key));
  }

  writes() {
    return this.seen('request').filter(({ outcome }) => outcome.changes.length > 0);
  }
}
