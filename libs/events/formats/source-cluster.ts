import { isMap, type JsonMap } from '#kube';
import type { SourceCluster } from '../provenance.js';
import { listOf, mapOf, textOf, unquoted } from './format.js';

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
