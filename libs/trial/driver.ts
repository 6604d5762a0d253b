import type { Change, Cluster } from '#cluster';
import type { Ability } from './ability.js';
import type { Controller, QueueKey } from './controller.js';
import type { Ending, Handling, QueueMetrics } from './observation.js';
import type { Schedule } from './schedule.js';
import type { World } from './world.js';

/** Runs one kind of reconciler. It judges nothing: it acts on a world, and records there what it can see. */
export interface Driver {
  readonly name: string;
  readonly version: string;
  /** An oracle that needs one that is missing is left out, and the report says so. */
  readonly abilities: ReadonlySet<Ability>;
  /** With `sees-reconciles`. */
  readonly controllers?: readonly Controller[];
  /** How many instances are worth running at once. 1 unless given. */
  readonly parallel?: number;
  /** 100 unless given. */
  readonly defaultTrials?: number;
  /** Whether stand-ins play where neither the module nor the options say. */
  readonly needsStandIns?: boolean;
  /** What one start costs, in a module's reconciles. It counts against the budget for shrinking. */
  readonly startCost?: number;
  /** Identifies code that the module's own digest does not cover, such as a binary. */
  digest?(): Promise<string>;
  /** Adds what the reconciler is installed with. What is there already stays, but for CRDs. */
  install?(cluster: Cluster, schedule: Schedule): void;
  /** `saved` comes from `Instance.save`. The instance does nothing until it is asked to. */
  start(world: World, saved?: unknown): Instance | Promise<Instance>;
}

/** A running reconciler. It plays the world's disturbances, restarts among them. */
export interface Instance {
  /** Runs until it is idle. Where that is a guess, a `patient` wait also outlasts short timers and retries. */
  settle(patient: boolean): Promise<Ending>;
  stop(): void | Promise<void>;
  /** As they were when it last settled. */
  readonly metrics?: QueueMetrics;

  /** `virtual-clock`: moves the clock to the next timer and fires it. False if none is due by then. */
  fireTimer?(byMs: number): boolean;
  readonly hasTimers?: boolean;
  /** `virtual-clock`: whether it is in the middle of something, such as a reconcile that sleeps. */
  readonly isBusy?: boolean;

  /** `fork`: its state, for any number of other instances to start from. It may be asked for after `stop`. */
  save?(): unknown;
  /** `fork`: called before a paused run goes on, since other instances may have run meanwhile. */
  resume?(): void;
  /** `fork`: false if a fresh instance would reconcile a key just as this one does. */
  readonly remembers?: boolean;
  /** `fork`: puts a key on the queue. */
  wake?(key: QueueKey): void;
  /** `fork`: reconciles one key once, and nothing else. */
  reconcile?(key: QueueKey): Promise<void>;
  /** `fork`: hands a change to the watches, and reconciles nothing that they queue. */
  deliver?(change: Pick<Change, 'kind' | 'before' | 'after'>): Promise<Handling[]>;
}
