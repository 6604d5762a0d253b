import { parse } from 'yaml';
import { ApiError, badRequest } from '#kube';
import { limits } from '#limits';
import type { HttpRequest, Responder } from './exchange.js';
import { decodeProtobuf } from './protobuf.js';
import { unsupportedMediaType } from './status.js';

export const JSON_TYPE = 'application/json';
export const PROTOBUF_TYPE = 'application/vnd.kubernetes.protobuf';
export const OBJECT_TYPES = [JSON_TYPE, 'application/yaml', PROTOBUF_TYPE];
export const APPLY_TYPE = 'application/apply-patch+yaml';
export const PATCH_TYPES: Record<string, 'json' | 'merge' | 'strategic'> = {
  'application/json-patch+json': 'json',
  'application/merge-patch+json': 'merge',
  'application/strategic-merge-patch+json': 'strategic',
};

// kube-apiserver's own limit.
const MAX_BODY_BYTES = 3 * 2 ** 20;

export interface Reply {
  code?: number;
  /** Sent as JSON, unless it is a Buffer. */
  body: unknown;
  contentType?: string;
  warnings?: string[];
}

export function send(responder: Responder, { code = 200, body, contentType = JSON_TYPE, warnings = [] }: Reply): void {
  const bytes = Buffer.isBuffer(body) ? body : Buffer.from(`${JSON.stringify(body)}\n`);
  const headers = {
    'content-type': contentType,
    'content-length': String(bytes.length),
    'cache-control': 'no-cache, private',
    'x-content-type-options': 'nosniff',
    warning: warnings.map((text) => `299 - ${JSON.stringify(text.replace(/[^ -~]/g, '?'))}`),
  };
  responder.respond({ code, headers }, bytes);
}

export function contentTypeOf(request: HttpRequest): string {
  return request.headers['content-type']?.split(';')[0]!.trim().toLowerCase() || JSON_TYPE;
}

/** The body as JSON data; nothing if it is empty. */
export async function readBody(request: HttpRequest, accepted: readonly string[]): Promise<unknown> {
  const bytes = await request.readBody(MAX_BODY_BYTES);
  if (bytes.length > MAX_BODY_BYTES) {
    throw new ApiError(413, 'RequestEntityTooLarge', `Request entity too large: limit is ${MAX_BODY_BYTES}`);
  }
  if (bytes.length === 0) return undefined;
  const contentType = contentTypeOf(request);
  if (!accepted.includes(contentType)) throw unsupportedMediaType(accepted);
  try {
    const body = decode(bytes, contentType);
    checkNesting(body, limits.nesting());
    return body;
  } catch (error) {
    throw badRequest(`the body cannot be read as ${contentType}: ${(error as Error).message}`);
  }
}

function decode(bytes: Buffer, contentType: string): unknown {
  if (contentType === PROTOBUF_TYPE) return decodeProtobuf(bytes);
  const text = bytes.toString();
  try {
    // Go clients send JSON even where the type says YAML, and this parser is far quicker.
    return JSON.parse(text);
  } catch (error) {
    if (!contentType.endsWith('yaml')) throw error;
    // The round trip copies what aliases share, and refuses a cycle.
    return JSON.parse(JSON.stringify(parse(text, { logLevel: 'error', merge: true })));
  }
}

function checkNesting(value: unknown, levelsLeft: number): void {
  if (typeof value !== 'object' || value === null) return;
  if (levelsLeft === 0) throw new Error(`it is nested more than ${limits.nesting()} levels deep`);
  for (const child of Object.values(value)) checkNesting(child, levelsLeft - 1);
}

/**
 * The first of the forms in `offered` (`Table`, say) that the client accepts as JSON, or nothing for the plain object.
 * Clients that prefer protobuf accept JSON too, and decode by the type of the answer.
 */
export function negotiate(
  request: HttpRequest,
  offered: readonly string[],
): { as: string; version: string } | undefined {
  for (const range of (request.headers.accept || '*/*').split(',')) {
    const [type, ...rest] = range.split(';').map((part) => part.trim());
    if (type !== JSON_TYPE && type !== '*/*' && type !== 'application/*') continue;
    const { as, v: version = 'v1' } = Object.fromEntries(rest.map((parameter) => parameter.split('=')));
    if (as === undefined) return undefined;
    if (offered.includes(as)) return { as, version };
  }
  throw new ApiError(406, 'NotAcceptable', `only the following media types are accepted: ${JSON_TYPE}`);
}
