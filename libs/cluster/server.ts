import { badRequest, type KubeObject, type ObjectKey, type ObjectType } from '#kube';
import { formatTime } from './decode/scalars.js';
import { modelOf, type KindModel } from './kind-model.js';
import { Random } from './random.js';
import { Store } from './store/store.js';
import type { Change, ClusterEnvironment } from './types.js';

let lastSecond = NaN;
let lastTimestamp = '';

/** The state behind a Cluster, shared by the functions that carry out its requests. */
export class Server {
  onChange?: (change: Change) => void;
  /** The ids that garbage collection has yet to look at. Empty between requests. */
  readonly suspects = new Set<string>();
  isCollecting = false;

  constructor(
    readonly env: ClusterEnvironment,
    readonly store = new Store(),
    readonly random = new Random(env.seed),
    public resourceVersion = 0,
  ) {}

  fork(env: ClusterEnvironment): Server {
    return new Server(env, this.store.fork(), new Random(env.seed, this.random.draws), this.resourceVersion);
  }

  timestamp(): string {
    const second = Math.floor(this.env.nowMs() / 1000);
    if (second !== lastSecond) [lastTimestamp, lastSecond] = [formatTime(second * 1000), second];
    return lastTimestamp;
  }

  model(type: ObjectType): KindModel {
    if (typeof type?.apiVersion !== 'string' || typeof type.kind !== 'string' || !type.apiVersion || !type.kind) {
      throw badRequest('the object or type needs an apiVersion and a kind, both strings');
    }
    return modelOf(this.store, type);
  }

  /** As in controller-runtime, the namespace in the key of a cluster-scoped object is ignored. */
  find(model: KindModel, key: ObjectKey): KubeObject | undefined {
    if (typeof key?.name !== 'string') throw badRequest(`the key of a ${model.info.kind} needs a name, as a string`);
    return this.store.get(model.name, model.info.namespaced || !key.namespace ? key : { name: key.name });
  }
}
