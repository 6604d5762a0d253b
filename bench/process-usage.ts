// A reconciler runs in a child process, which `process.cpuUsage` and `resourceUsage` leave out. This reads Linux's /proc.
import { readdirSync, readFileSync } from 'node:fs';

const TICKS_PER_SECOND = 100;
const SAMPLE_MS = 50;

/** Empty for a process that has ended, and on other systems. */
function read(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

function threadsOf(pid: number): string[] {
  try {
    return readdirSync(`/proc/${pid}/task`);
  } catch {
    return [];
  }
}

function familyOf(pid: number): number[] {
  const children = threadsOf(pid).flatMap((thread) => read(`/proc/${pid}/task/${thread}/children`).split(' '));
  return [pid, ...children.filter(Boolean).flatMap((child) => familyOf(Number(child)))];
}

/** User and system time of a process and its descendants, ended ones included. 0 without /proc. */
export function cpuSecondsOf(pid: number): number {
  const ticks = familyOf(pid).flatMap((member) => {
    const stat = read(`/proc/${member}/stat`);
    const fieldsFromState = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return fieldsFromState.slice(11, 15);
  });
  return ticks.reduce((sum, count) => sum + Number(count), 0) / TICKS_PER_SECOND;
}

function kibOf(pid: number, field: 'VmHWM' | 'VmRSS'): number {
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(read(`/proc/${pid}/status`))?.[1] ?? 0);
}

/** Of a process and its descendants, now. */
export function residentMibOf(pid: number): number {
  return familyOf(pid).reduce((sum, member) => sum + kibOf(member, 'VmRSS'), 0) / 1024;
}

/** Gives the function that tells the highest sum so far of the peak resident sizes of a process and its living descendants. */
export function watchPeakMib(pid: number): () => number {
  let peakMib = 0;
  const sample = (): number => {
    const peaksKib = familyOf(pid).map((member) => kibOf(member, 'VmHWM'));
    peakMib = Math.max(peakMib, peaksKib.reduce((sum, kib) => sum + kib, 0) / 1024);
    if (peaksKib[0] === 0) clearInterval(timer);
    return peakMib;
  };
  const timer = setInterval(sample, SAMPLE_MS).unref();
  return sample;
}
