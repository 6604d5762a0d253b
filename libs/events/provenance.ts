import { isMap, type JsonMap } from '#kube';
import { InputError } from '#limits';
import { listOf, mapOf, textOf, unquoted } from './formats/format.js';
import { printable } from './printable.js';

export type Platform = 'EKS' | 'GKE' | 'AKS' | 'OpenShift';

/** A cluster as an export names it. */
export interface SourceCluster {
  platform: Platform;
  /** As much as the export gives, ending in the name: `project/location/name`. Empty if it gives no name. */
  path: string;
}

const MAX_CLUSTERS = 50;
const EKS_LOG_GROUP = /^(?:(\d+):)?\/aws\/eks\/([^/]+)\/cluster$/;
const AKS_RESOURCE = /^\/subscriptions\/([^/]+)\/resourcegroups\/([^/]+)\/providers\/[^/]+\/managedclusters\/([^/]+)$/;

const pathOf = (...parts: unknown[]): string => parts.flatMap((part) => textOf(part) ?? []).join('/');

/** The cluster that a record, or a wrapper around records, says that it comes from. */
export function sourceClusterOf(value: unknown): SourceCluster | undefined {
  const fields = Array.isArray(value) ? fieldsOfRow(value) : value;
  if (!isMap(fields)) return undefined;
  return gkeCluster(fields) ?? aksCluster(fields) ?? eksCluster(fields) ?? openShiftCluster(fields);
}

/** CloudWatch Logs Insights gives a row as an array of `{ field, value }`. */
function fieldsOfRow(row: unknown[]): JsonMap | undefined {
  if (mapOf(row[0]).field === undefined) return undefined;
  return Object.fromEntries(row.map(mapOf).map(({ field, value }) => [textOf(field) ?? '', value]));
}

function gkeCluster({ resource, protoPayload }: JsonMap): SourceCluster | undefined {
  const labels = mapOf(unquoted(mapOf(resource).labels));
  if (!labels.cluster_name) return protoPayload ? { platform: 'GKE', path: '' } : undefined;
  return { platform: 'GKE', path: pathOf(labels.project_id, labels.location, labels.cluster_name) };
}

function aksCluster(fields: JsonMap): SourceCluster | undefined {
  const id = textOf(fields.resourceId ?? fields._ResourceId ?? fields.ResourceId);
  const match = id && AKS_RESOURCE.exec(id.toLowerCase());
  if (match) return { platform: 'AKS', path: pathOf(...match.slice(1)) };
  const isAks = fields.AuditId !== undefined || textOf(fields.category ?? fields.Category)?.startsWith('kube-audit');
  return isAks ? { platform: 'AKS', path: '' } : undefined;
}

function eksCluster(fields: JsonMap): SourceCluster | undefined {
  const group = textOf(fields.logGroup ?? fields.logGroupName ?? fields['@log'] ?? fields.loggroup ?? fields.log_group);
  const match = group && EKS_LOG_GROUP.exec(group);
  if (match) return { platform: 'EKS', path: pathOf(match[1] ?? fields.owner, match[2]) };
  const stream = textOf(fields.logStream ?? fields.logStreamName ?? fields['@logStream']);
  return stream?.startsWith('kube-apiserver-audit') ? { platform: 'EKS', path: '' } : undefined;
}

function openShiftCluster({ openshift, resource }: JsonMap): SourceCluster | undefined {
  const attribute = listOf(mapOf(resource).attributes).find((item) => mapOf(item).key === 'openshift.cluster.uid');
  const id = textOf(mapOf(openshift).cluster_id ?? mapOf(mapOf(attribute).value).stringValue);
  return id ? { platform: 'OpenShift', path: id } : undefined;
}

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
