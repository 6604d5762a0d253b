import { randomUUID } from 'node:crypto';
import { existsSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';

// A claim names the host, process and attempt that hold a run. Every write to a running run is conditional on its
// claim, so taking one over by mistake wastes work but never stores a result twice.

const incarnation = randomUUID();

// Containers on the host's network share its name, but cannot see each other's processes.
const PID_NAMESPACE = '/proc/self/ns/pid';
const place = hostname() + (existsSync(PID_NAMESPACE) ? `/${readlinkSync(PID_NAMESPACE)}` : '');

export function newClaim(): string {
  return [place, process.pid, incarnation, randomUUID()].join(' ');
}

/** Lets a restarted server take up its own runs at once, without waiting for their leases to end. */
export function isHolderDead(claim: string): boolean {
  const [host, pid, holder] = claim.split(' ');
  if (host !== place || holder === incarnation) return false;
  // A container's server has the same process id every time.
  if (Number(pid) === process.pid) return true;
  try {
    process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}
