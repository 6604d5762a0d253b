import { randomBytes } from 'node:crypto';

let lastTick = 0;

/** Sorts by creation, also within one millisecond of one process. */
export function newId(): string {
  lastTick = Math.max(lastTick + 1, Date.now() * 1000);
  return lastTick.toString(36).padStart(11, '0') + randomBytes(4).toString('hex');
}
