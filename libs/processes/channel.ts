import type { Transferable } from 'node:worker_threads';
import { InputError, LimitError } from '#limits';

export type Methods<T> = { [K in keyof T]: (...args: never[]) => unknown };
type Unmoved<T> = T extends Moved<infer Value> ? Value : T;
export type Remote<T> = {
  [K in keyof T]: T[K] extends (...args: infer A) => infer R ? (...args: A) => Promise<Unmoved<Awaited<R>>> : never;
};

/** What a thread and its port have in common. */
export interface Port {
  on(event: string, listener: (message: Message) => void): unknown;
  postMessage(message: object, buffers?: Transferable[]): void;
}

interface Failure {
  name: string;
  message: string;
  stack?: string;
}
type Message = { id: number } & ({ method: string; args: unknown[] } | { result: unknown } | { failure: Failure });

/** A result whose memory is handed to the other thread rather than copied. */
export class Moved<T> {
  constructor(
    readonly value: T,
    readonly buffers: Transferable[],
  ) {}
}

function revive({ name, message, stack }: Failure): Error {
  const Kind = name === 'LimitError' ? LimitError : name === 'InputError' ? InputError : Error;
  return Object.assign(new Kind(message), { stack });
}

function describe(error: unknown): Failure {
  const { message = String(error), stack } = Object(error) as Partial<Failure>;
  const name = error instanceof LimitError ? 'LimitError' : error instanceof InputError ? 'InputError' : 'Error';
  return { name, message, stack };
}

/** Calls in both directions between two threads or processes. An `InputError` keeps its class on the way. */
export class Channel<Theirs, Ours extends Methods<Ours>> {
  readonly remote = new Proxy({} as Remote<Theirs>, {
    get: (_target, method: string) => this.call.bind(this, method),
  });
  private readonly pending = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  private nextId = 0;
  private closedBy?: Error;

  constructor(
    private readonly port: Port,
    /** What the other side may call. */
    public local?: Ours,
  ) {
    port.on('message', (message: Message) => void this.receive(message));
  }

  /** Fails every call, now and later. */
  close(reason: Error): void {
    this.closedBy ??= reason;
    for (const call of this.pending.values()) call.reject(this.closedBy);
    this.pending.clear();
  }

  private call(method: string, ...args: unknown[]): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.closedBy) return reject(this.closedBy);
      const id = this.nextId++;
      this.port.postMessage({ id, method, args });
      this.pending.set(id, { resolve, reject });
    });
  }

  private async receive(message: Message): Promise<void> {
    const { id } = message;
    if ('method' in message) {
      try {
        if (!this.local) throw new Error(`Nobody is there to answer ${message.method}.`);
        const result = await this.local[message.method as keyof Ours](...(message.args as never[]));
        if (result instanceof Moved) this.port.postMessage({ id, result: result.value }, result.buffers);
        else this.port.postMessage({ id, result });
      } catch (error) {
        this.port.postMessage({ id, failure: describe(error) });
      }
      return;
    }
    const call = this.pending.get(id);
    this.pending.delete(id);
    if ('failure' in message) call?.reject(revive(message.failure));
    else call?.resolve(message.result);
  }
}
