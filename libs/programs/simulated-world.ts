import { Cluster, type ClusterEnvironment } from '#cluster';
import type { HistoryEvent } from '#events';
import { ApiError, formatRef, groupKind, refOf, type KubeObject } from '#kube';
import { serveCluster } from '#kube-http';
import { InputError } from '#limits';
import { Identities, isBlocked, landEvent } from '#replay';
import type { RunContext } from './context.js';
import type { World } from './world.js';

const LEASE = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease' };
const SKIPPED_VERSIONS = 16;
const NAMESPACE = { apiVersion: 'v1', kind: 'Namespace' };

/** The clock is the real one, since that is what the program compares timestamps with. */
function environmentOf({ seed, identities }: RunContext): ClusterEnvironment {
  return { nowMs: Date.now, seed, identify: new Identities(identities).identify };
}

/** A real cluster's resource versions may start anywhere. */
function skipVersions(cluster: Cluster, count: number): void {
  const filler = { ...NAMESPACE, metadata: { name: 'filler' } };
  for (let skipped = 0; skipped < count; skipped++) {
    cluster.put(filler);
    cluster.remove(filler, filler.metadata);
  }
}

function install(cluster: Cluster, object: KubeObject, context: RunContext): void {
  const namespace =
    object.metadata.namespace ?? (cluster.kindOf(object)?.namespaced ? context.program.namespace : undefined);
  const metadata = { ...object.metadata, namespace, resourceVersion: undefined };
  try {
    cluster.create({ ...object, metadata }, { manager: 'kubectl' });
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    throw new InputError(`${formatRef(refOf(object))} in \`manifests\` is refused: ${error.message}.`);
  }
}

/** The cluster before the program starts: its manifests, what the log starts with, and the namespaces that both assume. */
export function startingState(context: RunContext, initial: HistoryEvent[], steps: HistoryEvent[]): Cluster {
  const cluster = new Cluster(environmentOf(context));
  skipVersions(cluster, context.seed % SKIPPED_VERSIONS);
  for (const object of context.program.installed) install(cluster, object, context);
  for (const event of initial) landEvent(cluster, event);
  const made = new Set(
    steps.filter(({ ref, action }) => groupKind(ref) === 'Namespace' && action === 'create').map(({ ref }) => ref.name),
  );
  const used = [...cluster.all().map(refOf), ...steps.map(({ ref }) => ref)].map(({ namespace }) => namespace);
  for (const name of new Set(['default', 'kube-system', context.program.namespace, ...used]))
    if (name && !made.has(name) && !cluster.get(NAMESPACE, { name })) cluster.put({ ...NAMESPACE, metadata: { name } });
  return cluster;
}

/** Serves a fork of `state`, without the Leases that an earlier process held. */
export async function simulatedWorld(context: RunContext, state: Cluster): Promise<World> {
  const cluster = state.fork(environmentOf(context));
  for (const lease of cluster.list(LEASE)) cluster.remove(lease, lease.metadata);
  const server = await serveCluster(cluster, { credentials: context.credentials });
  let changedKinds = new Set<string>();
  return {
    port: server.port,
    credentials: context.credentials,
    setHooks: (hooks) => void (server.hooks = { ...hooks, onChange: ({ kind }) => changedKinds.add(kind) }),
    activity: () => server.activity(),
    snapshot: async () => cluster.fork(),
    isBlocked: async (event) => isBlocked(cluster, event),
    land: async (event) => {
      changedKinds = new Set();
      return { skipped: landEvent(cluster, event), changedKinds: [...changedKinds] };
    },
    remove: async (ref) => cluster.remove(ref, ref),
    close: () => server.close(),
  };
}
