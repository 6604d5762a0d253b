import { groupOf, isMap, type JsonMap } from '#kube';
import { canonicalTime } from '../time.js';
import { readApiCall } from './api-call.js';
import { mapOf, textOf, unquoted, type Format } from './format.js';
import { groupNamed, targetOfUri, type Target } from './request-path.js';
import { NUMBERS_AS_TEXT, restoreTypes } from './retype.js';

const TIME_FIELDS = ['stageTimestamp', 'requestReceivedTimestamp', 'timestamp', '@timestamp', 'time'];
const READS = new Set(['get', 'list', 'watch']);
const STAGES = new Set<unknown>(['RequestReceived', 'ResponseStarted', 'Panic']);

/** An `audit.k8s.io` Event, known by its fields, since lists, shippers and people leave out its `kind`. */
export const readAuditEvent: Format = (event, sink) => {
  const { verb, stage } = event;
  if (typeof verb !== 'string') {
    if (event.auditID === undefined || (stage ?? event.objectRef) === undefined || mapOf(event.http).method)
      return false;
    sink.damaged('the audit event has no verb');
    return true;
  }
  if (!(event.objectRef ?? event.requestURI ?? event.auditID ?? event.responseObject ?? event.requestObject))
    return false;
  if (!isMap(event.objectRef) && (event.objectRef || 'objectRef.name' in event || 'user.username' in event))
    return false;
  const time = timeOf(event);
  sink.recognise('audit', time);
  if (time === undefined && /\d/.test(textOf(event.stageTimestamp) ?? '')) {
    sink.warn('its stageTimestamp is not an RFC 3339 time, so it keeps its place in the file');
  }
  if (STAGES.has(stage)) sink.skip('other-stage');
  else if (stage && stage !== 'ResponseComplete') sink.damaged('the audit event has an unknown stage');
  else {
    const uri = textOf(event.requestURI) ?? '';
    const call = {
      verb: verb.toLowerCase(),
      target: targetOf(event, uri),
      uri,
      time,
      id: textOf(event.auditID),
      user: textOf(mapOf(event.impersonatedUser).username ?? mapOf(event.user).username ?? event.user),
      userAgent: textOf(event.userAgent),
      status: mapOf(event.responseStatus),
      request: unquoted(event.requestObject),
      response: unquoted(event.responseObject),
    };
    // The server writes its code as a number, so text there shows an export that turned every value into text.
    if (typeof call.status.code === 'string' && !READS.has(call.verb) && !restoreTypes(call.response ?? call.request))
      sink.warn(NUMBERS_AS_TEXT);
    readApiCall(call, sink);
  }
  return true;
};

function timeOf(event: JsonMap): string | undefined {
  for (const field of TIME_FIELDS) {
    const time = canonicalTime(event[field]);
    if (time) return time;
  }
  return undefined;
}

function targetOf(event: JsonMap, uri: string): Target | undefined {
  const ref = mapOf(event.objectRef);
  const plural = textOf(ref.resource);
  if (!plural && uri) return targetOfUri(uri);
  const body = mapOf(event.responseObject ?? event.requestObject);
  if (!plural && !isMap(body.metadata)) return undefined;
  // Early versions of the audit API put the group in `apiVersion`.
  const stated = textOf(ref.apiVersion);
  const fromUri = stated ? undefined : targetOfUri(uri);
  const apiVersion = stated ?? (body.kind === 'Status' ? undefined : textOf(body.apiVersion)) ?? 'v1';
  return {
    group: groupNamed(textOf(ref.apiGroup) ?? fromUri?.group ?? groupOf(apiVersion)),
    version: fromUri?.version ?? apiVersion.slice(apiVersion.indexOf('/') + 1),
    plural: plural ?? '',
    namespace: textOf(ref.namespace),
    name: textOf(ref.name) ?? fromUri?.name,
    subresource: textOf(ref.subresource) ?? fromUri?.subresource,
  };
}
