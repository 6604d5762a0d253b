import type { Reconciler } from '#sdk';
import { JobRunner } from './job-runner.js';
import type { Executor, Outcome, ReplayJob, TaskName, Tasks, TaskValue } from './tasks.js';

/** Runs a reconciler in the caller's thread, where a debugger can stop in it and nothing limits its time or memory. */
export class InThread implements Executor {
  readonly threads = 1;
  private readonly runners = new WeakMap<ReplayJob, JobRunner>();

  constructor(private readonly reconciler: Reconciler) {}

  async run<N extends TaskName>(
    job: ReplayJob,
    name: N,
    ...args: Parameters<Tasks[N]>
  ): Promise<Outcome<TaskValue<N>>> {
    const runner = this.runners.get(job) ?? new JobRunner(job, [this.reconciler]);
    this.runners.set(job, runner);
    const value = await (runner[name] as (...values: unknown[]) => Promise<TaskValue<N>>)(...args);
    return { ...runner.learned(), value };
  }

  close(): Promise<void> {
    return Promise.resolve();
  }
}
