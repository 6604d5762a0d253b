import { formatKey, type KubeObject, type ObjectKey, type ObjectType } from '#kube';
import type { OwnCode } from './build-info.js';
import { answerList, keyIn, parseKey } from './cached-reads.js';
import type { GuestHooks } from './hooks.js';
import type { Message } from './message.js';
import type { HandlerEnded, HandlerStarted, Inputs, ReconcileOutcome, ReconcileStarted } from './sightings.js';
import { stackOfPanic } from './source-locations.js';
import { Wiring } from './wiring.js';

interface Reconcile extends Inputs {
  readonly started: ReconcileStarted;
  readonly controller: number;
  /** What controller-runtime was told, or a panic. */
  returned?: ReconcileOutcome;
  /** What putting its own key back in the queue implies. */
  requeued?: ReconcileOutcome;
}

interface Handling {
  readonly started: HandlerStarted;
  /** The keys of a rerun are reported, and not queued. */
  readonly isRerun: boolean;
  filtered: boolean;
  queued: HandlerEnded['queued'];
}

export interface SightState {
  wiring: Wiring;
  lastId: number;
  reconciles: Map<number, Reconcile>;
  handlings: Map<number, Handling>;
  startup: Inputs;
}

export function newSightState(): SightState {
  const startup = { readClock: false, drewRandom: false };
  return { wiring: new Wiring(), lastId: 0, reconciles: new Map(), handlings: new Map(), startup };
}

export function copySightState({ wiring, lastId, reconciles, handlings, startup }: SightState): SightState {
  const copied = <Entry>(entries: Map<number, Entry>): Map<number, Entry> =>
    new Map([...entries].map(([id, entry]) => [id, { ...entry }]));
  return {
    wiring: wiring.copy(),
    lastId,
    reconciles: copied(reconciles),
    handlings: copied(handlings),
    startup: { ...startup },
  };
}

/** The id that a context stands for, if it is a reconcile or a call of a handler. */
export function byOf(context: number): number | undefined {
  return context > 0 ? context : undefined;
}

/** Turns the messages of go/std/relist/sight into sightings, and answers them with what the hooks decide. */
export class Sight {
  /** What became of the last wake and the last rerun. */
  wasWoken = false;
  rerunResult?: HandlerEnded | { undecodable: string };

  constructor(
    readonly state: SightState,
    private readonly hooks: GuestHooks,
    private readonly ownCode: OwnCode,
  ) {}

  receive(message: Message): number | void {
    const { wiring, reconciles, handlings } = this.state;
    const { context } = message;
    switch (message.name) {
      case 'informer':
        return wiring.addInformer(message.text(1));
      case 'controller':
        return wiring.addController(message.text(1));
      case 'queue':
        return wiring.addQueue(context, message.text(1), message.flag(2));
      case 'handler':
        return wiring.addHandler(message.number(1), context);
      case 'for':
        return wiring.noteKeyType(message.number(1), { forGoType: message.text(2) });
      case 'get':
        return this.got(message);
      case 'list':
        return this.listed(message);
      case 'add':
        return Number(this.queue(message));
      case 'take':
        return this.startReconcile(message.number(1), parseKey(message.text(2)));
      case 'result':
      case 'panic':
        return update(reconciles.get(context), (reconcile) => (reconcile.returned ??= outcomeIn(message)));
      case 'input':
        return this.noteInput(context, message.text(1) === 'clock' ? 'readClock' : 'drewRandom');
      case 'done':
        return this.endReconcile(message.number(1));
      case 'handle':
        return this.handle(message);
      case 'filtered':
        return update(handlings.get(context), (handling) => (handling.filtered = true));
      case 'handled':
        return this.endHandling(context);
      case 'woken':
        this.wasWoken = true;
        return;
      case 'undecodable':
        this.rerunResult = { undecodable: message.text(1) };
        return;
    }
  }

  /** Returns the id of the call, or 0 if there is no such handler. */
  startRerun(handler: number, event: HandlerStarted['event'], object: KubeObject, old: KubeObject): number {
    const { namespace, name, resourceVersion = '' } = object.metadata;
    const oldResourceVersion = event === 'update' ? old.metadata.resourceVersion : undefined;
    const key = namespace ? { namespace, name } : { name };
    this.rerunResult = undefined;
    return this.startHandling(handler, { event, key, resourceVersion, oldResourceVersion }, true);
  }

  /** A reconcile that gets an object by its own key shows what the controller's keys are of. */
  noteGet(context: number, type: ObjectType, key: ObjectKey): void {
    const reconcile = this.state.reconciles.get(context);
    if (reconcile && isSameKey(reconcile.started.key, key)) {
      this.state.wiring.noteKeyType(reconcile.controller, { typeRead: type });
    }
  }

  private got(message: Message): void {
    const type = this.state.wiring.informerType(message.number(1));
    if (!type) return;
    const key = parseKey(message.text(2));
    this.noteGet(message.context, type, key);
    const by = byOf(message.context);
    this.hooks.onSighting?.({ what: 'cached-get', by, type, key, resourceVersion: message.optional(3) });
  }

