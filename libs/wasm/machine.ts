import { InputError } from '#limits';
import type { System } from './js-globals.js';
import { JS_IMPORTS, type JsValues } from './js-values.js';
import { Memory, type MemoryImage } from './memory.js';
import { Message } from './message.js';
import { WebAssembly, type WasmGlobal, type WasmImports, type WasmMemory, type WasmModule } from './web-assembly.js';

/** What Go's runtime asks of whoever runs it. */
export interface MachineHost extends System {
  readonly memory: Memory;
  values: JsValues;
  /** The guest's clocks, each as whole milliseconds and a few nanoseconds more. */
  readonly clock: { uptimeMs: number; wallMs: number; extraNs: number };
  setTimer(afterMs: number): number;
  clearTimer(id: number): void;
  /** What the runtime itself prints, as when the program dies. */
  printFromRuntime(text: string): void;
  receive(message: Message): number;
}

/** Where Go keeps things, as it says when it starts. */
interface Layout {
  writableStart: number;
  runningGoroutine: number;
  contextOffset: number;
}

export interface MachineImage {
  readonly memory: MemoryImage;
  readonly registers: readonly (number | bigint)[];
  readonly layout: Layout;
}

/** Thrown out of `run` and `resume` when the program ends. */
export class Halt extends Error {
  constructor(
    readonly code: number,
    /** Set if WebAssembly stopped it, and not Go. */
    readonly trap?: Error,
  ) {
    super('The guest has ended.');
  }
}

export interface MachineLimits {
  memoryBytes: number;
  loopSteps: number;
}

// Go's linker leaves this range free for the arguments and the environment.
const ARGUMENTS_START = 4096;
const ARGUMENTS_END = 12_288;
// Go takes a monotonic clock of zero for a broken one.
const UPTIME_AT_START_MS = 1000;

/** One instance of a module: its memory and registers, and the imports of Go's runtime. */
export class Machine {
  readonly memory: Memory;
  isRunning = false;
  /** Whether the last run asked for memory past the limit. */
  wasRefusedMemory = false;
  private readonly exports: { run(count: number, pointers: number): void; resume(): void; steps: WasmGlobal };
  private readonly registers: WasmGlobal[];
  private layout: Layout = { writableStart: 0, runningGoroutine: 0, contextOffset: 0 };
  /** Set for the length of a run. */
  private host!: MachineHost;

  constructor(
    module: WasmModule,
    private readonly limits: MachineLimits,
  ) {
    const { exports } = new WebAssembly.Instance(module, this.imports());
    this.exports = exports as Machine['exports'];
    this.memory = new Memory(exports['mem'] as WasmMemory, limits.memoryBytes);
    const registerNames = Object.keys(exports).filter((name) => name.startsWith('register'));
    this.registers = registerNames.map((name) => exports[name] as WasmGlobal);
  }

  /** The context of the goroutine that ran last, which after a crash is the one that crashed. */
  get runningContext(): number {
    const goroutine = this.layout.runningGoroutine && this.memory.word(this.layout.runningGoroutine);
    return goroutine && this.memory.view.getInt32(goroutine + this.layout.contextOffset, true);
  }

  /** Starts the program, and returns once every goroutine is blocked. */
  run(host: MachineHost, args: readonly string[], env: readonly string[]): void {
    const pointers = this.writeArguments([...args, undefined, ...env, undefined]);
    this.enter(host, () => this.exports.run(args.length, pointers));
  }

  /** Lets the program take a message or fire its timers, and returns once every goroutine is blocked again. */
  resume(host: MachineHost): void {
    this.enter(host, this.exports.resume);
  }

  image(): MachineImage {
    return { memory: this.memory.image(), registers: this.registers.map(({ value }) => value), layout: this.layout };
  }

  load({ memory, registers, layout }: MachineImage): void {
    this.setLayout(layout);
    this.memory.load(memory);
    this.registers.forEach((register, place) => (register.value = registers[place] ?? 0));
  }

  private enter(host: MachineHost, entry: () => void): void {
    this.host = host;
    this.exports.steps.value = this.limits.loopSteps;
    this.wasRefusedMemory = false;
    this.isRunning = true;
    try {
      entry();
    } catch (error) {
      throw isTrap(error) ? new Halt(2, error) : error;
    } finally {
      this.isRunning = false;
    }
  }

