import { getField, type ObjectType } from '#kube';
import { KINDS, MESSAGES } from './api-types.generated.js';

/** A field of one of the Go structs that define the built-in kinds. */
export interface ApiField {
  number: number;
  /** Empty for an embedded struct, whose fields are inlined in JSON. */
  name: string;
  /** A scalar, a message, `[]T` or `{}T`. */
  type: string;
  /** Go always sends a field that is no pointer, and JSON then leaves its zero value out. */
  omitsZero: boolean;
  patchStrategy?: string;
  patchMergeKey?: string;
}

const parsed = new Map<string, Map<number, ApiField>>();

export function messageOfKind({ apiVersion, kind }: ObjectType): string | undefined {
  return getField(KINDS, `${apiVersion}/${kind}`) as string | undefined;
}

/** The fields of a message by number; nothing for a type that is no message. */
export function fieldsOf(message: string): Map<number, ApiField> | undefined {
  if (!parsed.has(message) && Object.hasOwn(MESSAGES, message)) {
    const fields = MESSAGES[message]!.split(';').filter(Boolean).map(parseField);
    parsed.set(message, new Map(fields.map((field) => [field.number, field])));
  }
  return parsed.get(message);
}

/** The fields as JSON has them, with those of embedded structs inlined. */
export function jsonFieldsOf(message: string): ApiField[] | undefined {
  const fields = fieldsOf(message);
  return fields && [...fields.values()].flatMap((field) => (field.name ? field : jsonFieldsOf(field.type)!));
}

function parseField(text: string): ApiField {
  const [number, name = '', type = '', patchStrategy, patchMergeKey] = text.split(' ');
  return {
    number: Number(number),
    name: name.replace('?', ''),
    type: type.replace('*', ''),
    omitsZero: name.endsWith('?') && !type.startsWith('*'),
    patchStrategy,
    patchMergeKey,
  };
}
