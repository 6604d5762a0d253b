import type { Cluster } from '#cluster';
import { equal, objectId, refOf, type KubeObject } from '#kube';
import { objectOf, type Call, type Entry, type Item, type Read, type World, type WorldOptions } from '#runtime';
import { compareStates, refsOf, State, toChange, type Difference } from './compare-states.js';
import { copyMemory } from './copy-memory.js';
import type { FieldChange } from './finding.js';
import { containerOf, FieldSet } from './noise.js';

/** Enough for a reconciler that takes one step a run to come to an end. */
const SETTLING_ROUNDS = 4;
const ROUNDS = 8;
/** A field drawn from few values may well stay the same for some rounds. */
const ROUNDS_WITH_RANDOM = 24;
/** Moves every digit of a timestamp. */
const ROUND_STEP_MS = 90_061_001;

/** One reconcile of a key in a copy of the cluster: what would happen if the key were woken now. */
export class Probe {
  call!: Call;
  differences: Difference[] = [];
  private before!: Cluster;
  private after!: Cluster;
  private readonly fork: World;
  private readonly memory: Map<unknown, unknown>;

  private constructor(
    world: World,
    private readonly item: Item,
    overrides: Partial<WorldOptions>,
  ) {
    this.fork = world.fork(overrides);
    this.memory = copyMemory(item.controller.memory);
  }

  /** `undone` are changes to roll back first. With `listsAsIn`, Lists come in the order that that call got them. */
  static async run(
    world: World,
    item: Item,
    undone: readonly Entry[] = [],
    { listsAsIn, ...overrides }: Partial<WorldOptions> & { listsAsIn?: Call } = {},
  ): Promise<Probe> {
    const probe = new Probe(world, item, overrides);
    if (listsAsIn) probe.fork.overrideList = (read) => arrangedAsIn(listsAsIn, read);
    for (const entry of undone) {
      const ref = refOf(objectOf(entry));
      probe.fork.cluster.restore(ref, ref, entry.before);
    }
    probe.before = undone.length > 0 ? probe.fork.cluster.fork() : world.cluster;
    probe.call = await probe.reconcile();
    probe.after = probe.fork.cluster;
    if (probe.call.entries.length > 0) {
      probe.after = probe.after.fork();
      probe.differences = compareStates(...probe.states());
    }
    return probe;
  }

  /** The differences that are no mere clock reading, random number or counter, which every further run changes again. */
  async lasting(): Promise<Difference[]> {
    if (this.differences.length === 0) return [];
    const restless: Difference[] = [];
    const { drewRandom } = this.call;
    for (let round = 0; round < (drewRandom ? ROUNDS_WITH_RANDOM : ROUNDS); round++) {
      const before = this.fork.cluster.fork();
      this.fork.nowMs += ROUND_STEP_MS;
      const { entries } = await this.reconcile();
      const refs = refsOf(entries);
      const changed = compareStates(new State(this.fork.cluster, refs), new State(before, refs));
      if (changed.length === 0 && !drewRandom) return this.differences;
      if (round >= SETTLING_ROUNDS) restless.push(...changed);
    }
    const fields = new FieldSet(restless);
    const growing = new Set(restless.filter(isMembership).map(containerOf));
    return this.differences.filter(
      (field) => !fields.overlaps(field) && !(isMembership(field) && growing.has(containerOf(field))),
    );
  }

  /** Those of the differences that the other probe does not make in the same way. */
  notIn(other: Probe, differences: readonly Difference[]): Difference[] {
    const refs = refsOf([...this.call.entries, ...other.call.entries]);
    const disagreements = new FieldSet(compareStates(new State(this.after, refs), new State(other.after, refs)));
    const madeToo = new FieldSet(other.differences);
    return differences.filter((difference) => !madeToo.overlaps(difference) || disagreements.overlaps(difference));
  }

  changes(differences: readonly Difference[]): FieldChange[] {
    const states = this.states();
    return differences.map((difference) => toChange(difference, ...states));
  }

  private states(): [State, State] {
    const refs = refsOf(this.call.entries);
    return [new State(this.after, refs), new State(this.before, refs)];
  }

  private async reconcile(): Promise<Call> {
    const { controller, key } = this.item;
    const call = this.fork.begin(controller, this.item);
    await this.fork.run(call, (ctx) => controller.reconciler.reconcile({ ...key }, ctx), this.memory);
    return call;
  }
}

function arrangedAsIn({ reads }: Call, { kind, query, items }: Read): KubeObject[] | undefined {
  const earlier = reads.find((read) => read.kind === kind && equal(read.query, query));
  const places = earlier && new Map(earlier.items.map((object, index) => [objectId(object), index]));
  const placeOf = (object: KubeObject): number => places!.get(objectId(object)) ?? places!.size;
  return places && items.toSorted((a, b) => placeOf(a) - placeOf(b));
}

function isMembership({ before, after }: Difference): boolean {
  return before === undefined || after === undefined;
}