  private setLayout(layout: Layout): void {
    this.layout = layout;
    this.memory.writableStart = layout.writableStart;
  }

  /** Writes C strings, and then pointers to them, with a null for each gap. Returns where the pointers are. */
  private writeArguments(texts: readonly (string | undefined)[]): number {
    const textBytes = texts.reduce((size, text = '') => size + Buffer.byteLength(text) + 1, 0);
    const pointers = ARGUMENTS_START + Math.ceil(textBytes / 8) * 8;
    if (pointers + texts.length * 8 > ARGUMENTS_END) {
      throw new InputError(
        '`args` and `env` take more than the 8 KiB that Go has for them. Move long values to `files`.',
      );
    }
    let at = ARGUMENTS_START;
    texts.forEach((text, place) => {
      if (text === undefined) return;
      this.memory.setInt64(pointers + place * 8, at);
      at += this.memory.bytes.write(text, at) + 1;
    });
    return pointers;
  }

  private imports(): WasmImports {
    const gojs: WasmImports[string] = {};
    // Go passes its stack pointer. Arguments and results lie above the return address.
    const define = (name: string, work: (at: number) => void): void => {
      gojs[name] = (stackPointer = 0) => work((stackPointer >>> 0) + 8);
    };
    for (const [name, work] of Object.entries(JS_IMPORTS)) define(`syscall/js.${name}`, (at) => work(this.host, at));
    for (const [name, work] of Object.entries(this.runtimeImports())) define(`runtime.${name}`, work);
    return { gojs, relist: { grow: (pages = 0) => this.grow(pages), call: this.call.bind(this) } };
  }

  private runtimeImports(): Record<string, (at: number) => void> {
    return {
      wasmExit: (at) => {
        throw new Halt(this.memory.view.getInt32(at, true));
      },
      wasmWrite: (at) => {
        const start = this.memory.word(at + 8);
        this.host.printFromRuntime(this.memory.bytes.toString('utf8', start, start + this.memory.word(at + 16)));
      },
      resetMemoryDataView: () => {},
      nanotime1: (at) => {
        const { uptimeMs, extraNs } = this.host.clock;
        const nanoseconds = (UPTIME_AT_START_MS + uptimeMs) * 1e6 + extraNs;
        if (Number.isSafeInteger(nanoseconds)) return this.memory.setInt64(at, nanoseconds);
        this.memory.view.setBigInt64(at, BigInt(UPTIME_AT_START_MS + uptimeMs) * 1_000_000n + BigInt(extraNs), true);
      },
      walltime: (at) => {
        const { wallMs, extraNs } = this.host.clock;
        const nanoseconds = (wallMs % 1000) * 1e6 + extraNs;
        this.memory.setInt64(at, Math.floor(wallMs / 1000) + Math.floor(nanoseconds / 1e9));
        this.memory.view.setInt32(at + 8, nanoseconds % 1e9, true);
      },
      scheduleTimeoutEvent: (at) => this.memory.view.setInt32(at + 8, this.host.setTimer(this.memory.word(at)), true),
      clearTimeoutEvent: (at) => this.host.clearTimer(this.memory.word(at)),
      getRandomData: (at) => void this.host.random.fill(this.memory.slice(at)),
    };
  }

  private grow(pages: number): number {
    const earlierPages = this.memory.grow(pages);
    if (earlierPages < 0) this.wasRefusedMemory = true;
    return earlierPages;
  }

  private call(context = 0, address = 0, length = 0, out = 0): number {
    const message = new Message(this.memory, context, address >>> 0, length, out >>> 0);
    if (message.name !== 'layout') return this.host.receive(message);
    this.setLayout({
      writableStart: message.number(1),
      runningGoroutine: message.number(2),
      contextOffset: message.number(3),
    });
    return 0;
  }
}

/** Go's calls are WebAssembly's, so a recursion without end overflows V8's stack before Go's. */
function isTrap(error: unknown): error is Error {
  return error instanceof WebAssembly.RuntimeError || /^RangeError: Maximum call stack/.test(String(error));
}
