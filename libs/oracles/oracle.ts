import type { Cluster } from '#cluster';
import type { HistoryEvent } from '#events';
import type { KubeObject, ObjectRef } from '#kube';
import type { Expectation, Invariant } from '#sdk';
import type { Ability, Checkpoint, Choice, Handling, Inputs, Monitor, Notes, Observation } from '#trial';
import type { QueueKey, Schedule, Step, WorldSetup, Write } from '#trial';
import type { DivergenceKind, Finding } from './finding.js';
import type { FieldSet, Noise } from './state/noise.js';

/** Finds one kind of divergence, for every driver. */
export interface Oracle {
  kind: DivergenceKind;
  /** Where it finds only one cause of that kind. */
  name?: string;
  /** Without these it is not run, and the report lists it as not checked. */
  needs?: Ability[];
  check(trial: Trial): Finding[] | Promise<Finding[]>;
}

/** A trial that has ended: what was seen, and the experiments that can be made on it. */
export interface Trial extends Experiments {
  seen: Observation;
  choices: readonly Choice[];
  abilities: ReadonlySet<Ability>;
  /** False where looking at every checkpoint costs too much, or only the end can be relied on. */
  isThorough: boolean;
  /** True while a finding is being shrunk. No experiment is then made to excuse a difference. */
  isHasty: boolean;
  /** How many of the checkpoints are those of the trial that this one carries on. */
  carriedOver: number;
  rules: readonly Invariant[];
  declarations: readonly Declaration[];
  notes: Notes;
  /** Only for a driver that is not deterministic. With the others, no trial may depend on which ran before it. */
  memo: Memo | undefined;
  /** Works something out for this trial the first time that it is asked for. */
  once<T>(work: (trial: Trial) => T): T;
  /** The same for work that has an argument: once for each `topic` and `key`. */
  onceFor<T>(topic: string, key: unknown, work: () => T): T;
  stateAt(at: Checkpoint): Cluster;
  inputs(): Inputs;
  /** To be called before running the user's code outside any trial. */
  monitor(): Monitor | undefined;
}

export interface Experiments {
  /** The trial of the same events with no choices. */
  baseline(): Promise<Trial>;
  again(changes: Variant): Promise<Trial>;
  /** The baseline of other events. `identities` go before those of the log. */
  withSchedule(schedule: Schedule, identities?: KubeObject[]): Promise<Trial>;
  /** On a copy of the cluster, reconciles one key where the driver can, and restarts the reconciler where it cannot. */
  resync(at: Checkpoint, options?: ResyncOptions): Promise<Trial>;
  /** Goes on from the end, with no more faults. A reconciler that cannot be forked is restarted for that. */
  carryOn(continuation: Continuation): Promise<Trial>;
  /** With `fork`: what the watches would do with a change at that checkpoint. */
  deliver(
    at: Checkpoint,
    change: Pick<Write, 'kind' | 'before' | 'after'>,
    overrideList?: WorldSetup['overrideList'],
  ): Promise<Handling[]>;
  /** Makes experiments at the same time, where that is quicker. */
  sideBySide<Item, Result>(items: readonly Item[], run: (item: Item) => Promise<Result>): Promise<Result[]>;
}

export interface Variant {
  /** From 1: other random numbers, resource versions and clock readings. */
  variant?: number;
  choices?: readonly Choice[];
  tailMs?: number;
  startOrder?: WorldSetup['startOrder'];
}

export interface Continuation {
  /** To be queued. */
  keys?: Iterable<QueueKey>;
  /** To be applied, some minutes apart. */
  events?: readonly HistoryEvent[];
  standIns?: boolean;
  /** In place of the usual hour. */
  tailMs?: number;
}

/** An `expect` entry, with its `when` compiled. */
export interface Declaration extends Expectation {
  holdsFor?(object: KubeObject | undefined): boolean;
}

export interface ResyncOptions extends Pick<WorldSetup, 'overrideList'> {
  /** Without it, the reconciler is restarted. */
  key?: QueueKey;
  /** Objects to put in place first, or to take away. No watch is told. */
  edits?: readonly { ref: ObjectRef; object: KubeObject | undefined }[];
  /** Events to apply after a restart. */
  steps?: Step[];
  choices?: readonly Choice[];
  atMs?: number;
  seed?: number;
  patient?: boolean;
}

/** What the slow trials of one replay need not find out twice. */
export interface Memo {
  /** Fields that every start of the reconciler changes, and those that a second start has been seen to leave alone. */
  volatile: Noise;
  lasting: FieldSet;
  /** Fields that are random in the final state. */
  random: FieldSet;
  /** Findings that have been looked into. */
  known: Finding[];
}

/** Whether single keys can be watched and woken. Otherwise, all that can be done is to restart the reconciler. */
export function seesInside({ abilities }: Pick<Trial, 'abilities'>): boolean {
  return abilities.has('fork') && abilities.has('sees-reconciles') && abilities.has('sees-reads');
}

/** The trial has no perturbation, and no loop had to be stopped in it. */
export function isLoopFreeBaseline({ choices, seen }: Pick<Trial, 'choices' | 'seen'>): boolean {
  return choices.length === 0 && seen.loops.length === 0;
}
