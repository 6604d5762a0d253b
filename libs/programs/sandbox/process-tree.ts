import { closeSync, openSync, readdirSync, readSync } from 'node:fs';

const MAX_PROCESSES = 64;
/** Linux reports processor time in hundredths of a second. */
const TICK_MS = 10;
/** Finding children doubles the cost of a look, and they seldom change. */
const LOOKS_BETWEEN_SEARCHES = 5;

const buffer = Buffer.alloc(1024);

/** Empty if the process has ended. Spares the buffer and the `fstat` of `readFileSync`, as it runs all the time. */
function read(path: string): string {
  let file: number | undefined;
  try {
    file = openSync(path, 'r');
    return buffer.toString('latin1', 0, readSync(file, buffer));
  } catch {
    return '';
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

/** The fields of a `stat` file, from the state on. */
function statOf(folder: string): string {
  const text = read(`${folder}/stat`);
  return text.slice(text.lastIndexOf(')') + 2);
}

function threadsOf(pid: string): string[] {
  try {
    return readdirSync(`/proc/${pid}/task`).map((thread) => `/proc/${pid}/task/${thread}`);
  } catch {
    return [];
  }
}

/** A process and its descendants, as Linux's /proc shows them. Without it, they always look idle. */
export class ProcessTree {
  #pids: string[];
  #looks = 0;

  constructor(rootPid: number | undefined) {
    this.#pids = rootPid === undefined ? [] : [String(rootPid)];
  }

  /** Whether a thread is running, or waiting for a core or a disk. That tells a starved program from an idle one. */
  isRunnable(): boolean {
    if (this.#looks++ % LOOKS_BETWEEN_SEARCHES === 0) this.#search();
    return this.#pids.toReversed().some((pid) => threadsOf(pid).some((thread) => /^[RD]/.test(statOf(thread))));
  }

  cpuMs(): number {
    const ticks = this.#pids.flatMap((pid) => statOf(`/proc/${pid}`).split(' ').slice(11, 13));
    return ticks.reduce((sum, count) => sum + Number(count) * TICK_MS, 0);
  }

  #search(): void {
    const pids = this.#pids.slice(0, 1);
    for (let index = 0; index < Math.min(pids.length, MAX_PROCESSES); index++)
      for (const thread of threadsOf(pids[index]!)) pids.push(...read(`${thread}/children`).split(' ').filter(Boolean));
    this.#pids = pids.slice(0, MAX_PROCESSES);
  }
}
