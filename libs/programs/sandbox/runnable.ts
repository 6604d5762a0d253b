import { readdirSync, readFileSync } from 'node:fs';

const MAX_PROCESSES = 64;

/**
 * Whether a thread of this process or of a descendant is running, or waiting for a core or a disk. On a busy machine,
 * that is what tells a starved program from an idle one. Always false without Linux's /proc.
 */
export function isRunnable(rootPid: number): boolean {
  const pids = [String(rootPid)];
  for (let index = 0; index < Math.min(pids.length, MAX_PROCESSES); index++) {
    const tasks = `/proc/${pids[index]}/task`;
    try {
      for (const thread of readdirSync(tasks)) {
        const stat = readFileSync(`${tasks}/${thread}/stat`, 'latin1');
        if ('RD'.includes(stat.charAt(stat.lastIndexOf(')') + 2))) return true;
        pids.push(...readFileSync(`${tasks}/${thread}/children`, 'latin1').split(' ').filter(Boolean));
      }
    } catch {
      // It ended while it was being read.
    }
  }
  return false;
}
