import { ApiError, type JsonMap } from '#kube';

export function statusOf({ code, reason, message, details }: ApiError): JsonMap {
  return {
    kind: 'Status',
    apiVersion: 'v1',
    metadata: {},
    status: 'Failure',
    message,
    reason: reason || undefined,
    details,
    code,
  };
}

export function notServed(): ApiError {
  return new ApiError(404, 'NotFound', 'the server could not find the requested resource', {});
}

export function methodNotAllowed(): ApiError {
  return new ApiError(405, 'MethodNotAllowed', 'the server does not allow this method on the requested resource', {});
}

export function unsupportedMediaType(accepted: readonly string[]): ApiError {
  const message = `the body of the request was in an unknown format - accepted media types include: ${accepted.join(', ')}`;
  return new ApiError(415, 'UnsupportedMediaType', message);
}

export function expired(message: string): ApiError {
  return new ApiError(410, 'Expired', message);
}

export function internalError(message: string): ApiError {
  return new ApiError(500, 'InternalError', `Internal error occurred: ${message}`);
}

const CAUSES = {
  Forbidden: 'FieldValueForbidden',
  'Required value': 'FieldValueRequired',
  'Unsupported value': 'FieldValueNotSupported',
};

/** A refused query parameter. `kind` is `ListOptions` or the like. */
export function invalidOption(kind: string, field: string, problem: keyof typeof CAUSES, detail: string): ApiError {
  const message = `${problem}: ${detail}`;
  return new ApiError(422, 'Invalid', `${kind}.meta.k8s.io "" is invalid: ${field}: ${message}`, {
    group: 'meta.k8s.io',
    kind,
    causes: [{ reason: CAUSES[problem], message, field }],
  });
}

export function asApiError(error: unknown): ApiError {
  return error instanceof ApiError ? error : internalError(error instanceof Error ? error.message : String(error));
}
