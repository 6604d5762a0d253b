import { format, types } from 'node:util';
import { formatKey } from '#kube';
import type { Client, Context, Reader } from '#sdk';
import type { Caller } from './caller.js';
import { get, list } from './reads.js';
import { apply, create, patch, remove, update } from './writes.js';

/** The `ctx` of one invocation. Its functions need no `this`, so a module may pick them off. */
export function createContext(caller: Caller, memory: Map<unknown, unknown>): Context {
  const { host, invocation } = caller;
  const client = {
    get: (type, key) => get(caller, type, key, false),
    list: (type, options) => list(caller, type, options, false),
    create: (object) => create(caller, object),
    update: (object) => update(caller, object, false),
    updateStatus: (object) => update(caller, object, true),
    patch: (type, key, body, options) => patch(caller, type, key, body, options),
    apply: (object, options) => apply(caller, object, options),
    delete: (type, key, options) => remove(caller, type, key, options),
  } as Client;
  const live = {
    get: (type, key) => get(caller, type, key, true),
    list: (type, options) => list(caller, type, options, true),
  } as Reader;
  return {
    client,
    live,
    memory,
    random: {
      int(min, max) {
        if (!Number.isInteger(min) || !Number.isInteger(max) || min > max) {
          throw new RangeError(`random.int needs whole numbers with min <= max, not ${min} and ${max}`);
        }
        invocation.drewRandom = true;
        return host.randomFor(invocation.key ? formatKey(invocation.key.ref) : '').int(min, max);
      },
    },
    now() {
      invocation.readClock = true;
      return new Date(host.world.nowMs);
    },
    log(...values) {
      host.world.trace?.push(`  log: ${format(...values.map(withoutStack))}`);
    },
  };
}

/** A stack names this machine's files, and a report must be the same everywhere. */
function withoutStack(value: unknown): unknown {
  return types.isNativeError(value) ? `${value.name}: ${value.message}` : value;
}
