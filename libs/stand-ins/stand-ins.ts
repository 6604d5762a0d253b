import { Tree, type Change, type Cluster } from '#cluster';
import { objectId } from '#kube';
import { Agenda } from './agenda.js';
import { STAND_IN_KINDS } from './kinds.js';
import { OutsideWork } from './outside-work.js';
import type { RecordedPart, Write } from './recorded-writes.js';
import { ChildCollected, Stage, unlessRefused } from './stage.js';
import { tasksAfter, type Task } from './tasks.js';

export interface StandInOptions {
  nowMs(): number;
  /**
   * Whether the log has a write of that part of the object that is yet to be applied; see `lastRecordedWrites`. What
   * has been applied, the stand-ins have seen for themselves. Ids are as `objectId` gives them.
   */
  isRecorded(id: string, part: RecordedPart): boolean;
}

const KINDS = new Set(STAND_IN_KINDS);

/**
 * Plays the controllers of Kubernetes, its scheduler and its kubelets on a simulated cluster. The same changes at the
 * same times give the same writes, and once the changes stop, the writes come to an end.
 */
export class StandIns {
  private readonly agenda: Agenda<Task>;
  private readonly outside: OutsideWork;
  /** The turns that left something to the log. */
  private deferred: Tree<Task>;
  private isWriting = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly options: StandInOptions,
    parent?: StandIns,
  ) {
    this.agenda = parent?.agenda.fork() ?? new Agenda();
    this.outside = parent?.outside.fork() ?? new OutsideWork();
    this.deferred = parent?.deferred.fork() ?? new Tree();
  }

  /** Nothing when there is no more to do. A turn that is due may find nothing to write. */
  get nextDueMs(): number | undefined {
    return this.agenda.nextDueMs;
  }

  /** Carries on from here, on a fork of the cluster. Its cost does not grow with the cluster or the work under way. */
  fork(cluster: Cluster, options: StandInOptions): StandIns {
    return new StandIns(cluster, options, this);
  }

  /** Looks at the objects that were there before `notice` was first called, as if each had just been created. */
  start(): void {
    for (const after of this.cluster.all()) this.react(objectId(after), { after });
  }

  /** Call it from the cluster's `onChange`, for the stand-ins' own writes too. It only schedules. */
  notice(change: Change): void {
    if (KINDS.has(change.kind)) this.react(change.id, change);
  }

  /** Call it when the log has ended. It takes up what was left to recorded writes that were skipped or changed nothing. */
  resume(): void {
    for (const task of this.deferred.valuesUnder('')) this.schedule(task);
    this.deferred = new Tree();
  }

  /** Makes the writes that are due. What they cause is due later. */
  runDue(): void {
    const nowMs = this.options.nowMs();
    this.isWriting = true;
    try {
      for (let task = this.agenda.takeDue(nowMs); task; task = this.agenda.takeDue(nowMs)) this.run(task, nowMs);
    } finally {
      this.isWriting = false;
    }
  }

  private react(id: string, write: Write): void {
    if (!this.isWriting) this.outside.notice(this.cluster, id, write);
    if (!write.after) {
      this.outside.forgetAnswer(id);
      this.outside.forgetChildren(id);
    }
    for (const task of tasksAfter(write)) this.schedule(task);
  }

  private schedule(task: Task): void {
    this.agenda.add(task, this.options.nowMs() + task.delayMs);
  }

  private run(task: Task, nowMs: number): void {
    const stage = new Stage(this.cluster, this.outside, nowMs, (id, part) => this.options.isRecorded(id, part));
    try {
      unlessRefused(() => task.run(stage));
    } catch (error) {
      if (!(error instanceof ChildCollected)) throw error;
      this.agenda.remove(task);
      return;
    }
    if (stage.againAtMs !== undefined) this.agenda.add(task, stage.againAtMs);
    if (stage.hasDeferred) this.deferred.set(task.id, task);
  }
}
