import type { ExtraKind } from '#kube-http';
import type { OwnCode } from './build-info.js';
import { exitOf, KILLED } from './exits.js';
import type { FileSystem } from './file-system.js';
import type { Surroundings } from './hooks.js';
import { JsValues } from './js-values.js';
import { Halt, type Machine, type MachineHost, type MachineImage } from './machine.js';
import type { Memory } from './memory.js';
import { packedSize, type Fields, type Message } from './message.js';
import { Network, type NetworkState } from './network.js';
import type { Pod } from './pod.js';
import { RandomBytes } from './random.js';
import { byOf, copySightState, newSightState, Sight, type SightState } from './sight.js';
import type { Exit } from './sightings.js';

/** A process at one moment, without its cluster. It never changes. */
export interface ProcessState {
  /** Nothing before the process has run, and after it has ended. */
  readonly machine?: MachineImage;
  readonly values: JsValues;
  readonly files: FileSystem;
  readonly sight: SightState;
  readonly network?: NetworkState;
  readonly randomState: number;
  readonly startedAtMs: number;
  readonly uptimeMs: number;
  /** How much of the host's time its timers have yet to be told of. `startedAtMs` is later by as much. */
  readonly heldBackMs: number;
  readonly resumes: number;
  /** The uptime at which each is due. */
  readonly timers: ReadonlyMap<number, number>;
  readonly lastTimer: number;
  readonly output: string;
  readonly exit?: Exit;
}

export interface ProcessSettings {
  ownCode: OwnCode;
  kinds?: readonly ExtraKind[];
  memoryMb: number;
}

const KEPT_OUTPUT_CHARACTERS = 256 * 1024;

export function newProcessState({ files }: Pod, seed: number, startedAtMs: number): ProcessState {
  return {
    values: new JsValues(),
    files,
    sight: newSightState(),
    randomState: RandomBytes.seeded(seed).state,
    startedAtMs,
    uptimeMs: 0,
    heldBackMs: 0,
    resumes: 0,
    timers: new Map(),
    lastTimer: 0,
    output: '',
  };
}

/** One life of the operator, from a start or a restore until it ends or its machine is given to another. */
export class Process implements MachineHost {
  readonly memory: Memory;
  readonly values: JsValues;
  readonly files: FileSystem;
  readonly sight: Sight;
  readonly network: Network;
  /**
   * Time stands still while Go runs, but for a nanosecond at each resume. So a timer fires just after it is due, as on a
   * real machine, and code that then asks whether its deadline has passed is told yes.
   */
  readonly clock: MachineHost['clock'];
  random: RandomBytes;
  exit?: Exit;
  private startedAtMs: number;
  private heldBackMs: number;
  private readonly timers: Map<number, number>;
  private lastTimer: number;
  private printed: string;
  private lastWords = '';
  /** The message that a resume brings, and the answer that Go is about to collect. */
  private next?: Fields;
  private answer: Fields = [];

  constructor(
    private readonly machine: Machine,
    private readonly surroundings: Surroundings,
    private readonly settings: ProcessSettings,
    state: ProcessState,
  ) {
    if (state.machine) machine.load(state.machine);
    this.memory = machine.memory;
    this.values = state.values.copy();
    this.files = state.files.copy();
    this.sight = new Sight(copySightState(state.sight), surroundings.hooks ?? {}, settings.ownCode);
    this.network = new Network(surroundings, this.sight, settings.ownCode, settings.kinds, state.network);
    this.clock = { uptimeMs: state.uptimeMs, wallMs: state.startedAtMs + state.uptimeMs, extraNs: state.resumes };
    this.random = new RandomBytes(state.randomState);
    this.startedAtMs = state.startedAtMs;
    this.heldBackMs = state.heldBackMs;
    this.timers = new Map(state.timers);
    this.lastTimer = state.lastTimer;
    this.printed = state.output;
    this.exit = state.exit;
    if (this.exit) this.network.close();
  }

  get output(): string {
    return this.printed.slice(-KEPT_OUTPUT_CHARACTERS);
  }

  get nextTimerMs(): number | undefined {
    return this.exit || this.timers.size === 0 ? undefined : this.startedAtMs + Math.min(...this.timers.values());
  }

  run({ args, env }: Pod): void {
    this.enter(() => this.machine.run(this, args, env));
  }

