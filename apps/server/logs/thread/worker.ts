import { parentPort } from 'node:worker_threads';
import { Channel, type Remote } from '#processes';
import type { Host, MainSide, ThreadSide } from './host.js';
import { Tasks } from './tasks.js';

type Task = (input: unknown, host: Remote<Host>) => Promise<unknown>;

let current: { key: string; tasks: Tasks } | undefined;

function hostOf(jobId: number): Remote<Host> {
  return new Proxy({} as Remote<Host>, {
    get: (_target, method: keyof Host) =>
      method === 'bodies' ? main.bodies : (...args: unknown[]) => main.callHost(jobId, method, args),
  });
}

const main: Remote<MainSide> = new Channel<MainSide, ThreadSide>(parentPort!, {
  async run(key, jobId, name, input) {
    if (current?.key !== key) current = { key, tasks: new Tasks() };
    const { tasks } = current;
    const result = await (tasks[name as keyof Tasks] as Task)(input, hostOf(jobId));
    return { result, heldRecords: Tasks.heldRecords(tasks) };
  },
}).remote;
