import { isMap, refId, type KubeObject, type ObjectRef } from '#kube';
import type { ApiCall } from '#kube-http';
import type { QueueKey, Reconcile, World } from '#trial';
import type { Operator } from './operator.js';

const CONTROLLER = 'background';
const MOST_OWNERS = 10;

/**
 * What the operator does outside any reconcile, such as on a ticker. What it writes for one owner before it is next
 * idle counts as a reconcile of that owner, which has read all that was read meanwhile, but for the other owners.
 */
export class Background {
  private current: Reconcile | undefined;
  private readonly writers = new Map<QueueKey, Reconcile>();

  constructor(
    private readonly operator: Operator,
    private readonly world: World,
  ) {}

  get reader(): Reconcile {
    this.current ??= this.world.begin(this.operator.key(CONTROLLER, undefined, { name: '' }));
    return this.current;
  }

  writerFor({ type, namespace, name, body }: ApiCall): Reconcile {
    const sent = isMap(body) && isMap(body['metadata']) ? (body as KubeObject).metadata : undefined;
    const ref = { ...type, namespace, name: name ?? sent?.name ?? sent?.generateName ?? '' };
    const owner = this.topmostOwner(ref, this.world.cluster.get(ref, ref)?.metadata ?? sent);
    const key = this.operator.key(CONTROLLER, owner, owner);
    const writer = this.writers.get(key) ?? this.world.begin(key);
    this.writers.set(key, writer);
    return writer;
  }

  /** Records the work so far. Nothing can wake such a key, so it counts as one that polls. */
  finish(): void {
    const { world } = this;
    const owners = new Set([...this.writers.keys()].map(({ ref }) => refId(ref)));
    for (const writer of this.writers.values()) {
      const own = refId(writer.key.ref);
      writer.reads.push(...this.reader.reads.filter(({ id }) => id === undefined || id === own || !owners.has(id)));
      writer.requeueAtMs = world.nowMs;
      world.reconciled(writer);
    }
    const isWork = ({ requests }: Reconcile): boolean => requests.some(({ atStartup }) => !atStartup);
    if (world.setup.recordsMoments && [...this.writers.values()].some(isWork))
      world.setup.session.notes.notChecked.set(
        'work outside reconciles',
        'It also writes outside any reconcile, as on a ticker. That work is judged by its results, and cannot be probed for a miss.',
      );
    this.writers.clear();
    this.current = undefined;
  }

  private topmostOwner(ref: ObjectRef, metadata: KubeObject['metadata'] | undefined, depth = 0): ObjectRef {
    const references = metadata?.ownerReferences ?? [];
    const reference = references.find(({ controller }) => controller) ?? references[0];
    if (!reference || depth === MOST_OWNERS) return ref;
    const { apiVersion, kind, name } = reference;
    const { cluster } = this.world;
    const owner = cluster.get(reference, { namespace: ref.namespace, name }) ?? cluster.get(reference, { name });
    const ownerRef = { apiVersion, kind, namespace: owner?.metadata.namespace, name };
    return owner && refId(ownerRef) !== refId(ref) ? this.topmostOwner(ownerRef, owner.metadata, depth + 1) : ref;
  }
}
