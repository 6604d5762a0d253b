import type { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { Channel, type Methods, type Port, type Remote } from './channel.js';
import { GuardedProcess } from './guarded-process.js';

/** A child's descriptor for what its parent must get even if the child dies the moment after writing it. */
export const NOTES_DESCRIPTOR = 4;

/** What V8 prints before it aborts for want of memory, or over an array past its largest size. */
const V8_OUT_OF_MEMORY = /out of memory|Fatal JavaScript invalid (size|array length)|Fatal process OOM/;

/** What a call to a child fails with once the child is gone. The message is such as `was killed by SIGKILL`. */
export class ChildDied extends Error {
  constructor(
    ending: string,
    /** Whether V8 aborted it for want of memory. */
    readonly isOutOfMemory: boolean,
  ) {
    super(ending);
  }
}

/** One of Relist's own files, run in a process that dies with this one. That file calls `connectToParent`. */
export class NodeChild<Theirs, Ours extends Methods<Ours>> extends GuardedProcess {
  readonly remote: Remote<Theirs>;
  private readonly channel: Channel<Theirs, Ours>;

  constructor(entry: URL, nodeFlags: string[] = []) {
    super(process.execPath, [...nodeFlags, fileURLToPath(entry)], {
      moreStdio: ['ipc', 'pipe'],
      serialization: 'advanced',
    });
    this.channel = new Channel({
      on: (event, listener) => this.child.on(event, listener),
      // A message to a dead child is lost, and its call fails below.
      postMessage: (message) => this.child.send?.(message, () => {}),
    });
    this.remote = this.channel.remote;
    void this.ended.then(() => this.channel.close(new ChildDied(this.ending!, V8_OUT_OF_MEMORY.test(this.output))));
  }

  /** What the child writes to `NOTES_DESCRIPTOR`. Absent if it could not be started. */
  get notes(): Readable | undefined {
    return this.child.stdio?.[NOTES_DESCRIPTOR] as Readable | undefined;
  }

  /** Sets what the child may call from now on. */
  answerWith(local: Ours | undefined): void {
    this.channel.local = local;
  }

  /** Whether this process waits for the child before it exits, as it does at first. */
  setAwaited(isAwaited: boolean): void {
    const pipes = (this.child.stdio ?? []) as (Socket | null)[];
    for (const handle of [this.child, this.child.channel, ...pipes]) {
      if (isAwaited) handle?.ref();
      else handle?.unref();
    }
  }
}

/** The child's end. */
export function connectToParent<Theirs, Ours extends Methods<Ours>>(local: Ours): Remote<Theirs> {
  process.once('disconnect', dieAtOnce);
  const port: Port = {
    on: (event, listener) => process.on(event, listener),
    postMessage: (message) => process.send?.(message, () => {}),
  };
  return new Channel<Theirs, Ours>(port, local).remote;
}

/** `process.exit` would wait for every thread, and one that is stuck in native code never stops. */
export function dieAtOnce(): void {
  process.kill(process.pid, 'SIGKILL');
}
