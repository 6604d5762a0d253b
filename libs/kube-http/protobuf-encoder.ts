import { isMap, type JsonMap, type KubeObject, type ObjectType } from '#kube';
import { fieldsOf, messageOfKind } from './api-types.js';

const VARINT = 0;
const FIXED_64 = 1;
const SIZED = 2;

/** Writes backwards, from the last field to the first, since a message's size goes ahead of it. */
class Writer {
  private bytes = Buffer.allocUnsafe(4096);
  private start = this.bytes.length;

  get size(): number {
    return this.bytes.length - this.start;
  }

  result(): Buffer {
    return this.bytes.subarray(this.start);
  }

  raw(content: string, encoding: BufferEncoding = 'utf8'): void {
    const size = Buffer.byteLength(content, encoding);
    this.reserve(size);
    this.bytes.write(content, this.start, size, encoding);
  }

  text(field: number, content: string, encoding?: BufferEncoding): void {
    this.message(field, () => this.raw(content, encoding));
  }

  integer(field: number, value: number): void {
    this.varint(value);
    this.varint(field * 8 + VARINT);
  }

  double(field: number, value: number): void {
    this.reserve(8);
    this.bytes.writeDoubleLE(value, this.start);
    this.varint(field * 8 + FIXED_64);
  }

  message(field: number, writeContent: () => void): void {
    const sizeBefore = this.size;
    writeContent();
    this.varint(this.size - sizeBefore);
    this.varint(field * 8 + SIZED);
  }

  frameSize(): void {
    const { size } = this;
    this.reserve(4);
    this.bytes.writeUInt32BE(size, this.start);
  }

  private varint(value: number): void {
    if (value >= 0 && value < 0x80) {
      this.reserve(1);
      this.bytes[this.start] = value;
      return;
    }
    const groups: number[] = [];
    for (let rest = BigInt.asUintN(64, BigInt(value)); rest > 0; rest >>= 7n) {
      groups.push(Number(rest & 0x7fn) | (rest > 0x7f ? 0x80 : 0));
    }
    this.reserve(groups.length);
    this.bytes.set(groups, this.start);
  }

  private reserve(count: number): void {
    if (count > this.start) {
      const larger = Buffer.allocUnsafe(2 * (this.bytes.length + count));
      const start = larger.length - this.size;
      this.bytes.copy(larger, start, this.start);
      this.bytes = larger;
      this.start = start;
    }
    this.start -= count;
  }
}

/** A CRD's schema has unions that nothing here writes, and so stays JSON. */
export function hasProtobufForm(type: ObjectType): boolean {
  return type.kind !== 'CustomResourceDefinition' && messageOfKind(type) !== undefined;
}

/** An object of a kind that `hasProtobufForm`, a List of them, or a Status. A value of the wrong type is left out. */
export function encodeProtobuf(object: JsonMap): Buffer {
  const writer = new Writer();
  writeEnvelope(writer, object as KubeObject);
  return writer.result();
}

/** One frame of a watch. */
export function encodeWatchEvent(type: string, object: JsonMap): Buffer {
  const writer = new Writer();
  writer.message(2, () => writer.message(1, () => writeEnvelope(writer, object as KubeObject)));
  writer.text(1, type);
  writer.frameSize();
  return writer.result();
}

function writeEnvelope(writer: Writer, object: KubeObject): void {
  const { apiVersion, kind } = object;
  writer.message(2, () => {
    if (kind === 'Status') writeStatus(writer, object);
    else if (kind.endsWith('List')) writeList(writer, object);
    else writeMessage(writer, messageOfKind(object) ?? '', object);
  });
  writer.message(1, () => {
    writer.text(2, kind);
    writer.text(1, apiVersion);
  });
  writer.raw('k8s\0');
}

function writeStatus(writer: Writer, status: JsonMap): void {
  writeValue(writer, 6, 'int32', status['code']);
  writeValue(writer, 4, 'string', status['reason']);
  writeValue(writer, 3, 'string', status['message']);
  writeValue(writer, 2, 'string', status['status']);
}

function writeList(writer: Writer, { apiVersion, kind, metadata, items }: KubeObject): void {
  const listed = metadata as unknown as JsonMap;
  writeField(writer, 2, `[]${messageOfKind({ apiVersion, kind: kind.slice(0, -'List'.length) })}`, items);
  writer.message(1, () => {
    writeValue(writer, 4, 'int64', listed['remainingItemCount']);
    writeValue(writer, 3, 'string', listed['continue']);
    writeValue(writer, 2, 'string', listed['resourceVersion']);
  });
}

// A reader takes fields in any order, so that theirs comes out reversed does no harm.
function writeMessage(writer: Writer, message: string, object: JsonMap): void {
  for (const { number, name, type } of fieldsOf(message)?.values() ?? []) {
    const value = name === '' ? object : object[name];
    if (value !== undefined && value !== null) writeField(writer, number, type, value);
  }
}

function writeField(writer: Writer, field: number, type: string, value: unknown): void {
  if (type.startsWith('[]')) {
    for (const item of Array.isArray(value) ? value.toReversed() : []) writeValue(writer, field, type.slice(2), item);
  } else if (type.startsWith('{}')) {
    for (const [key, item] of isMap(value) ? Object.entries(value) : []) {
      writer.message(field, () => {
        writeValue(writer, 2, type.slice(2), item);
        writer.text(1, key);
      });
    }
  } else writeValue(writer, field, type, value);
}

function writeValue(writer: Writer, field: number, type: string, value: unknown): void {
  switch (type) {
    case 'string':
    case 'bytes':
      if (typeof value !== 'string') return;
      // Buffer.byteLength is exact only for base64 that is well formed.
      if (type === 'bytes') return writer.text(field, Buffer.from(value, 'base64').toString('latin1'), 'latin1');
      return writer.text(field, value);
    case 'bool':
      return writer.integer(field, Number(value === true));
    case 'int32':
    case 'int64':
      return Number.isInteger(value) ? writer.integer(field, value as number) : undefined;
    case 'float64':
      return writer.double(field, Number(value));
  }
  const writeStruct = STRUCTS.get(type);
  if (writeStruct) writer.message(field, () => writeStruct(writer, value));
  else if (isMap(value)) writer.message(field, () => writeMessage(writer, type, value));
}

function writeTime(writer: Writer, value: unknown): void {
  writeValue(writer, 1, 'int64', Math.floor(Date.parse(String(value)) / 1000));
}

function writeMicroTime(writer: Writer, value: unknown): void {
  const fraction = /\.(\d{1,6})/.exec(String(value))?.[1] ?? '';
  writer.integer(2, Number(fraction.padEnd(9, '0')));
  writeTime(writer, value);
}

function writeIntOrString(writer: Writer, value: unknown): void {
  writeValue(writer, 3, 'string', value);
  writeValue(writer, 2, 'int32', value);
  writer.integer(1, Number(typeof value === 'string'));
}

function writeJson(writer: Writer, value: unknown): void {
  writer.text(1, JSON.stringify(value));
}

/** The structs that have their own form in JSON. */
const STRUCTS = new Map<string, (writer: Writer, value: unknown) => void>([
  ['Time', writeTime],
  ['MicroTime', writeMicroTime],
  ['Quantity', (writer, value) => writer.text(1, String(value))],
  ['IntOrString', writeIntOrString],
  ['Strings', (writer, value) => writeField(writer, 1, '[]string', value)],
  ['RawExtension', writeJson],
  ['FieldsV1', writeJson],
]);
