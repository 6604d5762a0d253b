import type { Cluster } from '#cluster';
import { FieldSet, Noise } from '#oracles';
import type { RunContext } from '../context.js';
import { sideBySide } from '../side-by-side.js';
import { runFrom, type Trial } from '../trial.js';
import { isReordering, mismatchesOf, type Mismatch } from './differences.js';

export interface Probe {
  run: Trial;
  /** What the fresh process changed, other than what every start changes. */
  stale: Mismatch[];
  /** What it rewrote with the same items in another order. */
  reordered: Mismatch[];
  /** Of those, what it also rewrites when it is known to be up to date. */
  unstable: FieldSet;
}

/** A program's reads cannot be seen. But what a fresh process changes, the running one had missed. */
export class RestartProber {
  readonly #probes = new WeakMap<Cluster, Probe>();
  readonly #runs = new WeakMap<Cluster, Trial>();
  /** What changes on every start: certificates, process ids, counters. */
  readonly #noise = new Noise();
  readonly #unstable = new FieldSet();
  /** What a second start has already been seen to leave alone. */
  readonly #steady = new FieldSet();

  constructor(private readonly context: RunContext) {}

  /** Does ahead of time the part of these probes that does not depend on their order. */
  async prepare(states: Cluster[]): Promise<void> {
    await sideBySide(this.context, states, (state) => this.#runOn(state));
  }

  async probe(state: Cluster): Promise<Probe> {
    const known = this.#probes.get(state);
    if (known) return known;
    const run = await this.#runOn(state);
    let changed = this.#withoutNoise(changesOf(run));
    if (changed.some((mismatch) => !this.#steady.covers(mismatch))) {
      const again = changesOf(await runFrom(this.context, run.final.state, [], [], { patient: true }));
      this.#noise.learn(again.filter((mismatch) => !isReordering(mismatch)));
      for (const mismatch of again.filter(isReordering)) this.#unstable.add(mismatch);
      changed = this.#withoutNoise(changed);
      for (const mismatch of changed) this.#steady.add(mismatch);
    }
    const stale = changed.filter((mismatch) => !isReordering(mismatch));
    const probe = { run, stale, reordered: changed.filter(isReordering), unstable: this.#unstable };
    this.#probes.set(state, probe);
    return probe;
  }

  async #runOn(state: Cluster): Promise<Trial> {
    if (!this.#runs.has(state)) this.#runs.set(state, await runFrom(this.context, state, [], []));
    return this.#runs.get(state)!;
  }

  #withoutNoise(mismatches: Mismatch[]): Mismatch[] {
    return mismatches.filter((one) => !this.#noise.varies(one, one.before) && !this.#noise.varies(one, one.after));
  }
}

function changesOf(run: Trial): Mismatch[] {
  return run.ending === 'rest' ? mismatchesOf(run.final.state, run.start, run.traffic.writtenIds()) : [];
}
