import { isMap, type JsonMap } from '#kube';
import { canonicalTime } from '../time.js';
import { readApiCall } from './api-call.js';
import { mapOf, textOf, type Format } from './format.js';
import { targetOfPath, type Target } from './request-path.js';

/** The HTTP status for each `google.rpc.Code`, by number. */
const HTTP_CODES = [200, 499, 500, 400, 504, 404, 409, 403, 429, 400, 409, 400, 501, 500, 503, 500, 401];

/** A Cloud Audit Logs entry from GKE. */
export const readGkeEntry: Format = (entry, sink) => {
  const payload = entry.protoPayload;
  if (!isMap(payload)) return false;
  const method = textOf(payload.methodName);
  if (!method || (payload.serviceName ?? 'k8s.io') !== 'k8s.io') return false;
  const time = canonicalTime(entry.timestamp ?? entry.receiveTimestamp);
  const operation = mapOf(entry.operation);
  sink.recognise('audit', time);
  if (operation.first && !operation.last) sink.skip('other-stage');
  else if (Object.keys(mapOf(entry.labels)).some((label) => /\/dry-?run$/i.test(label))) sink.skip('dry-run');
  else {
    const resourceName = textOf(payload.resourceName) ?? '';
    const [subresource, verb = ''] = method.split('.').slice(-2);
    const status = mapOf(payload.status);
    const response = withoutType(payload.response);
    const answered = mapOf(response).kind === 'Status' ? mapOf(response).code : undefined;
    const call = {
      verb,
      target: targetOf(resourceName, subresource),
      uri: resourceName,
      time,
      id: textOf(operation.id ?? entry.insertId),
      user: textOf(mapOf(payload.authenticationInfo).principalEmail),
      userAgent: textOf(mapOf(payload.requestMetadata).callerSuppliedUserAgent),
      status: { code: answered ?? HTTP_CODES[Number(status.code ?? 0)] ?? 500, message: status.message },
      request: withoutType(payload.request),
      response,
    };
    readApiCall(call, sink);
  }
  return true;
};

/** `core/v1/namespaces/shop/pods/web`. The method names the subresource, which the resource name may leave out. */
function targetOf(resourceName: string, lastNoun: string | undefined): Target | undefined {
  const [group, version, ...parts] = resourceName.split('/');
  if (!group || !version || !/^v\d/.test(version)) return undefined;
  const target = targetOfPath(group === 'core' ? '' : group, version, parts);
  if (target?.name && lastNoun !== target.plural) target.subresource ??= lastNoun;
  return target;
}

function withoutType(body: unknown): unknown {
  if (!isMap(body)) return body;
  const copy: JsonMap = { ...body };
  delete copy['@type'];
  return Object.keys(copy).length > 0 ? copy : undefined;
}
