import { SystemError } from './file-system.js';
import { JS_GLOBAL, JS_GLUE, jsObject, type JsValue, type System } from './js-globals.js';
import type { Memory } from './memory.js';

// The numbers of these, and the encoding below, are fixed by Go's syscall/js.
const PREDEFINED: JsValue[] = [NaN, 0, null, true, false, JS_GLOBAL, JS_GLUE];
const NAN_HEAD = 0x7ff80000;
const TYPE_FLAGS: Record<string, number> = { object: 1, string: 2, function: 4 };

/** The values that Go refers to by number. */
export class JsValues {
  constructor(
    private readonly values: JsValue[] = [...PREDEFINED],
    private readonly freeIds: number[] = [],
  ) {}

  copy(): JsValues {
    return new JsValues([...this.values], [...this.freeIds]);
  }

  load(memory: Memory, address: number): JsValue {
    const number = memory.view.getFloat64(address, true);
    if (number === 0) return undefined;
    return Number.isNaN(number) ? this.values[memory.word(address)] : number;
  }

  store({ view }: Memory, address: number, value: JsValue): void {
    const predefinedId = PREDEFINED.findIndex((each) => Object.is(each, value));
    if (predefinedId < 0 && (value === undefined || typeof value === 'number')) {
      view.setFloat64(address, value ?? 0, true);
      return;
    }
    const id = predefinedId >= 0 ? predefinedId : (this.freeIds.pop() ?? this.values.length);
    this.values[id] = value;
    view.setUint32(address, id, true);
    view.setUint32(address + 4, NAN_HEAD | (value === null ? 0 : (TYPE_FLAGS[typeof value] ?? 0)), true);
  }

  release(id: number): void {
    if (id < PREDEFINED.length) return;
    this.values[id] = undefined;
    this.freeIds.push(id);
  }

  /** Go makes a buffer for each read or write, and would let go of it only at its next collection. */
  dropBuffer(id: number): void {
    if (this.values[id] instanceof Uint8Array) this.values[id] = new Uint8Array();
  }
}

interface JsHost extends System {
  memory: Memory;
  values: JsValues;
}

function propertyOf(target: JsValue, name: string): JsValue {
  if (target instanceof Map) return target.get(name) as JsValue;
  return name === 'length' && (Array.isArray(target) || target instanceof Uint8Array) ? target.length : undefined;
}

/** Calls a function with the Go slice of arguments at `slice`, and stores a value and whether it succeeded at `result`. */
function invoke(host: JsHost, callee: JsValue, slice: number, result: number): void {
  const { memory, values } = host;
  const first = memory.word(slice);
  const args = Array.from({ length: memory.word(slice + 8) }, (_, place) => values.load(memory, first + place * 8));
  try {
    if (typeof callee !== 'function') throw new SystemError('ENOSYS');
    values.store(memory, result, callee(host, ...(args as never[])) ?? undefined);
    memory.view.setUint8(result + 8, 1);
  } catch (error) {
    const code = error instanceof SystemError ? error.code : 'EINVAL';
    values.store(memory, result, jsObject({ code, message: code }));
    memory.view.setUint8(result + 8, 0);
  }
}

function copyBytes({ memory }: JsHost, to: JsValue, from: JsValue, result: number): void {
  const areBytes = to instanceof Uint8Array && from instanceof Uint8Array;
  memory.view.setUint8(result + 8, Number(areBytes));
  if (!areBytes) return;
  const copied = from.subarray(0, to.length);
  to.set(copied);
  memory.setInt64(result, copied.length);
}

/** The imports of syscall/js. Each finds its arguments, and then room for its results, from `at` on Go's stack. */
export const JS_IMPORTS: Record<string, (host: JsHost, at: number) => void> = {
  finalizeRef: ({ memory, values }, at) => values.release(memory.word(at)),
  stringVal: ({ memory, values }, at) => values.store(memory, at + 16, memory.string(at)),
  valueGet: ({ memory, values }, at) =>
    values.store(memory, at + 24, propertyOf(values.load(memory, at), memory.string(at + 8))),
  valueIndex: ({ memory, values }, at) => {
    const list = values.load(memory, at);
    values.store(memory, at + 16, Array.isArray(list) ? list[memory.word(at + 8)] : undefined);
  },
  valueLength: ({ memory, values }, at) =>
    memory.setInt64(at + 8, Number(propertyOf(values.load(memory, at), 'length') ?? 0)),
  valueCall: (host, at) => {
    const { memory, values } = host;
    const method = memory.string(at + 8);
    invoke(host, propertyOf(values.load(memory, at), method), at + 24, at + 48);
    if (method === 'write' && memory.word(at + 32) > 1) values.dropBuffer(memory.word(memory.word(at + 24) + 8));
  },
  valueInvoke: (host, at) => invoke(host, host.values.load(host.memory, at), at + 8, at + 32),
  valueNew: (host, at) => invoke(host, host.values.load(host.memory, at), at + 8, at + 32),
  valuePrepareString: ({ memory, values }, at) => {
    const value = values.load(memory, at);
    const bytes = Buffer.from(typeof value === 'function' ? 'function' : String(value));
    values.store(memory, at + 8, bytes);
    memory.setInt64(at + 16, bytes.length);
  },
  valueLoadString: ({ memory, values }, at) => memory.slice(at + 8).set(values.load(memory, at) as Uint8Array),
  valueInstanceOf: ({ memory }, at) => memory.view.setUint8(at + 16, 0),
  copyBytesToGo: (host, at) => {
    copyBytes(host, host.memory.slice(at), host.values.load(host.memory, at + 24), at + 32);
    host.values.dropBuffer(host.memory.word(at + 24));
  },
  copyBytesToJS: (host, at) => copyBytes(host, host.values.load(host.memory, at), host.memory.slice(at + 8), at + 32),
  // Every guest shares the objects, so none may change them.
  valueSet: () => {},
  valueSetIndex: () => {},
  valueDelete: () => {},
};
