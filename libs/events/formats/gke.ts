import { isMap, type JsonMap } from '#kube';
import { canonicalTime } from '../time.js';
import { readApiCall } from './api-call.js';
import { mapOf, textOf, unquoted, type Format } from './format.js';
import { groupNamed, targetOfPath, type Target } from './request-path.js';

/** The HTTP status for each `google.rpc.Code`, by number. */
const HTTP_CODES = [200, 499, 500, 400, 504, 404, 409, 403, 429, 400, 409, 400, 501, 500, 503, 500, 401];

const CODE_NAMES = [
  ...['OK', 'CANCELLED', 'UNKNOWN', 'INVALID_ARGUMENT', 'DEADLINE_EXCEEDED', 'NOT_FOUND', 'ALREADY_EXISTS'],
  ...['PERMISSION_DENIED', 'RESOURCE_EXHAUSTED', 'FAILED_PRECONDITION', 'ABORTED', 'OUT_OF_RANGE', 'UNIMPLEMENTED'],
  ...['INTERNAL', 'UNAVAILABLE', 'DATA_LOSS', 'UNAUTHENTICATED'],
];

/** A Cloud Audit Logs entry from GKE, as the API, a BigQuery sink or Log Analytics spells it, or its payload alone. */
export const readGkeEntry: Format = (entry, sink) => {
  const payload = payloadOf(entry);
  if (!payload) return false;
  const method = textOf(payload.methodName);
  if (!method || (payload.serviceName ?? 'k8s.io') !== 'k8s.io') return false;
  const time = canonicalTime(entry.timestamp ?? entry.receiveTimestamp);
  const operation = mapOf(entry.operation);
  sink.recognise('audit', time);
  const response = withoutType(payload.response ?? payload.responseJson);
  if (operation.first && !operation.last && !response) sink.skip('other-stage');
  else if (Object.keys(mapOf(entry.labels)).some((label) => /\/dry-?run$/i.test(label))) sink.skip('dry-run');
  else {
    const resourceName = textOf(payload.resourceName) ?? '';
    const [subresource, verb = ''] = method.split('.').slice(-2);
    const status = mapOf(payload.status);
    const answered = mapOf(response).kind === 'Status' ? mapOf(response).code : undefined;
    const call = {
      verb,
      target: targetOf(resourceName, subresource),
      uri: resourceName,
      time,
      id: textOf(operation.id ?? entry.insertId ?? entry.insert_id),
      user: textOf(camelCased(payload.authenticationInfo).principalEmail),
      userAgent: textOf(camelCased(payload.requestMetadata).callerSuppliedUserAgent),
      status: { code: answered ?? httpCodeOf(textOf(status.code) ?? '0'), message: status.message },
      request: withoutType(payload.request ?? payload.requestJson),
      response,
    };
    readApiCall(call, sink);
  }
  return true;
};

function payloadOf(entry: JsonMap): JsonMap | undefined {
  const payload =
    entry.protoPayload ?? entry.protopayload_auditlog ?? (entry.serviceName === 'k8s.io' ? entry : undefined);
  if (isMap(payload)) return payload;
  return isMap(entry.proto_payload) ? camelCased(entry.proto_payload.audit_log ?? entry.proto_payload) : undefined;
}

function camelCased(value: unknown): JsonMap {
  const camel = (key: string): string => key.replace(/_[a-z]/g, (part) => part[1]!.toUpperCase());
  return Object.fromEntries(Object.entries(mapOf(value)).map(([key, field]) => [camel(key), field]));
}

function httpCodeOf(code: string): number {
  return HTTP_CODES[/^\d+$/.test(code) ? Number(code) : CODE_NAMES.indexOf(code)] ?? 500;
}

/** `core/v1/namespaces/shop/pods/web`. The method names the subresource, which the resource name may leave out. */
function targetOf(resourceName: string, lastNoun: string | undefined): Target | undefined {
  const [group, version, ...parts] = resourceName.split('/');
  if (!group || !version || !/^v\d/.test(version)) return undefined;
  const target = targetOfPath(groupNamed(group), version, parts);
  if (target?.name && lastNoun !== target.plural) target.subresource ??= lastNoun;
  return target;
}

function withoutType(value: unknown): unknown {
  const body = unquoted(value);
  if (!isMap(body)) return body;
  const copy: JsonMap = { ...body };
  delete copy['@type'];
  return Object.keys(copy).length > 0 ? copy : undefined;
}
