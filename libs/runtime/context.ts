import { format, types } from 'node:util';
import { formatKey } from '#kube';
import type { Client, Context, Reader } from '#sdk';
import { isOverlap } from '#trial';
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
  const overlaps = host.world.setup.choices.some(isOverlap);
  return {
    client: overlaps ? givingWay(client, caller) : client,
    live: overlaps ? givingWay(live, caller) : live,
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

/** Only trials that have an overlap pay for this. */
function givingWay<Calls extends object>(calls: Calls, caller: Caller): Calls {
  const entries = Object.entries(calls).map(([name, call]) => [
    name,
    (...given: unknown[]) => caller.inTurn(() => call(...given)),
  ]);
  return Object.fromEntries(entries);
}

/** A stack names this machine's files, and a report must be the same everywhere. */
function withoutStack(value: unknown): unknown {
  return types.isNativeError(value) ? `${value.name}: ${value.message}` : value;
}