  /** Runs Go until every goroutine is blocked. Without a message, it is for a timer. */
  resume(message?: Fields): void {
    this.next = message;
    this.enter(() => this.machine.resume(this));
  }

  reseed(seed: number): void {
    this.random = RandomBytes.seeded(seed);
    this.resume(['reseed', this.random.fill(Buffer.alloc(8)).toString('hex')]);
  }

  holdTimersBack(byMs: number): void {
    this.startedAtMs += byMs;
    this.heldBackMs += byMs;
  }

  releaseTimers(): void {
    this.holdTimersBack(-this.heldBackMs);
  }

  /** Returns false if no timer is due. */
  fireTimer(): boolean {
    const uptimeMs = this.surroundings.nowMs() - this.startedAtMs;
    const due = [...this.timers].find(([, dueMs]) => dueMs <= uptimeMs);
    if (!due) return false;
    this.timers.delete(due[0]);
    this.resume();
    return true;
  }

  end(exit: Exit): void {
    if (this.exit) return;
    this.exit = exit;
    this.network.close();
  }

  save(): ProcessState {
    return {
      machine: this.exit ? undefined : this.machine.image(),
      values: this.values.copy(),
      files: this.files.copy(),
      sight: copySightState(this.sight.state),
      network: this.network.save(),
      randomState: this.random.state,
      startedAtMs: this.startedAtMs,
      heldBackMs: this.heldBackMs,
      uptimeMs: this.clock.uptimeMs,
      resumes: this.clock.extraNs,
      timers: new Map(this.timers),
      lastTimer: this.lastTimer,
      output: this.printed,
      exit: this.exit,
    };
  }

  setTimer(afterMs: number): number {
    this.lastTimer++;
    this.timers.set(this.lastTimer, this.clock.uptimeMs + afterMs);
    return this.lastTimer;
  }

  clearTimer(id: number): void {
    this.timers.delete(id);
  }

  printFromRuntime(text: string): void {
    if (this.lastWords.length < KEPT_OUTPUT_CHARACTERS) this.lastWords += text;
    this.print(text);
  }

  receive(message: Message): number {
    const result = this.answerTo(message) ?? 0;
    // A hook has killed the guest.
    if (this.exit) throw new Halt(this.exit.code);
    return result;
  }

  private answerTo(message: Message): number | void {
    const { modules, generatedFiles } = this.settings.ownCode;
    switch (message.name) {
      case 'next':
        return this.prepareAnswer(this.next ?? []);
      case 'own-modules':
        return this.prepareAnswer(Object.keys(modules).map((path) => `${path}/`));
      case 'generated-files':
        return this.prepareAnswer(generatedFiles);
      case 'collect':
        return message.answerFields(this.answer);
      case 'print':
        return this.print(message.text(1));
      case 'request':
        return Number(this.network.addRequest(message));
      case 'request-caller':
        return this.network.locateRequest(message);
      case 'cancel':
        return this.network.cancel(message.number(1));
      default:
        return this.sight.receive(message);
    }
  }

  private prepareAnswer(fields: Fields): number {
    this.answer = fields;
    return packedSize(fields);
  }

  private print(text: string): void {
    this.printed += text;
    if (this.printed.length > 2 * KEPT_OUTPUT_CHARACTERS) this.printed = this.output;
  }

  private enter(run: () => void): void {
    if (this.exit) return;
    const { clock } = this;
    clock.uptimeMs = Math.max(clock.uptimeMs, Math.floor(this.surroundings.nowMs() - this.startedAtMs));
    clock.wallMs = this.startedAtMs + clock.uptimeMs;
    clock.extraNs++;
    this.lastWords = '';
    try {
      run();
    } catch (error) {
      if (error instanceof Halt) return this.halted(error);
      // A hook's exception has torn through Go's stack.
      this.end(KILLED);
      throw error;
    }
  }

  private halted(halt: Halt): void {
    if (this.exit) return;
    const exit = exitOf(halt, {
      lastWords: this.lastWords,
      refusedPastMb: this.machine.wasRefusedMemory ? this.settings.memoryMb : undefined,
      by: byOf(this.machine.runningContext),
    });
    this.end(exit);
    this.surroundings.hooks?.onSighting?.(exit);
  }
}
