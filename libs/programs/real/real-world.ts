import type { Cluster } from '#cluster';
import { RealLander } from '#confirm';
import { groupKind, objectId } from '#kube';
import type { RealCluster } from '#real-cluster';
import type { RunContext } from '../context.js';
import { CRD } from '../manifests.js';
import { isChatter } from '../traffic.js';
import type { World } from '../world.js';
import { ObservingProxy } from './proxy.js';

/** Nothing here could answer them. */
const CALLS_OUT = /^((Validating|Mutating)WebhookConfiguration|APIService)$/;

/** Fills a real server with `start`, and serves it to the program. */
export async function realWorld(context: RunContext, real: RealCluster, start: Cluster): Promise<World> {
  const lander = new RealLander(real);
  const objects = start.all().filter(({ kind }) => !CALLS_OUT.test(kind));
  await lander.install(
    objects.map((object) =>
      groupKind(object) === CRD ? { ...object, spec: { ...object.spec, conversion: undefined } } : object,
    ),
  );
  const kinds = start.kinds();
  const proxy = new ObservingProxy(real, context.credentials, kinds);

  async function snapshot(): Promise<Cluster> {
    const state = start.fork();
    for (const kind of context.kindsAskedFor) {
      const type = kinds.find((info) => groupKind(info) === kind);
      if (!type || isChatter(kind)) continue;
      const present = new Map((await lander.store.list(type)).map((object) => [objectId(object), object]));
      for (const object of state.list(type))
        if (!present.has(objectId(object))) state.restore(type, object.metadata, undefined);
      for (const object of present.values()) state.restore(type, object.metadata, object);
    }
    return state;
  }

  return {
    port: await proxy.listen(),
    credentials: context.credentials,
    setHooks: (hooks) => void (proxy.hooks = hooks),
    activity: () => proxy.activity(),
    snapshot,
    isBlocked: (event) => lander.isBlocked(event),
    land: async (event) => ({ skipped: await lander.land(event), changedKinds: [groupKind(event.ref)] }),
    remove: (ref) => lander.store.remove(ref, ref),
    close: async () => proxy.close(),
  };
}
