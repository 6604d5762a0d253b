import { parseJson } from '../syntax/syntax.js';
import { readAuditEvent } from './audit.js';
import { listOf, mapOf, textOf, type Format } from './format.js';

/** A row of Azure's AKSAudit or AKSAuditAdmin table: an audit event with its fields capitalised. */
export const readAksRow: Format = (row, sink) => {
  if (typeof row.Verb !== 'string' || row.AuditId === undefined) return false;
  const nested = (value: unknown): unknown => (typeof value === 'string' ? parseJson(value) : value) ?? undefined;
  const event = {
    verb: row.Verb,
    auditID: row.AuditId,
    stage: row.Stage,
    requestURI: row.RequestUri,
    userAgent: row.UserAgent,
    stageTimestamp: row.StageReceivedTime ?? row.RequestReceivedTime ?? row.TimeGenerated,
    user: nested(row.User),
    objectRef: nested(row.ObjectRef),
    responseStatus: nested(row.ResponseStatus),
    requestObject: nested(row.RequestObject),
    responseObject: nested(row.ResponseObject),
  };
  return readAuditEvent(event, sink);
};

/** A table in the answer to a Log Analytics query. */
export const readQueryTable: Format = ({ columns, rows }, sink) => {
  if (!Array.isArray(columns) || !Array.isArray(rows)) return false;
  const names = columns.map((column, index) => textOf(mapOf(column).name) ?? index);
  for (const row of rows) sink.item(Object.fromEntries(names.map((name, index) => [name, listOf(row)[index]])));
  return true;
};
