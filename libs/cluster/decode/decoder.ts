import { getField, isMap, setField, type JsonMap, type Schema } from '#kube';
import { DEFAULTS } from '../kinds/index.js';
import { asJson, copyJson, sharedList, sharedMap } from './copy.js';
import { coerce, scalarName, scalarReader } from './scalars.js';

/**
 * Copies, prunes and defaults a value in one pass. Whatever comes out equal to its part of `previous` is that very
 * part. A value that Go could not read throws `Unreadable`; if `lenient`, it is coerced or left out.
 */
export type Decoder = (value: unknown, previous: unknown, lenient: boolean) => unknown;

export class Unreadable {
  readonly path: string[] = [];

  constructor(
    readonly value: unknown,
    readonly expected: string,
  ) {}
}

/** What the inner loop needs of a schema, in one shape, which V8 reads faster than the many shapes of schemas. */
interface Field {
  key: string;
  schema: Schema;
  nullable: boolean;
  dropsEmpty: boolean;
  /** The value when absent. */
  fill: unknown;
  decode: Decoder;
}

const ZEROS: Record<string, unknown> = { string: '', integer: 0, number: 0, boolean: false, object: {}, array: [] };
const copyAny: Decoder = (value, previous) => copyJson(value, previous);
const UNKNOWN_FIELD = fieldOf('', { nullable: true, keepsUnknown: true }, false);
const builtinDecoders = new Map<string, Decoder>();

/** Go types refuse a value of the wrong type. A CRD's schema lets it through, for validation to name. */
export function decoderOf(schema: Schema, isGo: boolean): Decoder {
  if (schema.ref) {
    if (!builtinDecoders.has(schema.ref)) builtinDecoders.set(schema.ref, mapDecoder(schema, true));
    return builtinDecoders.get(schema.ref)!;
  }
  if (schema.items) return listDecoder(schema.items, isGo);
  if (schema.properties ?? schema.additionalProperties) return mapDecoder(schema, isGo);
  if (schema.keepsUnknown) return copyAny;
  if (!isGo) return schema.type === 'object' ? mapDecoder(schema, false) : copyAny;
  const read = scalarReader(schema);
  return (value, _, lenient) => read(value) ?? (lenient ? coerce(value, schema) : refuse(value, scalarName(schema)));
}

function refuse(value: unknown, expected: string): never {
  throw new Unreadable(value, expected);
}

/** Compiled on first use: most of a Pod's fields are never set. */
function fieldOf(key: string, schema: Schema, isGo: boolean): Field {
  const field: Field = {
    key,
    schema,
    nullable: schema.nullable ?? false,
    dropsEmpty: schema.dropsEmpty ?? false,
    fill: schema.default ?? schema.zero,
    decode: (value, previous, lenient) => (field.decode = decoderOf(schema, isGo))(value, previous, lenient),
  };
  return field;
}

function isEmpty(value: unknown): boolean {
  if (typeof value !== 'object') return !value;
  if (Array.isArray(value)) return value.length === 0;
  for (const _ in value) return false;
  return true;
}

/** What a null item of a list, or value of a map, becomes. */
function nullItem(schema: Schema, isGo: boolean): unknown {
  if (isGo) return schema.format === 'quantity' ? '0' : (ZEROS[schema.type ?? ''] ?? null);
  return schema.nullable ? null : (schema.default ?? null);
}

function listDecoder(schema: Schema, isGo: boolean): Decoder {
  const decode = decoderOf(schema, isGo);
  return (value, previous, lenient) => {
    if (!Array.isArray(value)) return isGo ? (lenient ? undefined : refuse(value, 'list')) : copyJson(value, previous);
    const old = Array.isArray(previous) ? previous : undefined;
    const items: unknown[] = [];
    for (let i = 0; i < value.length; i++) {
      const item = asJson(value[i]) ?? nullItem(schema, isGo);
      const decoded = item === null || item === old?.[i] ? item : decode(item, old?.[i], lenient);
      if (decoded !== undefined) items.push(decoded);
    }
    return sharedList(items, old);
  };
}

function mapDecoder(schema: Schema, isGo: boolean): Decoder {
  const fields = new Map<string, Field>();
  for (const key in schema.properties) fields.set(key, fieldOf(key, schema.properties[key]!, isGo));
  // Ownership is kept beside the object, not in it.
  if (schema.ref === 'meta.v1.ObjectMeta') fields.delete('managedFields');
  const values = schema.additionalProperties && fieldOf('', schema.additionalProperties, isGo);
  const otherwise = values ?? (schema.keepsUnknown ? UNKNOWN_FIELD : undefined);
  const filled = [...fields.values()].filter(({ fill }) => fill !== undefined);
  const applyDefaults = schema.ref ? DEFAULTS[schema.ref] : undefined;

  return (value, previous, lenient) => {
    if (!isMap(value)) return isGo ? (lenient ? undefined : refuse(value, 'object')) : copyJson(value, previous);
    const old = isMap(previous) ? previous : undefined;
    const map: JsonMap = {};
    for (const key in value) {
      const field = (fields.size > 0 ? fields.get(key) : undefined) ?? otherwise;
      let item = value[key];
      if (field === undefined || item === undefined) continue;
      const before = old && (field === otherwise ? getField(old, key) : old[key]);
      if (item !== before) {
        if (typeof item !== 'string') item = asJson(item);
        if (item === null && field === values) item = nullItem(field.schema, isGo);
        if (item === undefined || (item === null && !field.nullable)) continue;
        try {
          if (item !== null) item = field.decode(item, before, lenient);
        } catch (error) {
          if (error instanceof Unreadable) error.path.unshift(key);
          throw error;
        }
        if (item === undefined || (field.dropsEmpty && isEmpty(item))) continue;
      }
      if (field === otherwise) setField(map, key, item);
      else map[key] = item;
    }
    for (const field of filled) {
      if (getField(map, field.key) !== undefined) continue;
      const { fill } = field;
      map[field.key] = isMap(fill) || Array.isArray(fill) ? field.decode(fill, old?.[field.key], true) : fill;
    }
    applyDefaults?.(map);
    return sharedMap(map, old);
  };
}
