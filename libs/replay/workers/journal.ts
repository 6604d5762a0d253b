// A heartbeat dies with its process. To learn which call kills a whole process, its thread writes each call to a pipe
// before making it. That costs system calls, so it is done only after a death, and with one task at a time.
import { writeSync } from 'node:fs';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { NOTES_DESCRIPTOR } from '#processes';
import type { FatalCall } from './heartbeat.js';

/** The thread's JavaScript heap, or all the memory of the process. */
export type MemoryKind = 'heap' | 'resident';
type UsageMb = Record<MemoryKind, number>;
export type CallAddress = Pick<FatalCall, 'run' | 'call'>;

type Note =
  | { type: 'entry'; address: CallAddress; usageMb: UsageMb }
  | { type: 'return'; usageMb: UsageMb }
  | { type: 'task-end' }
  | { type: 'exhaustion'; memory: MemoryKind; usedMb: number };

export const MB = 2 ** 20;

function write(note: Note): void {
  writeSync(NOTES_DESCRIPTOR, `${JSON.stringify(note)}\n`);
}

function usageMb(): UsageMb {
  const { heapUsed, rss } = process.memoryUsage();
  return { heap: Math.round(heapUsed / MB), resident: Math.round(rss / MB) };
}

export function noteEntry(run: number, call: number): void {
  write({ type: 'entry', address: { run, call }, usageMb: usageMb() });
}

export function noteReturn(): void {
  write({ type: 'return', usageMb: usageMb() });
}

export function noteTaskEnd(): void {
  write({ type: 'task-end' });
}

/** The last words of a process that is past a limit, whether or not its calls are noted. */
export function noteExhaustion(memory: MemoryKind, usedMb: number): void {
  write({ type: 'exhaustion', memory, usedMb });
}

/** The parent's end: what the notes say of the task that is running. */
export class Journal {
  /** Which limit the process passed, if it did. */
  exhausted: MemoryKind | undefined;
  /** The call that added the most memory. */
  greediest: { address: CallAddress; addedMb: number } | undefined;
  /** The call that has not returned. */
  current: { address: CallAddress; usageMb: UsageMb } | undefined;

  constructor(notes: Readable | undefined) {
    if (notes) createInterface(notes).on('line', (line) => this.read(line));
  }

  private read(line: string): void {
    let note: Note;
    try {
      note = JSON.parse(line) as Note;
    } catch {
      // A module can write to any descriptor.
      return;
    }
    switch (note?.type) {
      case 'entry':
        this.current = note;
        break;
      case 'return':
        this.weighCurrent('heap', note.usageMb.heap);
        this.weighCurrent('resident', note.usageMb.resident);
        this.current = undefined;
        break;
      case 'task-end':
        this.current = undefined;
        this.greediest = undefined;
        break;
      case 'exhaustion':
        this.exhausted = note.memory;
        this.weighCurrent(note.memory, note.usedMb);
    }
  }

  private weighCurrent(memory: MemoryKind, usedMb: number): void {
    if (!this.current) return;
    const addedMb = usedMb - this.current.usageMb[memory];
    if (addedMb > (this.greediest?.addedMb ?? 0)) this.greediest = { address: this.current.address, addedMb };
  }
}
