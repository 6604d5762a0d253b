import {
  builtinKind,
  builtinKinds,
  childPath,
  getField,
  isMap,
  type JsonMap,
  type ObjectType,
  type Schema,
} from '#kube';
import { printable } from '../printable.js';

const MAX_DEPTH = 32;

/** What a server would refuse in a manifest of a built-in kind. It is replayed as written, so the user must be told. */
export function slipIn(manifest: JsonMap, type: ObjectType): string | undefined {
  const known = builtinKind(type);
  if (known) return mistypedField(manifest, known.schema, '', 0);
  const letters = lettersOf(type.kind);
  // Custom groups have a dot, and may well reuse the name of a built-in kind.
  if (type.apiVersion.includes('.') && !builtinKinds.some(({ apiVersion }) => apiVersion === type.apiVersion))
    return undefined;
  const meant = builtinKinds.find(({ kind, plural }) => kind.toLowerCase() === letters || plural === letters);
  return (
    meant && printable(`${type.apiVersion} has no kind "${type.kind}", but ${meant.apiVersion} has "${meant.kind}"`)
  );
}

/** A snapshot may have been edited. It may also be of an old server, so only its own version's kinds are held against it. */
export function misspeltKind(type: ObjectType): string | undefined {
  if (builtinKind(type)) return undefined;
  const letters = lettersOf(type.kind);
  const meant = builtinKinds.find(
    ({ apiVersion, kind }) => apiVersion === type.apiVersion && kind.toLowerCase() === letters,
  );
  return meant && printable(`${type.apiVersion} has no kind "${type.kind}", but has "${meant.kind}"`);
}

function lettersOf(kind: string): string {
  return kind.normalize('NFKC').replace(/\W/g, '').toLowerCase();
}

function mistypedField(value: unknown, schema: Schema | undefined, path: string, depth: number): string | undefined {
  if (!schema || schema.intOrString || value === null || depth > MAX_DEPTH) return undefined;
  const wanted = schema.type === 'integer' ? 'number' : schema.type;
  if (typeof value === 'string' && (wanted === 'number' || wanted === 'boolean')) {
    return `${printable(path)} is text, but must be a ${wanted}`;
  }
  const children: [unknown, Schema | undefined, string][] = Array.isArray(value)
    ? value.map((item, index) => [item, schema.items, `${path}[${index}]`])
    : Object.entries(isMap(value) ? value : {}).map(([key, field]) => [
        field,
        (getField(schema.properties ?? {}, key) as Schema | undefined) ?? schema.additionalProperties,
        childPath(path, key),
      ]);
  for (const [child, childSchema, childAt] of children) {
    const problem = mistypedField(child, childSchema, childAt, depth + 1);
    if (problem) return problem;
  }
  return undefined;
}
