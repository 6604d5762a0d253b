import { InputError, LimitError } from '#limits';

export type Methods<T> = { [K in keyof T]: (...args: never[]) => unknown };
export type Remote<T> = {
  [K in keyof T]: T[K] extends (...args: infer A) => infer R ? (...args: A) => Promise<Awaited<R>> : never;
};

export interface Port {
  on(event: 'message', listener: (message: Message) => void): unknown;
  postMessage(message: object): void;
}

interface Failure {
  name: string;
  message: string;
  stack?: string;
  /** The call that the receiver had failed with this very error. */
  cameFrom?: number;
}
type Message = { id: number } & ({ method: string; args: unknown[] } | { result: unknown } | { failure: Failure });

const MOST_REMEMBERED_ERRORS = 100;

/**
 * Calls in both directions between two processes. An `InputError` keeps its class on the way. Any error that comes back,
 * because it failed the call for which the other side was working, is the very one that was thrown here.
 */
export class Channel<Theirs, Ours extends Methods<Ours>> {
  readonly remote = new Proxy({} as Remote<Theirs>, {
    get: (_target, method: string) => this.call.bind(this, method),
  });
  private readonly pending = new Map<number, { resolve(result: unknown): void; reject(error: unknown): void }>();
  /** By the other side's call that each failed. */
  private readonly thrownHere = new Map<number, unknown>();
  /** The call of this side that each failed. */
  private readonly thrownThere = new WeakMap<object, number>();
  private nextId = 0;
  private closedBy?: Error;

  constructor(
    private readonly port: Port,
    /** What the other side may call. */
    public local?: Ours,
  ) {
    port.on('message', (message) => {
      if ('method' in message) void this.answer(message.id, message.method, message.args);
      else this.settle(message);
    });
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

  private async answer(id: number, method: string, args: unknown[]): Promise<void> {
    try {
      if (!this.local) throw new Error(`Nobody is there to answer ${method}.`);
      const result = await this.local[method as keyof Ours](...(args as never[]));
      this.port.postMessage({ id, result });
    } catch (error) {
      this.thrownHere.set(id, error);
      if (this.thrownHere.size > MOST_REMEMBERED_ERRORS) this.thrownHere.delete(Math.min(...this.thrownHere.keys()));
      this.port.postMessage({ id, failure: this.describe(error) });
    }
  }

  private settle(message: Exclude<Message, { method: string }>): void {
    const call = this.pending.get(message.id);
    this.pending.delete(message.id);
    if ('failure' in message) call?.reject(this.revive(message.id, message.failure));
    else call?.resolve(message.result);
  }

  private describe(error: unknown): Failure {
    const { message = String(error), stack } = Object(error) as Partial<Failure>;
    const name = error instanceof LimitError ? 'LimitError' : error instanceof InputError ? 'InputError' : 'Error';
    return { name, message, stack, cameFrom: this.thrownThere.get(Object(error)) };
  }

  private revive(id: number, { name, message, stack, cameFrom }: Failure): unknown {
    if (cameFrom !== undefined && this.thrownHere.has(cameFrom)) return this.thrownHere.get(cameFrom);
    const Kind = name === 'LimitError' ? LimitError : name === 'InputError' ? InputError : Error;
    const error = Object.assign(new Kind(message), { stack });
    this.thrownThere.set(error, id);
    return error;
  }
}
