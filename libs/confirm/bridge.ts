import { MessageChannel, receiveMessageOnPort, type MessagePort } from 'node:worker_threads';
import { ApiError, type StatusDetails } from '#kube';
import type { RealCluster } from '#real-cluster';
import { RealServerError } from './real-api.js';
import { RealStore } from './real-store.js';

const METHODS = ['create', 'write', 'delete', 'put', 'remove', 'wipe'] as const;
type Method = (typeof METHODS)[number];

/** A RealStore whose calls block, since a trial takes a cluster's answers at once. */
export type SyncStore = { [M in Method]: (...args: Parameters<RealStore[M]>) => Awaited<ReturnType<RealStore[M]>> };

/** One end of the line between the thread that runs a trial and the thread that gets its answers. */
export interface Bridge {
  port: MessagePort;
  /** Set to 1 when an answer is in the port. */
  answered: Int32Array;
}

type Answer =
  | { value: unknown }
  | { refusal: [code: number, reason: string, message: string, details?: StatusDetails] }
  | { failure: string };

interface StoreCall {
  method: Method;
  args: (string | undefined)[];
}

/** Puts a trial's call to the real server. Both are plain data, so the trial may be in another process. */
export type Answerer = (call: StoreCall) => Promise<Answer>;

export function syncStore({ port, answered }: Bridge): SyncStore {
  function call(method: Method, args: unknown[]): unknown {
    Atomics.store(answered, 0, 0);
    // As JSON, which is all that a server would get of a module's objects.
    port.postMessage({ method, args: args.map((arg) => JSON.stringify(arg)) });
    Atomics.wait(answered, 0, 0);
    const answer = receiveMessageOnPort(port)!.message as Answer;
    if ('value' in answer) return answer.value;
    throw 'refusal' in answer ? new ApiError(...answer.refusal) : new RealServerError(answer.failure);
  }
  return Object.fromEntries(METHODS.map((method) => [method, (...args: unknown[]) => call(method, args)])) as SyncStore;
}

// Kept per server, because it knows which CRDs that server has been given.
const stores = new WeakMap<object, RealStore>();

export function answererFor(real: Pick<RealCluster, 'request'>): Answerer {
  const store = stores.get(real) ?? new RealStore(real);
  stores.set(real, store);
  return ({ method, args }) => {
    const given = args.map((text) => (text === undefined ? undefined : JSON.parse(text)));
    return answerOf(() => Reflect.apply(store[method], store, given));
  };
}

/** Gives the far end of a new line, and answers its calls until the thread that holds it closes it or ends. */
export function openBridge(answer: Answerer): Bridge {
  const { port1: port, port2: farPort } = new MessageChannel();
  const answered = new Int32Array(new SharedArrayBuffer(4));
  port.on('message', async (call: StoreCall) => {
    port.postMessage(await answer(call));
    Atomics.store(answered, 0, 1);
    Atomics.notify(answered, 0);
  });
  port.unref();
  return { port: farPort, answered };
}

async function answerOf(request: () => Promise<unknown>): Promise<Answer> {
  try {
    return { value: await request() };
  } catch (error) {
    if (error instanceof ApiError) return { refusal: [error.code, error.reason, error.message, error.details] };
    return { failure: (error as Error).message };
  }
}
