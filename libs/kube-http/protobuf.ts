import { BinaryReader, WireType } from '@bufbuild/protobuf/wire';
import { setField, type JsonMap } from '#kube';
import { limits } from '#limits';
import { fieldsOf, messageOfKind } from './api-types.js';

/** A varint, or the bytes of any other field. */
type Raw = bigint | Buffer;
type RawMessage = Map<number, Raw[]>;

const MAGIC = Buffer.from('k8s\0');
const EMPTY = Buffer.alloc(0);
const GO_ZERO_TIME_SECONDS = -62_135_596_800;

/** The JSON form of an object that client-go sent as protobuf. Throws on anything else. */
export function decodeProtobuf(bytes: Buffer): JsonMap {
  if (!bytes.subarray(0, MAGIC.length).equals(MAGIC)) throw new Error('the body lacks the protobuf prefix "k8s"');
  const envelope = split(bytes.subarray(MAGIC.length));
  const typeMeta = split(bytesAt(envelope, 1));
  const type = { apiVersion: bytesAt(typeMeta, 1).toString(), kind: bytesAt(typeMeta, 2).toString() };
  // DeleteOptions comes under the group of whatever is being deleted.
  const message = messageOfKind(type.kind === 'DeleteOptions' ? { ...type, apiVersion: 'v1' } : type);
  if (!message) throw new Error(`${type.apiVersion} ${type.kind} has no protobuf form here; send JSON`);
  return { ...type, ...decodeMessage(message, bytesAt(envelope, 2), 0) };
}

function split(bytes: Buffer): RawMessage {
  const reader = new BinaryReader(bytes);
  const fields: RawMessage = new Map();
  while (reader.pos < reader.len) {
    const [number, wireType] = reader.tag();
    let value: Raw;
    if (wireType === WireType.Varint) value = BigInt(reader.int64());
    else {
      const view = wireType === WireType.LengthDelimited ? reader.bytes() : reader.skip(wireType);
      value = Buffer.from(view.buffer, view.byteOffset, view.byteLength);
    }
    const values = fields.get(number);
    if (values) values.push(value);
    else fields.set(number, [value]);
  }
  return fields;
}

function bytesOf(raw: Raw | undefined): Buffer {
  if (typeof raw === 'bigint') throw new Error('a protobuf field has the wrong wire type');
  return raw ?? EMPTY;
}

function numberOf(raw: Raw | undefined): number {
  if (typeof raw === 'object') throw new Error('a protobuf field has the wrong wire type');
  return Number(raw ?? 0);
}

const bytesAt = (fields: RawMessage, number: number): Buffer => bytesOf(fields.get(number)?.at(-1));
const numberAt = (fields: RawMessage, number: number): number => numberOf(fields.get(number)?.at(-1));

function decodeMessage(message: string, bytes: Buffer, depth: number): JsonMap {
  if (depth > limits.nesting()) throw new Error(`the body is nested more than ${limits.nesting()} levels deep`);
  const known = fieldsOf(message)!;
  const object: JsonMap = {};
  for (const [number, raws] of split(bytes)) {
    const field = known.get(number);
    if (!field) continue;
    const value = decodeField(field.type, raws, depth + 1);
    if (field.name === '') Object.assign(object, value);
    else if (value !== undefined && !(field.omitsZero && !value && !STRUCTS.has(field.type)))
      object[field.name] = value;
  }
  return object;
}

function decodeField(type: string, raws: Raw[], depth: number): unknown {
  if (type.startsWith('[]')) return raws.map((raw) => decodeValue(type.slice(2), raw, depth) ?? null);
  if (!type.startsWith('{}')) return decodeValue(type, raws.at(-1), depth);
  const map: JsonMap = {};
  for (const entry of raws.map((raw) => split(bytesOf(raw)))) {
    setField(map, bytesAt(entry, 1).toString(), decodeValue(type.slice(2), entry.get(2)?.at(-1), depth) ?? null);
  }
  return map;
}

function decodeValue(type: string, raw: Raw | undefined, depth: number): unknown {
  switch (type) {
    case 'string':
      return bytesOf(raw).toString();
    case 'bytes':
      return bytesOf(raw).toString('base64');
    case 'bool':
      return numberOf(raw) !== 0;
    case 'int32':
    case 'int64':
      return numberOf(raw);
    case 'float64':
      return bytesOf(raw).readDoubleLE();
  }
  const decodeStruct = STRUCTS.get(type);
  return decodeStruct ? decodeStruct(split(bytesOf(raw)), depth) : decodeMessage(type, bytesOf(raw), depth);
}

function timeOf(fields: RawMessage, fraction = ''): string | undefined {
  const seconds = numberAt(fields, 1);
  if (fields.size === 0 || seconds === GO_ZERO_TIME_SECONDS) return undefined;
  return new Date(seconds * 1000).toISOString().replace('.000', fraction);
}

function embeddedJson(fields: RawMessage): unknown {
  const text = bytesAt(fields, 1).toString();
  return text === '' ? undefined : JSON.parse(text);
}

function orElse(fields: RawMessage, number: number, type: string, depth: number): unknown {
  return fields.has(number) ? decodeField(type, fields.get(number)!, depth) : undefined;
}

const SCHEMA = 'apiextensions.v1.JSONSchemaProps';

/** The structs that write their own JSON. */
const STRUCTS = new Map<string, (fields: RawMessage, depth: number) => unknown>([
  ['Time', (fields) => timeOf(fields)],
  ['MicroTime', (fields) => timeOf(fields, `.${String(Math.trunc(numberAt(fields, 2) / 1000)).padStart(6, '0')}`)],
  ['Quantity', (fields) => bytesAt(fields, 1).toString() || '0'],
  ['IntOrString', (fields) => (numberAt(fields, 1) === 1 ? bytesAt(fields, 3).toString() : numberAt(fields, 2))],
  ['Strings', (fields, depth) => orElse(fields, 1, '[]string', depth) ?? []],
  ['RawExtension', embeddedJson],
  ['FieldsV1', embeddedJson],
  ['JSON', embeddedJson],
  ['JSONSchemaPropsOrBool', (fields, depth) => orElse(fields, 2, SCHEMA, depth) ?? numberAt(fields, 1) !== 0],
  [
    'JSONSchemaPropsOrArray',
    (fields, depth) => orElse(fields, 2, `[]${SCHEMA}`, depth) ?? orElse(fields, 1, SCHEMA, depth),
  ],
  [
    'JSONSchemaPropsOrStringArray',
    (fields, depth) => orElse(fields, 2, '[]string', depth) ?? orElse(fields, 1, SCHEMA, depth),
  ],
]);
