import { createHmac } from 'node:crypto';
import { isMap, setField, type JsonMap } from '#kube';
import { listOf, mapOf } from './formats/format.js';
import { parseJson } from './syntax/syntax.js';

// Both prefixes are a multiple of three bytes long, so they are prefixes in base64 too.
const HASH_PREFIX = 'relist-hash:';
const PLACEHOLDER_PREFIX = 'relist-secret: ';
const base64 = (text: string): string => Buffer.from(text).toString('base64');
const HASHES = new RegExp(`${base64(HASH_PREFIX)}[A-Za-z0-9+/]{32}`, 'g');
const PREFIXES = [HASH_PREFIX, PLACEHOLDER_PREFIX].flatMap((prefix) => [prefix, base64(prefix)]);
const COPYING_ANNOTATIONS = /last-applied|\/original$|token-secret\.value$|\/applied$/;
const PLAIN_FIELDS = /^(apiVersion|kind|metadata|type|immutable|\$.*)$/;
const MIN_COPY_LENGTH = 6;

/** Whether a Secret's value, in base64 or decoded, stands for one that was hidden. */
export function isSecretPlaceholder(value: string): boolean {
  return PREFIXES.some((prefix) => value.startsWith(prefix));
}

export function hashesIn(json: string): string[] {
  return [...new Set(json.match(HASHES))];
}

/** Replaces each hash by a placeholder that does not depend on the key. */
export function withPlaceholders(json: string, numbers: ReadonlyMap<string, number>): string {
  return json.replace(HASHES, (hash) => base64(`${PLACEHOLDER_PREFIX}${numbers.get(hash) ?? 0}`));
}

/** A refusal may quote what was sent, so only the part before any value is kept. */
export function withoutSecretValues(message: string): string {
  const start = message.search(/(?<=value): |[{]|map\[|, error found|denied (the )?request\b|(?<=: )"/);
  return start < 0 ? message : `${message.slice(0, start).trimEnd()} (the rest is hidden, as it may quote the Secret)`;
}

/** Moves `stringData` into `data`, as the server does. */
export function foldStringData(secret: JsonMap): void {
  if (!isMap(secret.stringData)) return;
  const data = { ...mapOf(secret.data) };
  for (const [key, value] of Object.entries(secret.stringData)) {
    setField(data, key, value === null ? null : base64(typeof value === 'string' ? value : JSON.stringify(value)));
  }
  secret.data = data;
  delete secret.stringData;
}

/** Replaces Secret values, in place, by keyed hashes: equal values stay equal, and a change stays a change. */
export class SecretHasher {
  constructor(private readonly key: Uint8Array | string) {}

  /** Takes a whole object of any kind. */
  hideObject(object: object): object {
    if ((object as JsonMap).kind === 'Secret') this.hideSecret(object);
    else this.hideEmbedded(object);
    return object;
  }

  /** Takes a Secret, or any kind of patch to one. */
  hideSecret(body: unknown): void {
    if (Array.isArray(body)) return body.forEach((step) => this.hidePatchStep(mapOf(step)));
    if (!isMap(body)) return;
    foldStringData(body);
    const values = Object.values(mapOf(body.data)).filter((value) => typeof value === 'string');
    // Any other field is a slip, such as `stringdata` or a key that was not indented, and may well hold a value.
    for (const [field, value] of Object.entries(body))
      if (!PLAIN_FIELDS.test(field)) setField(body, field, this.hideValues(value));
    this.hideAnnotations(mapOf(mapOf(body.metadata).annotations), values);
  }

  /** Finds Secrets inside another object, such as a template, or in the JSON of its annotations. */
  hideEmbedded(value: unknown): unknown {
    if (typeof value === 'string') {
      const inner = value.includes('"Secret"') ? parseJson(value) : undefined;
      if (typeof inner !== 'object') return value;
      const original = JSON.stringify(inner);
      const hidden = JSON.stringify(this.hideEmbedded(inner));
      return hidden === original ? value : hidden;
    }
    if (isMap(value) && value.kind === 'Secret' && (value.data ?? value.stringData)) this.hideSecret(value);
    else if (typeof value === 'object' && value !== null) {
      for (const [key, field] of Object.entries(value)) setField(value as JsonMap, key, this.hideEmbedded(field));
    }
    return value;
  }

  private hideValues(data: unknown): unknown {
    if (!isMap(data)) return this.hash(data);
    return Object.fromEntries(
      Object.entries(data).map(([key, value]) => [key, key === '$patch' ? value : this.hash(value)]),
    );
  }

  private hideAnnotations(annotations: JsonMap, values: string[]): void {
    const copies = values
      .flatMap((value) => [value, Buffer.from(value, 'base64').toString()])
      .filter((copy) => copy.length >= MIN_COPY_LENGTH);
    for (const [key, text] of Object.entries(annotations)) {
      if (typeof text !== 'string') continue;
      const inner = parseJson(text);
      if (isMap(inner) && (inner.kind === 'Secret' || (inner.data ?? inner.stringData))) {
        this.hideSecret(inner);
        setField(annotations, key, JSON.stringify(inner));
      } else if (COPYING_ANNOTATIONS.test(key) || (!namesAnObject(key) && copies.some((copy) => text.includes(copy)))) {
        setField(annotations, key, this.hash(text));
      }
    }
  }

  private hidePatchStep(step: JsonMap): void {
    if (step.value === undefined) return;
    const path = typeof step.path === 'string' ? step.path.split('/').slice(1, 4) : [];
    // Put where the step would put it, the value is hidden like any other.
    const partial = path.reduceRight<unknown>((value, key) => ({ [key.replaceAll('~1', '/')]: value }), step.value);
    this.hideSecret(isMap(partial) ? partial : listOf(partial));
    if (path[0] === 'stringData' && 'data' in mapOf(partial)) step.path = `/data${(step.path as string).slice(11)}`;
    step.value = path.reduce<unknown>((parent) => Object.values(mapOf(parent))[0], partial);
  }

  private hash(value: unknown): unknown {
    if (value === null || value === '') return value;
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    if (text.length === 48 && hashesIn(text)[0] === text) return text;
    const digest = createHmac('sha256', this.key)
      .update(text.replace(/[\r\n]/g, ''))
      .digest('hex');
    return base64(HASH_PREFIX + digest.slice(0, 24));
  }
}

/** Such an annotation may well equal a value, as a token's `namespace` does, and controllers follow it. */
function namesAnObject(annotation: string): boolean {
  return /[./-](name|namespace|uid)$/.test(annotation);
}
