import { type ChildProcess, spawn, type SpawnOptions } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { onOwnDeath } from './watchdog.js';

const KEPT_OUTPUT_CHARACTERS = 256 * 1024;
const DRAIN_MS = 200;

export interface GuardOptions extends Pick<SpawnOptions, 'cwd' | 'env' | 'serialization'> {
  /** Descriptors 3 and up. */
  moreStdio?: ('pipe' | 'ipc')[];
}

/** A child in a process group of its own. The group dies with the child, and with this process. */
export class GuardedProcess {
  readonly pid: number | undefined;
  /** How it ended, such as `exited with code 1`; undefined while it runs. */
  ending: string | undefined;
  readonly ended: Promise<void>;
  protected readonly child: ChildProcess;
  #output = '';
  #reaped = false;

  constructor(file: string, args: string[], { moreStdio = [], ...options }: GuardOptions = {}) {
    const child = spawn(file, args, { ...options, detached: true, stdio: ['ignore', 'pipe', 'pipe', ...moreStdio] });
    this.child = child;
    this.pid = child.pid;
    const dismiss = child.pid ? onOwnDeath('kill -s KILL -- "-$1"', String(child.pid)) : undefined;
    for (const stream of [child.stdout, child.stderr])
      stream?.setEncoding('utf8').on('data', (text: string) => this.#keep(text));
    const closed = new Promise((resolve) => child.once('close', resolve));
    this.ended = new Promise<string>((resolve) => {
      child.once('error', (error) => resolve(`could not be started (${error.message})`));
      child.once('exit', (code, signal) => resolve(signal ? `was killed by ${signal}` : `exited with code ${code}`));
    }).then(async (ending) => {
      this.#killGroup();
      this.#reaped = true;
      dismiss?.();
      // A descendant that left the group may hold the pipes open.
      await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })]);
      for (const stream of child.stdio ?? []) stream?.destroy();
      this.ending = ending;
    });
  }

  /** The end of what it wrote to standard output and standard error. */
  get output(): string {
    return this.#output.slice(-KEPT_OUTPUT_CHARACTERS);
  }

  lastLines(count: number): string[] {
    return this.output.split('\n').filter(Boolean).slice(-count);
  }

  async stop(): Promise<void> {
    this.#killGroup();
    await this.ended;
  }

  #keep(text: string): void {
    this.#output = (this.#output.length > 2 * KEPT_OUTPUT_CHARACTERS ? this.output : this.#output) + text;
  }

  #killGroup(): void {
    if (!this.pid || this.#reaped) return;
    try {
      process.kill(-this.pid, 'SIGKILL');
    } catch {
      // The group is already empty, or the system has no groups.
      this.child.kill('SIGKILL');
    }
  }
}
