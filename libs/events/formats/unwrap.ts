import { isMap } from '#kube';
import { parseJson, WRAPPER_KEYS } from '../syntax/syntax.js';
import { readAuditEvent } from './audit.js';
import { decodedJson } from './base64.js';
import type { Format, RecordSink } from './format.js';
import { readGkeEntry } from './gke.js';
import { readQueryTable } from './log-analytics.js';
import { readList, readObject } from './objects.js';
import { readOtlpBody } from './otlp.js';
import { readRenamedAuditEvent } from './renamed-audit.js';
import { readSimKubeStep } from './simkube.js';
import { readWatchEvent } from './watch.js';

/** Unmistakable wherever they are. */
const EVENT_FORMATS: Format[] = [
  readAuditEvent,
  readGkeEntry,
  readWatchEvent,
  readRenamedAuditEvent,
  readOtlpBody,
  readQueryTable,
  readSimKubeStep,
];
/** Taken only as whole records, since any program's log may quote an object that was never stored. */
const RECORD_FORMATS: Format[] = [...EVENT_FORMATS, readList, readObject];

const MAX_WRAPPERS = 12;
const QUOTES_AN_EVENT = /auditID|protoPayload|"verb"|"object"/;

/**
 * Reads a record of any format, inside any wrapper. Clouds and shippers all keep the event whole, as a field or as
 * JSON in a string, so it is searched for rather than reached by a path for each of them.
 */
export function readRecord(value: unknown, sink: RecordSink): boolean {
  if (isMap(value) && RECORD_FORMATS.some((format) => format(value, sink))) return true;
  if (!Array.isArray(value) || !value.every((item) => typeof item === 'object')) return searchInside(value, sink, 0);
  if (value.some(isNameValuePair)) return searchInside(value, sink, 0);
  for (const item of value) sink.item(item);
  return true;
}

/** CloudWatch Logs Insights gives a row as an array of these. */
function isNameValuePair(value: unknown): boolean {
  return isMap(value) && 'field' in value && 'value' in value;
}

function search(value: unknown, sink: RecordSink, depth: number, isWrapper: boolean): boolean {
  sink.enter(value);
  if (isMap(value) && EVENT_FORMATS.some((format) => format(value, sink))) return true;
  if (isMap(value) && value.kind === 'EventList' && readList(value, sink)) return true;
  return depth < MAX_WRAPPERS && searchInside(value, sink, depth + 1, isWrapper);
}

/** Each item of a wrapper's own list counts as a record. Other arrays, such as a record's attributes, are only searched. */
function searchInside(value: unknown, sink: RecordSink, depth: number, isWrapper = depth === 0): boolean {
  if (typeof value === 'string') return searchText(value, sink, depth);
  if (typeof value !== 'object' || value === null) return false;
  let found = false;
  for (const [key, field] of Object.entries(value)) {
    const leadsToRecords = isWrapper && WRAPPER_KEYS.has(key);
    if (leadsToRecords && Array.isArray(field) && field.length > 0) {
      for (const item of field) sink.item(item);
      found = true;
    } else if (search(decoded(key, field), sink, depth, leadsToRecords)) found = true;
  }
  return found;
}

function decoded(key: string, field: unknown): unknown {
  return (typeof field === 'string' && /^data$/i.test(key) && decodedJson(field)) || field;
}

function searchText(text: string, sink: RecordSink, depth: number): boolean {
  const start = text.indexOf('{');
  if (start < 0 || !QUOTES_AN_EVENT.test(text)) return false;
  const value = parseJson(text.slice(start));
  if (value !== undefined) return search(value, sink, depth, true);
  if (!text.includes('"auditID"')) return false;
  sink.damaged('the audit event inside it is cut short or is not valid JSON');
  return true;
}
