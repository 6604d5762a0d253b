import type { Subject } from '../lab/setting.js';
import { JobRunner } from './job-runner.js';
import type { Executor, Outcome, ReplayJob, TaskName, Tasks, TaskValue } from './tasks.js';

/** Runs a reconciler in the caller's thread, where a debugger can stop in it and nothing limits its time or memory. */
export class InThread implements Executor {
  readonly threads = 1;
  private readonly runners = new WeakMap<ReplayJob, JobRunner>();

  constructor(private readonly subject: Subject) {}

  run<N extends TaskName>(job: ReplayJob, name: N, ...args: Parameters<Tasks[N]>): Promise<Outcome<TaskValue<N>>> {
    const runner = this.runners.get(job) ?? new JobRunner(job, [this.subject]);
    this.runners.set(job, runner);
    return runner.run(name, args) as Promise<Outcome<TaskValue<N>>>;
  }

  close(): Promise<void> {
    return Promise.resolve();
  }
}
