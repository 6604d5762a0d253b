import type { ObjectType } from '#kube';
import type { ControllerInfo, HandlerInfo } from './sightings.js';

interface Informer {
  readonly goType: string;
  /** Known from its first request. */
  readonly type?: ObjectType;
}

interface Controller {
  readonly name: string;
  readonly hasQueue: boolean;
  readonly dropsTimers?: boolean;
  readonly forGoType?: string;
  readonly typeRead?: ObjectType;
  readonly typeQueued?: ObjectType;
}

interface Handler {
  readonly informer: number;
  readonly controller?: string;
}

/** The informers, controllers and handlers that a process has set up. The first two are known by their contexts. */
export class Wiring {
  constructor(
    private readonly informers = new Map<number, Informer>(),
    private readonly controllers = new Map<number, Controller>(),
    private readonly handlers: Handler[] = [],
  ) {}

  copy(): Wiring {
    return new Wiring(new Map(this.informers), new Map(this.controllers), [...this.handlers]);
  }

  addInformer(goType: string): number {
    const context = this.nextContext();
    this.informers.set(context, { goType });
    return context;
  }

  isInformer(context: number): boolean {
    return this.informers.has(context);
  }

  /** Called for each List or watch that is made in a context. */
  noteListed(context: number, type: ObjectType): void {
    const informer = this.informers.get(context);
    if (informer && !informer.type) this.informers.set(context, { ...informer, type });
  }

  informerType(context: number): ObjectType | undefined {
    return this.informers.get(context)?.type;
  }

  addController(wanted: string): number {
    let name = wanted;
    for (let count = 2; this.contextOf(name) !== undefined; count++) name = `${wanted}#${count}`;
    const context = this.nextContext();
    this.controllers.set(context, { name, hasQueue: false });
    return context;
  }

  /** The first queue that is made in a controller's context is that controller's. Any other is a controller of its own. */
  addQueue(context: number, name: string, dropsTimers: boolean): number {
    const owner = this.controllers.get(context);
    if (!owner || owner.hasQueue) return this.addQueue(this.addController(name || 'queue'), name, dropsTimers);
    this.controllers.set(context, { ...owner, hasQueue: true, dropsTimers });
    return context;
  }

  /** Keeps the first evidence of each sort for what a controller's keys are of. */
  noteKeyType(context: number, evidence: Pick<Controller, 'forGoType' | 'typeRead' | 'typeQueued'>): void {
    const controller = this.controllers.get(context);
    if (controller) this.controllers.set(context, { ...evidence, ...controller });
  }

  controller(context: number): ControllerInfo & { hasQueue: boolean; dropsTimers: boolean } {
    const {
      name = 'controller',
      hasQueue = false,
      dropsTimers = false,
      forGoType,
      typeRead,
      typeQueued,
    } = this.controllers.get(context) ?? {};
    const declared = [...this.informers.values()].find(({ goType, type }) => type && goType === forGoType);
    return { name, hasQueue, dropsTimers, type: declared?.type ?? typeRead ?? typeQueued };
  }

  contextOf(controller: string): number | undefined {
    for (const [context, { name }] of this.controllers) if (name === controller) return context;
    return undefined;
  }

  allControllers(): ControllerInfo[] {
    return [...this.controllers.keys()].map((context) => {
      const { name, type } = this.controller(context);
      return { name, type };
    });
  }

  addHandler(informer: number, context: number): number {
    return this.handlers.push({ informer, controller: this.controllers.get(context)?.name }) - 1;
  }

  /** Nothing until its informer has asked the API server for a kind. */
  handler(handler: number): HandlerInfo | undefined {
    const found = this.handlers[handler];
    const type = found && this.informerType(found.informer);
    return type && { handler, type, controller: found.controller };
  }

  allHandlers(): HandlerInfo[] {
    return this.handlers.flatMap((_, handler) => this.handler(handler) ?? []);
  }

  private nextContext(): number {
    return -(this.informers.size + this.controllers.size + 1);
  }
}
