import { createHmac } from 'node:crypto';
import { isMap, setField, type JsonMap } from '#kube';
import { limits } from '#limits';
import { isDeeperThan } from './bounds.js';
import { listOf, mapOf } from './formats/format.js';
import { hideInText, mentionsSecret, spellsSecret } from './secrets-in-text.js';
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
const MAX_TEXT_LAYERS = 4;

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

  /** Finds Secrets inside another object, such as a template, or in a text that it holds. */
  hideEmbedded(value: unknown, textLayers = 0): unknown {
    if (typeof value === 'string') return this.hideInText(value, textLayers);
    if (typeof value !== 'object' || value === null) return value;
    const { kind, data, stringData, items } = mapOf(value);
    if (kind === 'Secret' && (data ?? stringData)) this.hideSecret(value);
    else if (kind === 'SecretList') for (const item of listOf(items)) this.hideSecret(item);
    else {
      for (const [key, field] of Object.entries(value)) {
        setField(value as JsonMap, key, this.hideEmbedded(field, textLayers));
      }
    }
    return value;
  }

  /** Whether there is anything to hide in an object of another kind. It is left as it is. */
  embedsSecret(object: unknown): boolean {
    const json = JSON.stringify(object ?? null);
    return mentionsSecret(json) && JSON.stringify(this.hideEmbedded(JSON.parse(json))) !== json;
  }

  private hideInText(text: string, textLayers: number): string {
    const hash = (whole: string): string => this.hash(whole) as string;
    if (textLayers >= MAX_TEXT_LAYERS) return spellsSecret(text) ? hash(text) : text;
    return hideInText(text, { hash, inside: (value) => this.hideEmbedded(value, textLayers + 1) });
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
      if (isDeeperThan(inner, limits.nesting())) setField(annotations, key, this.hash(text));
      else if (isMap(inner) && (inner.kind === 'Secret' || (inner.data ?? inner.stringData))) {
        this.hideSecret(inner);
        setField(annotations, key, JSON.stringify(inner));
      } else if (COPYING_ANNOTATIONS.test(key) || (!namesAnObject(key) && copies.some((copy) => text.includes(copy)))) {
        setField(annotations, key, this.hash(text));
      } else setField(annotations, key, this.hideEmbedded(text));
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
