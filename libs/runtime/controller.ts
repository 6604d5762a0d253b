import { formatKey, groupKind, type ObjectKey, type ObjectRef } from '#kube';
import type { Reconciler, Source, Watch } from '#sdk';
import type { Call } from './call.js';

export type Subscription = { role: 'for' | 'owns'; source: Source } | { role: 'watches'; source: Watch };

/** One key of one controller. */
export class Item {
  last: Call | undefined;
  runs = 0;
  failures = 0;
  retryAtMs: number | undefined;
  requeueAtMs: number | undefined;
  /** Runs in a row that a timer started, and how many of the last of those wrote nothing. */
  timerRuns = 0;
  quietTimerRuns = 0;

  constructor(
    readonly controller: Controller,
    readonly key: ObjectKey,
  ) {}

  /** What a restart does to it. */
  forget(): void {
    this.last = this.retryAtMs = this.requeueAtMs = undefined;
    this.failures = this.timerRuns = this.quietTimerRuns = 0;
  }

  get ref(): ObjectRef {
    const { apiVersion, kind } = this.controller.reconciler.for;
    return { apiVersion, kind, ...this.key };
  }
}

/** What is the same in every trial of a reconciler. */
interface Wiring {
  subscriptions: ReadonlyMap<string, readonly Subscription[]>;
  manager: string;
}

const wirings = new WeakMap<Reconciler, Wiring>();

function wiringOf(reconciler: Reconciler): Wiring {
  const subscriptions = new Map<string, Subscription[]>();
  const subscribe = (subscription: Subscription): void => {
    const kind = groupKind(subscription.source);
    subscriptions.set(kind, [...(subscriptions.get(kind) ?? []), subscription]);
  };
  subscribe({ role: 'for', source: reconciler.for });
  for (const source of reconciler.owns ?? []) subscribe({ role: 'owns', source });
  for (const source of reconciler.watches ?? []) subscribe({ role: 'watches', source });
  const manager = [reconciler.actor ?? []].flat().find((actor) => !actor.includes(':')) ?? reconciler.name;
  return { subscriptions, manager };
}

/** A reconciler in one trial: its watches, its keys and its memory. */
export class Controller {
  memory = new Map<unknown, unknown>();
  readonly items = new Map<string, Item>();
  readonly subscriptions: Wiring['subscriptions'];
  /** The field manager of its writes. */
  readonly manager: string;

  constructor(readonly reconciler: Reconciler) {
    if (!wirings.has(reconciler)) wirings.set(reconciler, wiringOf(reconciler));
    ({ subscriptions: this.subscriptions, manager: this.manager } = wirings.get(reconciler)!);
  }

  item({ namespace, name }: ObjectKey): Item {
    const id = formatKey({ namespace, name });
    let item = this.items.get(id);
    if (!item) this.items.set(id, (item = new Item(this, namespace ? { namespace, name } : { name })));
    return item;
  }
}

/** The reconciler, and all that run alongside it. */
export function withCompanions(reconciler: Reconciler): Reconciler[] {
  const all = new Set([reconciler]);
  for (const member of all) for (const companion of member.alongside ?? []) all.add(companion);
  return [...all];
}
