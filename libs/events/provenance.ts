import { InputError } from '#limits';
import { printable } from './printable.js';

export type Platform = 'EKS' | 'GKE' | 'AKS' | 'OpenShift';

/** A cluster as an export names it. */
export interface SourceCluster {
  platform: Platform;
  /** As much as the export gives, ending in the name: `project/location/name`. Empty if it gives no name. */
  path: string;
}

const MAX_CLUSTERS = 50;

/** Whether the path is this name, or ends in it. */
export function isNamed(path: string, name: string): boolean {
  return `/${path}`.toLowerCase().endsWith(`/${name.toLowerCase()}`);
}

/** Adds to a list of distinct clusters. One export may name the account of a cluster where another does not. */
export function addCluster(clusters: SourceCluster[], cluster: SourceCluster): void {
  const { platform, path } = cluster;
  const same = clusters.find(
    (known) =>
      known.platform === platform && (!known.path || !path || isNamed(known.path, path) || isNamed(path, known.path)),
  );
  if (!same && clusters.length < MAX_CLUSTERS) clusters.push({ ...cluster });
  else if (same && path.length > same.path.length) same.path = path;
}

/** By name alone where that tells them apart. */
export function namesOf(clusters: SourceCluster[]): string {
  const names = clusters.map(({ path }) => path.split('/').at(-1)!);
  const areDistinct = new Set(names).size === names.length;
  return printable((areDistinct ? names : clusters.map(({ path }) => path)).sort().join(', '));
}

/** Two clusters' objects share names, so merging them would invent changes and deletions. */
export function requireOneCluster(clusters: SourceCluster[] = []): void {
  const named = clusters.filter(({ path }) => path);
  if (named.length < 2) return;
  throw new InputError(
    `The records come from ${named.length} clusters, which cannot be one history: ${namesOf(named)}. ` +
      'Choose one with --source-cluster NAME, or over REST with sourceCluster=NAME.',
  );
}
