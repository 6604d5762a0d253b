import type { JsonMap } from '#kube';
import { readAuditEvent } from './audit.js';
import { mapOf, unquoted, type Format } from './format.js';

type Fields = Map<string, unknown>;

function fieldsOf(value: unknown): Fields {
  const entries = Object.entries(mapOf(unquoted(value)));
  return new Map(entries.map(([key, field]) => [key.toLowerCase().replace(/ \[utc\]$/, ''), field]));
}

/** Some fields of a part of the event, which may be an object, JSON in a string, or dotted keys. */
function partOf(fields: Fields, part: string, names: string[]): JsonMap {
  const own = fieldsOf(fields.get(part));
  const valueOf = (name: string): unknown => own.get(name) ?? fields.get(`${part}.${name}`);
  return Object.fromEntries(names.map((name) => [name, valueOf(name.toLowerCase())]));
}

/**
 * An audit event as a log store spells it: capitalised in Azure's AKSAudit table, in lower case in Athena, with dotted
 * keys in Splunk, or with verb, path, code and user moved to Datadog's standard attributes.
 */
export const readRenamedAuditEvent: Format = (row, sink) => {
  const http = mapOf(row.http);
  const verb = row.Verb ?? row.verb ?? http.method;
  // Splunk keeps the whole event beside the fields that it extracted.
  if (typeof verb !== 'string' || typeof row._raw === 'string') return false;
  const fields = fieldsOf(row);
  const first = (...names: string[]): unknown => names.map((name) => fields.get(name)).find(Boolean);
  if (!first('auditid')) return false;
  const { path, queryString } = mapOf(http.url_details);
  const status = partOf(fields, 'responsestatus', ['code', 'status', 'reason', 'message', 'details']);
  const event = {
    verb,
    auditID: first('auditid'),
    stage: first('stage'),
    requestURI: first('requesturi') ?? http.url ?? (mapOf(queryString).dryRun ? `${String(path)}?dryRun=All` : path),
    userAgent: first('useragent') ?? http.useragent,
    stageTimestamp: first('stagetimestamp', 'stagereceivedtime', 'requestreceivedtime', 'timegenerated'),
    requestReceivedTimestamp: first('requestreceivedtimestamp', 'timestamp', '@timestamp'),
    user: partOf(fields, 'user', ['username']).username ?? mapOf(row.usr).id ?? mapOf(row.usr).name,
    impersonatedUser: partOf(fields, 'impersonateduser', ['username']),
    objectRef: partOf(fields, 'objectref', ['apiGroup', 'apiVersion', 'resource', 'subresource', 'namespace', 'name']),
    responseStatus: { ...status, code: status.code ?? http.status_code },
    requestObject: first('requestobject'),
    responseObject: first('responseobject'),
  };
  return readAuditEvent(event, sink);
};
