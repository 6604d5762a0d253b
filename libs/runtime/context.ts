import { format, types } from 'node:util';
import { formatKey } from '#kube';
import type { Client, Context, Reader } from '#sdk';
import type { Call } from './call.js';
import { read, readAll } from './reads.js';
import type { World } from './world.js';
import { apply, create, patch, remove, update } from './writes.js';

/** The `ctx` of one call. Its functions need no `this`, so a module may pick them off. */
export function createContext(world: World, call: Call, memory: Map<unknown, unknown>): Context {
  const client = {
    get: (type, key) => read(world, call, type, key, false),
    list: (type, options) => readAll(world, call, type, options, false),
    create: (object) => create(world, call, object),
    update: (object) => update(world, call, object, false),
    updateStatus: (object) => update(world, call, object, true),
    patch: (type, key, body, options) => patch(world, call, type, key, body, options),
    apply: (object, options) => apply(world, call, object, options),
    delete: (type, key, options) => remove(world, call, type, key, options),
  } as Client;
  const live = {
    get: (type, key) => read(world, call, type, key, true),
    list: (type, options) => readAll(world, call, type, options, true),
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
        call.drewRandom = true;
        return world.randomFor(call.item ? formatKey(call.item.key) : '').int(min, max);
      },
    },
    now: () => new Date(world.nowMs),
    log: (...values) => void world.trace?.push(`  log: ${format(...values.map(withoutStack))}`),
  };
}

/** A stack names this machine's files, and a report must be the same everywhere. */
function withoutStack(value: unknown): unknown {
  return types.isNativeError(value) ? `${value.name}: ${value.message}` : value;
}
