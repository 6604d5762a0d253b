import { InputError } from '#limits';
import { describe, evaluate, type Description } from '../modules/evaluate.js';
import { Slot, type TaskMessage } from './heartbeat.js';
import type { Outcome } from './tasks.js';

export interface DescribeMessage {
  code: string;
  digest: string;
  heartbeat: Int32Array;
}

/** Errors travel as values, so that a task that fails is told from a thread that dies. */
export type Reply<T> = { value: T } | { badInput: string } | { error: Error };

// A module's prints would repeat in every trial and spoil the report on standard output. It has `ctx.log`.
process.stdout.write = process.stderr.write = (): boolean => true;
// A write that nobody awaits may fail; the oracles see that in the call's record.
process.on('unhandledRejection', () => {});

async function reply<T>(work: () => Promise<T>): Promise<Reply<T>> {
  try {
    return { value: await work() };
  } catch (error) {
    if (error instanceof InputError) return { badInput: error.message };
    return { error: error instanceof Error ? error : new Error(String(error)) };
  }
}

export function describeModule({ code, digest, heartbeat }: DescribeMessage): Promise<Reply<Description[]>> {
  heartbeat[Slot.inCall] = 1;
  return reply(async () => (await evaluate(code, digest)).map(describe));
}

export default function runTask(message: TaskMessage): Promise<Reply<Outcome<unknown>>> {
  // Describing a module needs none of the engine, which takes a while to load.
  return reply(async () => (await import('./monitored-task.js')).runMonitored(message));
}
