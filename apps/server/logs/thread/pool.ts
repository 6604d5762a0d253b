import { Worker } from 'node:worker_threads';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { LimitError, limits } from '#limits';
import { Channel } from '#processes';
import { Problem } from '../../http/problem.js';
import { Segments } from '../store/segments.js';
import type { Host, MainSide, ThreadSide } from './host.js';
import type { Tasks } from './tasks.js';

const MAX_WAITING = 1000;
const IDLE_MS = 10 * 60_000;
/** An index of fewer records is rebuilt sooner than a new thread starts. */
const CHEAP_RECORDS = 5000;

interface Thread {
  worker: Worker;
  channel: Channel<ThreadSide, MainSide>;
  key: string;
  running: number;
  heldRecords: number;
  idleTimer?: NodeJS.Timeout;
}

interface Job {
  host: Partial<Host>;
  failure?: { error: unknown };
}

/**
 * The threads that parse, compress and index logs. Work under one key goes to one thread, which keeps that log's
 * index in memory. A thread serves one key at a time, so a log that exhausts it harms no other.
 */
@Injectable()
export class LogThreads implements OnModuleDestroy {
  /** Least recently used first. */
  private readonly threads = new Set<Thread>();
  private readonly waiting: (() => void)[] = [];
  private readonly jobs = new Map<number, Job>();
  private nextJobId = 0;
  private stopped = false;

  constructor(private readonly segments: Segments) {}

  async run<Name extends keyof Tasks>(
    key: string,
    name: Name,
    input: Parameters<Tasks[Name]>[0],
    host: Partial<Host> = {},
  ): Promise<Awaited<ReturnType<Tasks[Name]>>> {
    const thread = await this.acquire(key);
    const jobId = this.nextJobId++;
    const job: Job = { host: { heads: (prefix, after) => this.segments.heads(prefix, after), ...host } };
    this.jobs.set(jobId, job);
    try {
      const { result, heldRecords } = await thread.channel.remote.run(key, jobId, name, input);
      thread.heldRecords = heldRecords;
      if (job.failure) throw job.failure.error;
      return result as Awaited<ReturnType<Tasks[Name]>>;
    } catch (error) {
      throw job.failure ? job.failure.error : error;
    } finally {
      this.jobs.delete(jobId);
      this.release(thread);
    }
  }

  /** Frees the memory that is held for a log that is gone. */
  forget(key: string): void {
    for (const thread of this.threads)
      if (thread.key === key && thread.running === 0 && thread.heldRecords > CHEAP_RECORDS) void this.stop(thread);
  }

  async onModuleDestroy(): Promise<void> {
    this.stopped = true;
    await Promise.all([...this.threads].map((thread) => this.stop(thread)));
  }

  private async acquire(key: string): Promise<Thread> {
    for (;;) {
      if (this.stopped) throw stopping();
      const thread = this.choose(key);
      if (thread) {
        clearTimeout(thread.idleTimer);
        Object.assign(thread, { key, running: thread.running + 1 });
        this.threads.delete(thread);
        this.threads.add(thread);
        return thread;
      }
      if (this.waiting.length >= MAX_WAITING)
        throw new Problem(429, 'Too many requests wait to read a log. Try later.');
      await new Promise<void>((resolve) => this.waiting.push(resolve));
    }
  }

  private choose(key: string): Thread | undefined {
    const all = [...this.threads];
    const idle = all.filter(({ running }) => running === 0);
    return (
      all.find((thread) => thread.key === key) ??
      idle.find(({ heldRecords }) => heldRecords < CHEAP_RECORDS) ??
      (all.length < limits.logThreads() ? this.start() : idle[0])
    );
  }

  private release(thread: Thread): void {
    if (--thread.running === 0) thread.idleTimer = setTimeout(() => void this.stop(thread), IDLE_MS).unref();
    for (const wake of this.waiting.splice(0)) wake();
  }

  private start(): Thread {
    const memoryMb = limits.workerMemoryMb();
    // From a limit of 2 GiB up, V8 lets a heap grow fourfold between collections. Below it, at most twofold.
    const resourceLimits = { maxOldGenerationSizeMb: memoryMb - 1 };
    const worker = new Worker(new URL('./worker.js', import.meta.url), { resourceLimits });
    const channel = new Channel<ThreadSide, MainSide>(worker, {
      bodies: (addresses) => this.segments.bodies(addresses),
      callHost: (jobId, method, args) => this.callHost(jobId, method, args),
    });
    const thread = { worker, channel, key: '', running: 0, heldRecords: 0 };
    worker.once('error', (error: NodeJS.ErrnoException) => {
      const tooLarge = `The log needs more than ${memoryMb} MiB of memory. Raise RELIST_MAX_WORKER_MEMORY_MB.`;
      void this.stop(thread, error.code === 'ERR_WORKER_OUT_OF_MEMORY' ? new LimitError(tooLarge) : error);
    });
    return thread;
  }

  private async stop(thread: Thread, reason: Error = stopping()): Promise<void> {
    this.threads.delete(thread);
    thread.channel.close(reason);
    await thread.worker.terminate();
  }

  private async callHost(jobId: number, method: keyof Host, args: unknown[]): Promise<unknown> {
    const job = this.jobs.get(jobId);
    if (!job || job.failure) throw new Error('The task has already failed.');
    try {
      return await (job.host[method] as (...args: unknown[]) => unknown)(...args);
    } catch (error) {
      job.failure ??= { error };
      throw error;
    }
  }
}

function stopping(): Problem {
  return new Problem(503, 'The server is stopping.');
}
