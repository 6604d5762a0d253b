import { readdirSync, readFileSync } from 'node:fs';

const MAX_PROCESSES = 64;
/** Linux counts processor time in hundredths of a second for every program. */
const TICK_MS = 10;

export interface Load {
  /** Whether a thread is running, or waiting for a core or a disk. That tells a starved program from an idle one. */
  isRunnable: boolean;
  /** The processor time that its present threads have used. */
  cpuMs: number;
}

/** Of a process and its descendants. Without Linux's /proc, they always look idle. */
export function loadOf(rootPid: number | undefined): Load {
  const load = { isRunnable: false, cpuMs: 0 };
  const pids = rootPid === undefined ? [] : [String(rootPid)];
  for (let index = 0; index < Math.min(pids.length, MAX_PROCESSES); index++) {
    const tasks = `/proc/${pids[index]}/task`;
    try {
      for (const thread of readdirSync(tasks)) {
        const stat = readFileSync(`${tasks}/${thread}/stat`, 'latin1');
        const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
        load.isRunnable ||= fields[0] === 'R' || fields[0] === 'D';
        load.cpuMs += (Number(fields[11]) + Number(fields[12])) * TICK_MS;
        pids.push(...readFileSync(`${tasks}/${thread}/children`, 'latin1').split(' ').filter(Boolean));
      }
    } catch {
      // It ended while it was being read.
    }
  }
  return load;
}