  private listed(message: Message): number {
    const source = { type: this.state.wiring.informerType(message.number(1)), by: byOf(message.context) };
    const { count, list } = answerList(message, source, this.hooks, this.ownCode);
    if (list) this.hooks.onSighting?.(list);
    return count;
  }

  /** Returns whether the key goes into the queue. */
  private queue(message: Message): boolean {
    const { wiring, reconciles, handlings } = this.state;
    const target = message.number(1);
    const controller = wiring.controller(target).name;
    const key = parseKey(message.text(2));
    const delayMs = Math.max(0, message.number(3) / 1e6);
    const rateLimited = message.flag(4);
    const handling = handlings.get(message.context);
    if (handling) {
      // A rate-limited key passes through two methods of its queue.
      const last = handling.queued.at(-1);
      const isRepeat = last?.controller === controller && isSameKey(last.key, key);
      if (!isRepeat) handling.queued = [...handling.queued, { controller, key }];
      if (handling.isRerun) return false;
      if (isSameKey(handling.started.key, key)) wiring.noteKeyType(target, { typeQueued: handling.started.type });
    }
    const reconcile = reconciles.get(message.context);
    if (reconcile?.controller === target && isSameKey(reconcile.started.key, key)) {
      reconcile.requeued ??= impliedOutcome(delayMs, rateLimited);
    }
    this.hooks.onSighting?.({ what: 'queued', by: byOf(message.context), controller, key, delayMs, rateLimited });
    return true;
  }

  private startReconcile(controller: number, key: ObjectKey): number {
    const { name, type, dropsTimers } = this.state.wiring.controller(controller);
    if (this.hooks.mayReconcile?.(name, key) === false) return 0;
    const id = this.nextId();
    const started: ReconcileStarted = { what: 'reconcile-started', id, controller: name, key, type, dropsTimers };
    this.state.reconciles.set(id, { started, controller, readClock: false, drewRandom: false });
    this.hooks.onSighting?.(started);
    return id;
  }

  private noteInput(context: number, input: keyof Inputs): void {
    const inputs = context > 0 ? this.state.reconciles.get(context) : this.state.startup;
    if (inputs) inputs[input] = true;
  }

  private endReconcile(id: number): void {
    const reconcile = this.state.reconciles.get(id);
    if (!reconcile) return;
    this.state.reconciles.delete(id);
    const { started, returned, requeued, readClock, drewRandom } = reconcile;
    const { type, hasQueue } = this.state.wiring.controller(reconcile.controller);
    let outcome = returned ?? requeued ?? { outcome: 'success' };
    if (outcome.outcome === 'error' && hasQueue && !requeued) outcome = { ...outcome, outcome: 'terminal-error' };
    this.hooks.onSighting?.({ ...started, what: 'reconcile-ended', type, ...outcome, readClock, drewRandom });
  }

  private handle(message: Message): number {
    const event = message.text(2) as HandlerStarted['event'];
    const versions = { resourceVersion: message.text(5), oldResourceVersion: message.optional(6) };
    return this.startHandling(message.number(1), { event, key: keyIn(message, 3), ...versions }, false);
  }

  private startHandling(
    handler: number,
    event: Pick<HandlerStarted, 'event' | 'key' | 'resourceVersion' | 'oldResourceVersion'>,
    isRerun: boolean,
  ): number {
    const info = this.state.wiring.handler(handler);
    if (!info) return 0;
    const started: HandlerStarted = { what: 'handler-started', id: this.nextId(), ...info, ...event };
    this.state.handlings.set(started.id, { started, isRerun, filtered: false, queued: [] });
    this.hooks.onSighting?.(started);
    return started.id;
  }

  private endHandling(id: number): void {
    const handling = this.state.handlings.get(id);
    if (!handling) return;
    this.state.handlings.delete(id);
    const { started, filtered, queued, isRerun } = handling;
    const ended: HandlerEnded = { ...started, what: 'handler-ended', filtered, queued };
    if (isRerun) this.rerunResult ??= ended;
    this.hooks.onSighting?.(ended);
  }

  private nextId(): number {
    this.state.lastId++;
    return this.state.lastId;
  }
}

function update<Entry>(entry: Entry | undefined, change: (entry: Entry) => unknown): void {
  if (entry) change(entry);
}

function isSameKey(a: ObjectKey, b: ObjectKey): boolean {
  return formatKey(a) === formatKey(b);
}

function outcomeIn(message: Message): ReconcileOutcome {
  if (message.name === 'panic') {
    return { outcome: 'panic', message: message.text(1), stack: stackOfPanic(message.text(2)) };
  }
  if (message.flag(1)) return { outcome: 'error', message: message.text(2) };
  const delayMs = message.number(4) / 1e6;
  if (delayMs > 0) return { outcome: 'requeue-after', delayMs };
  return { outcome: message.flag(3) ? 'requeue' : 'success' };
}

function impliedOutcome(delayMs: number, rateLimited: boolean): ReconcileOutcome {
  if (rateLimited) return { outcome: 'error' };
  return delayMs > 0 ? { outcome: 'requeue-after', delayMs } : { outcome: 'requeue' };
}
