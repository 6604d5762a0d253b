import { ApiError, type StatusDetails } from './api-error.js';

/** An ApiError with no stack: refusals are routine, and a stack costs more than the write that was refused. */
export function refusal(code: number, reason: string, message: string, details?: StatusDetails): ApiError {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 0;
  const error = new ApiError(code, reason, message, details);
  Error.stackTraceLimit = limit;
  return error;
}

/** An error that the server did not expect. It has no reason, unlike an `InternalError`. */
export function unexpected(message: string): ApiError {
  return refusal(500, '', message);
}

export function badRequest(message: string): ApiError {
  return refusal(400, 'BadRequest', message);
}
