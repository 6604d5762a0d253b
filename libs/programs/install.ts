import type { Cluster } from '#cluster';
import { ApiError, formatRef, groupKind, refOf, type KubeObject } from '#kube';
import { InputError } from '#limits';
import type { Schedule } from '#trial';
import { CRD } from './manifests.js';
import type { Program } from './program.js';

const NAMESPACE = { apiVersion: 'v1', kind: 'Namespace' };

/** Creates the program's manifests, and the namespaces that they and the log take for granted. */
export function install(
  { installed, namespace }: Pick<Program, 'installed' | 'namespace'>,
  cluster: Cluster,
  schedule: Schedule,
): void {
  for (const object of installed) create(cluster, object, namespace);
  const events = [...schedule.initial, ...schedule.steps.map(({ event }) => event)];
  const logged = events.filter(
    ({ ref, action }) => groupKind(ref) === 'Namespace' && (action === 'create' || action === 'exists'),
  );
  const used = [...cluster.all().map(refOf), ...events.map(({ ref }) => ref)].map((ref) => ref.namespace);
  const wanted = new Set(['default', 'kube-system', namespace, ...used]);
  for (const { ref } of logged) wanted.delete(ref.name);
  for (const name of wanted)
    if (name && !cluster.get(NAMESPACE, { name })) cluster.put({ ...NAMESPACE, metadata: { name } });
}

function create(cluster: Cluster, object: KubeObject, ownNamespace: string): void {
  const namespace = object.metadata.namespace ?? (cluster.kindOf(object)?.namespaced ? ownNamespace : undefined);
  const metadata = { ...object.metadata, namespace, resourceVersion: undefined };
  try {
    if (!cluster.get(object, metadata)) cluster.create({ ...object, metadata }, { manager: 'kubectl' });
    else if (groupKind(object) === CRD) cluster.put({ ...object, metadata });
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    throw new InputError(`${formatRef(refOf(object))} in \`manifests\` is refused: ${error.message}.`);
  }
}
