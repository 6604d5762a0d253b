import { Cluster, type ClusterEnvironment } from '#cluster';
import { ApiError } from '#kube';

export const NOW = '2025-01-01T00:00:00Z';

export const newCluster = (env: Partial<ClusterEnvironment> = {}): Cluster =>
  new Cluster({ nowMs: () => Date.parse(NOW), seed: 1, ...env });

/** The changes from now on, each as `created Service/shop/web`. */
export function changesOf(cluster: Cluster): string[] {
  const changes: string[] = [];
  cluster.onChange = ({ id, before, after, collected }) =>
    changes.push(`${!before ? 'created' : after ? 'updated' : collected ? 'collected' : 'deleted'} ${id}`);
  return changes;
}

export function refusalOf(request: () => unknown): ApiError {
  try {
    request();
  } catch (error) {
    if (error instanceof ApiError) return error;
    throw error;
  }
  throw new Error('The request was accepted.');
}
