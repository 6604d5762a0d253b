import { Cluster, type DeleteOptions, type Draft, type WriteOptions } from '#cluster';
import type { HistoryEvent } from '#events';
import { ApiError, formatRef, groupKind, type KubeObject, type ObjectKey, type ObjectType } from '#kube';
import type { RealCluster } from '#real-cluster';
import { isBlocked, landEvent } from '#replay';
import { inCreationOrder } from './creation-order.js';
import { RealServerError } from './real-api.js';
import { CRD } from './real-kinds.js';
import { RealStore } from './real-store.js';

const MOST_ATTEMPTS = 20;
const ENVIRONMENT = { nowMs: Date.now, seed: 0 };

type Write = { put: KubeObject; manager?: string } | { delete: DeleteOptions } | { remove: true };

/** Notes the writes that landing an event takes. */
class Rehearsal extends Cluster {
  readonly writes: Write[] = [];

  override put(object: Draft, options: WriteOptions = {}): KubeObject {
    this.writes.push({ put: object as KubeObject, manager: options.manager });
    return super.put(object, options);
  }

  override delete(type: ObjectType, key: ObjectKey, options: DeleteOptions = {}): KubeObject {
    const last = super.delete(type, key, options);
    this.writes.push({ delete: options });
    return last;
  }

  override remove(type: ObjectType, key: ObjectKey): void {
    this.writes.push({ remove: true });
    super.remove(type, key);
  }
}

/** Lands recorded events on a real server, by the rules of a trial, while a program writes to it too. */
export class RealLander {
  readonly store: RealStore;
  /** Holds only CRDs, whose list keys say how a change is merged. */
  private readonly schemas = new Cluster(ENVIRONMENT);

  constructor(real: Pick<RealCluster, 'request'>) {
    this.store = new RealStore(real);
  }

  async install(objects: readonly KubeObject[]): Promise<void> {
    for (const object of inCreationOrder(objects)) await this.retrying(object, () => this.put(object));
  }

  async isBlocked(event: HistoryEvent): Promise<boolean> {
    return isBlocked(await this.rehearsalFor(event), event);
  }

  /** Returns the reason if the event has nothing to change. */
  land(event: HistoryEvent): Promise<string | undefined> {
    const { ref } = event;
    return this.retrying({ ...ref, metadata: ref }, async () => {
      const rehearsal = await this.rehearsalFor(event);
      let basis = rehearsal.get(ref, ref);
      const reason = landEvent(rehearsal, event);
      for (const write of rehearsal.writes) {
        if ('put' in write) await this.put(write.put, write.manager, basis);
        else if ('remove' in write) await this.store.remove(ref, ref);
        else if (await this.store.get(ref, ref)) await this.store.delete(ref, write.delete);
        basis = undefined;
      }
      return reason;
    });
  }

  private async put(object: KubeObject, manager?: string, basis?: KubeObject): Promise<void> {
    await this.store.put(object, manager, basis);
    if (groupKind(object) === groupKind(CRD)) this.schemas.put(object);
  }

  private async rehearsalFor({ ref }: HistoryEvent): Promise<Rehearsal> {
    const rehearsal = new Rehearsal(ENVIRONMENT, this.schemas);
    rehearsal.restore(ref, ref, await this.store.get(ref, ref));
    return rehearsal;
  }

  private async retrying<T>({ apiVersion, kind, metadata }: KubeObject, attempt: () => Promise<T>): Promise<T> {
    for (let attempts = 1; ; attempts++) {
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        if (attempts < MOST_ATTEMPTS && (error.reason === 'Conflict' || error.code === 404)) continue;
        throw new RealServerError(
          `a recorded write to ${formatRef({ apiVersion, kind, ...metadata })} fails: ${error.message}`,
        );
      }
    }
  }
}
