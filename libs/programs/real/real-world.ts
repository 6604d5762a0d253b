import type { Cluster } from '#cluster';
import { RealLander } from '#confirm';
import { groupKind, objectId } from '#kube';
import type { ApiCall, Fault, ServerHooks } from '#kube-http';
import type { RealCluster } from '#real-cluster';
import type { RunContext } from '../context.js';
import { CRD } from '../manifests.js';
import { isChatter, isWrite } from '../traffic.js';
import type { World } from '../world.js';
import { ObservingProxy } from './proxy.js';

/** Nothing here could answer them. */
const CALLS_OUT = /^((Validating|Mutating)WebhookConfiguration|APIService)$/;
/** Questions that are posted like objects, and never stored. */
const REVIEWS = /^(authentication|authorization)\.k8s\.io\//;

/** Fills a real server with `start`, and serves it to the program. */
export async function realWorld(context: RunContext, real: RealCluster, start: Cluster): Promise<World> {
  const lander = new RealLander(real);
  const objects = start.all().filter(({ kind }) => !CALLS_OUT.test(kind));
  await lander.install(
    objects.map((object) =>
      groupKind(object) === CRD ? { ...object, spec: { ...object.spec, conversion: undefined } } : object,
    ),
  );
  const kinds = start.kinds().filter(({ apiVersion }) => !REVIEWS.test(apiVersion));
  // The server's own token, so that it passes the review that secure metrics ask for.
  const credentials = { ...context.credentials, token: real.token };
  const proxy = new ObservingProxy(real, credentials, kinds);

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

  // The simulation takes every namespace to exist, such as the one that the program keeps its children in.
  const namespaces = new Map<string, Promise<void>>();
  async function intercept(call: ApiCall, hooks: ServerHooks): Promise<Fault | undefined> {
    const { namespace } = call;
    if (namespace && isWrite(call)) {
      // A name that the server refuses is the program's to hear about, in the answer to its own call.
      if (!namespaces.has(namespace))
        namespaces.set(
          namespace,
          lander.store.implyNamespace(namespace).catch(() => {}),
        );
      await namespaces.get(namespace);
    }
    return hooks.intercept?.(call);
  }

  return {
    port: await proxy.listen(),
    credentials,
    setHooks: (hooks) => void (proxy.hooks = { ...hooks, intercept: (call) => intercept(call, hooks) }),
    activity: () => proxy.activity(),
    snapshot,
    isBlocked: (event) => lander.isBlocked(event),
    land: async (event) => ({ skipped: await lander.land(event), changedKinds: [groupKind(event.ref)] }),
    remove: (ref) => lander.store.remove(ref, ref),
    close: async () => proxy.close(),
  };
}
