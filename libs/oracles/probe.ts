import { equal, objectId, refId, refOf, type KubeObject } from '#kube';
import { groupBy, objectOf, type Checkpoint, type Invocation, type QueueKey, type Read, type Write } from '#trial';
import type { FieldChange } from './finding.js';
import { seesInside, type ResyncOptions, type Trial } from './oracle.js';
import { compareStates, isReordering, refsOf, State, toChange, type Difference } from './state/compare-states.js';
import { containerOf, FieldSet } from './state/noise.js';

/** Enough for a reconciler that takes one step a run to come to an end. */
const SETTLING_ROUNDS = 4;
const ROUNDS = 8;
/** A field drawn from few values may well stay the same for some rounds. */
const ROUNDS_WITH_RANDOM = 24;
/** Moves every digit of a timestamp. */
const ROUND_STEP_MS = 90_061_001;

export const REVERSED = [{ perturbation: 'list-order', order: 'reversed', value: 0 } as const];

/** What a resync changes: what would happen if a key were woken now, or the reconciler restarted. */
export class Probe {
  readonly writes: Write[];
  /** `before` is the value that the resync wrote, and `after` the one that it found. */
  readonly differences: Difference[];
  private readonly states: [written: State, found: State];

  private constructor(
    readonly resynced: Trial,
    private readonly key: QueueKey | undefined,
  ) {
    const { writes, beginning, initial, final, ending } = resynced.seen;
    this.writes = writes.slice(beginning.position).filter(({ by }) => by);
    const refs = refsOf(writes.filter(({ by }) => by));
    this.states = [new State(final, refs, resynced), new State(initial, refs, resynced)];
    this.differences = this.writes.length > 0 && ending === 'idle' ? compareStates(...this.states) : [];
  }

  static async run(trial: Trial, at: Checkpoint, options: ResyncOptions = {}): Promise<Probe> {
    return new Probe(await trial.resync(at, options), seesInside(trial) ? options.key : undefined);
  }

  /** The differences that are no mere clock reading, random number or counter, which every further resync changes again. */
  async lasting(): Promise<Difference[]> {
    const { memo } = this.resynced;
    if (!memo) return this.withoutVolatile(await this.changedAgain());
    const isVolatile = (field: Difference): boolean =>
      memo.volatile.varies(field, field.before) || memo.volatile.varies(field, field.after);
    if (this.differences.some((field) => !isVolatile(field) && !memo.lasting.covers(field)))
      memo.volatile.learn((await this.changedAgain()).filter((field) => !isReordering(field)));
    const lasting = this.differences.filter((field) => !isVolatile(field));
    for (const field of lasting) memo.lasting.add(field);
    return lasting;
  }

  /** What further resyncs go on changing, once the reconciler has had time to finish its work. */
  async changedAgain(): Promise<Difference[]> {
    if (this.differences.length === 0) return [];
    const drewRandom = this.writes.some(({ by }) => by?.drewRandom);
    // A restart runs until it is idle, and so has finished its work already.
    const settlingRounds = this.key ? SETTLING_ROUNDS : 0;
    const rounds = drewRandom ? ROUNDS_WITH_RANDOM : this.key ? ROUNDS : 1;
    const changed: Difference[] = [];
    let { resynced } = this;
    for (let round = 0; round < rounds; round++) {
      const { end } = resynced.seen;
      const next = await Probe.run(resynced, end, { key: this.key, atMs: end.atMs + ROUND_STEP_MS, patient: true });
      if (next.differences.length === 0 && !drewRandom) return [];
      if (round >= settlingRounds) changed.push(...next.differences);
      resynced = next.resynced;
    }
    return changed;
  }

  /** Those of the differences that the other probe does not make in the same way. */
  notIn(other: Probe, differences: readonly Difference[]): Difference[] {
    const refs = new Map([...this.states[0].refs, ...other.states[0].refs]);
    const [ours, theirs] = [this, other].map(({ resynced }) => new State(resynced.seen.final, refs, resynced));
    const disagreements = new FieldSet(compareStates(ours!, theirs!));
    const madeToo = new FieldSet(other.differences);
    return differences.filter((difference) => !madeToo.overlaps(difference) || disagreements.overlaps(difference));
  }

  /** The key whose reconcile made the difference. */
  writerOf({ ref }: Difference): QueueKey | undefined {
    return (this.writes.findLast(({ id }) => id === refId(ref)) ?? this.writes[0])?.by?.key;
  }

  changes(differences: readonly Difference[]): FieldChange[] {
    return differences.map((difference) => toChange(difference, ...this.states));
  }

  private withoutVolatile(changedAgain: Difference[]): Difference[] {
    if (changedAgain.length === 0) return this.differences;
    const fields = new FieldSet(changedAgain);
    const growing = new Set(changedAgain.filter(isMembership).map(containerOf));
    return this.differences.filter(
      (field) => !fields.overlaps(field) && !(isMembership(field) && growing.has(containerOf(field))),
    );
  }
}

/** The edits that put objects back as they were before these writes. */
export function undoing(writes: readonly Write[]): ResyncOptions['edits'] {
  return writes.toReversed().map((write) => ({ ref: refOf(objectOf(write)), object: write.before }));
}

/** Those of the differences that are also there in other List orders, and at the time of the key's last reconcile. */
export async function regardlessOfClockAndOrder(
  trial: Trial,
  at: Checkpoint,
  last: Invocation | undefined,
  differences: Difference[],
): Promise<Difference[]> {
  const options = { key: last?.key, atMs: last?.startedMs };
  const others = [await Probe.run(trial, at, { ...options, choices: REVERSED })];
  if (last?.reads.some(({ items }) => items.length > 2))
    others.push(await Probe.run(trial, at, { ...options, overrideList: (read) => arrangedAsIn(last, read) }));
  return differences.filter((difference) => others.every((other) => makes(other, difference)));
}

/** Those of the differences that are also there with the Lists in the order that each object's last writer had. */
export async function regardlessOfWritersOrder(
  trial: Trial,
  at: Checkpoint,
  key: QueueKey,
  differences: Difference[],
): Promise<Difference[]> {
  if (!trial.choices.some(({ perturbation }) => perturbation === 'list-order')) return differences;
  const writes = trial.seen.writes.slice(0, at.position);
  const writerOf = ({ ref }: Difference): Invocation | undefined =>
    writes.findLast(({ id, by }) => by && id === refId(ref))?.by;
  const kept: Difference[] = [];
  for (const written of groupBy(differences, writerOf)) {
    const writer = writerOf(written[0]!);
    if (!writer?.reads.some(({ items }) => items.length > 1)) kept.push(...written);
    else {
      const other = await Probe.run(trial, at, { key, overrideList: (read) => arrangedAsIn(writer, read) });
      kept.push(...written.filter((difference) => makes(other, difference)));
    }
  }
  return kept;
}

function makes({ differences }: Probe, { stableId, path }: Difference): boolean {
  return differences.some((theirs) => theirs.stableId === stableId && theirs.path === path);
}

function arrangedAsIn({ reads }: Invocation, { kind, query, items }: Read): KubeObject[] | undefined {
  const earlier = reads.find((read) => read.kind === kind && equal(read.query, query));
  if (!earlier) return undefined;
  const places = new Map(earlier.items.map((object, index) => [objectId(object), index]));
  const placeOf = (object: KubeObject): number => places.get(objectId(object)) ?? places.size;
  return items.toSorted((a, b) => placeOf(a) - placeOf(b));
}

function isMembership({ before, after }: Difference): boolean {
  return before === undefined || after === undefined;
}
