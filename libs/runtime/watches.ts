import { clone, formatKey, formatRef, refOf, type KubeObject, type ObjectKey } from '#kube';
import type { Source, Watch, WatchEvent } from '#sdk';
import { callAtOnce, failureOf, objectOf, type Handling, type QueueKey, type Write } from '#trial';
import { Caller, type Host } from './caller.js';
import { createContext } from './context.js';
import type { Wiring } from './wiring.js';

/** A watch event. Those of a start are no writes. */
export type Notice = Pick<Write, 'kind' | 'before' | 'after'> & Partial<Pick<Write, 'handlings'>>;

interface WatchHost extends Host {
  memoryOf(wiring: Wiring): Map<unknown, unknown>;
  wake(key: QueueKey): void;
}

/** Takes events through filters and map functions to the work queue. */
export class Watches {
  constructor(
    private readonly host: WatchHost,
    private readonly wirings: readonly Wiring[],
  ) {}

  async handle(notices: Notice[]): Promise<void> {
    const { starts, cluster } = this.host.world;
    for (const notice of notices) {
      for (const wiring of this.wirings) {
        for (const { role, source } of wiring.subscriptions.get(notice.kind) ?? []) {
          const filtered = source.filter !== undefined && !this.passes(source, notice);
          const handling: Handling = {
            controller: wiring.controller,
            isPrimary: role === 'for',
            filtered,
            maps: [],
            queued: [],
          };
          notice.handlings ??= [];
          notice.handlings.push(handling);
          for (const object of filtered ? [] : [notice.before, notice.after]) {
            if (!object) continue;
            if (role === 'watches') await this.map(wiring, source, object, handling);
            else this.enqueue(handling, role === 'for' ? object.metadata : wiring.ownerKey(cluster, object));
            if (starts !== this.host.world.starts) return;
          }
        }
      }
    }
  }

  private passes(source: Source, { before, after }: Notice): boolean {
    const object = objectOf({ before, after });
    const event: WatchEvent =
      before && after
        ? { type: 'update', object: clone(after), old: clone(before) }
        : { type: after ? 'create' : 'delete', object: clone(object) };
    const invocation = this.host.world.begin(undefined, object);
    const { monitor } = this.host.world.setup.session;
    const passes = callAtOnce(invocation, monitor, () => source.filter?.(event));
    this.host.world.handled(invocation);
    return Boolean(passes);
  }

  private async map(wiring: Wiring, watch: Watch, object: KubeObject, handling: Handling): Promise<void> {
    const { world } = this.host;
    const invocation = world.begin(undefined, object);
    const caller = new Caller(this.host, invocation, wiring.fieldManager, world.seen.writes.length);
    const context = createContext(caller, this.host.memoryOf(wiring));
    const running = caller.run(() => watch.map(clone(object), context));
    if (running) await running;
    if (caller.state === 'killed') return;
    const keys = caller.value ?? [];
    if (isKeyList(keys)) for (const key of keys) this.enqueue(handling, key);
    else
      invocation.failure = failureOf(
        new TypeError('map must return an array of keys: [{ namespace, name }]'),
        invocation,
      );
    handling.maps.push(invocation);
    world.handled(invocation);
    if (!world.trace) return;
    const queued = isKeyList(keys) && keys.map(formatKey).join(', ');
    const outcome = invocation.failure ? `throws: ${invocation.failure.message}` : `queues ${queued || 'nothing'}`;
    world.trace.push(`map ${formatRef(refOf(object))} ${outcome}`);
  }

  private enqueue(handling: Handling, objectKey: ObjectKey | undefined): void {
    if (!objectKey) return;
    const key = handling.controller.key(objectKey);
    handling.queued.push(key);
    this.host.wake(key);
  }
}

function isKeyList(value: unknown): value is ObjectKey[] {
  return Array.isArray(value) && value.every((key) => typeof (key as ObjectKey | undefined)?.name === 'string');
}
