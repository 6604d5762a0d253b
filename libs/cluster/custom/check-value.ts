import { equal, getField, isMap, type JsonMap } from '#kube';
import { Problems } from '../problems.js';
import type { Struct } from '../types.js';
import { checkNumber, checkString } from './check-scalar.js';
import { customSchema, type CustomSchema } from './custom-schema.js';

function typeOf(value: unknown): string {
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'array';
  return Number.isInteger(value) ? 'integer' : typeof value;
}

/** Checks a custom object against its CRD. Like the server, it lets a part that did not change stay as it is. */
export function checkValue(value: unknown, old: unknown, schema: CustomSchema, path: string, problems: Problems): void {
  const checks: Struct | undefined = schema.checks;
  if (value === old || !checks || (value === null && schema.nullable)) return;
  const type = typeOf(value);
  const expected = schema.intOrString ? 'integer,string' : schema.type;
  const fits = schema.intOrString ? type === 'integer' || type === 'string' : type === expected;
  if (expected && !fits && !(expected === 'number' && type === 'integer')) {
    const detail = `${path} in body must be of type ${expected}: "${type}"`;
    problems.add('FieldValueTypeInvalid', path, `Invalid value: "${type}"`, detail);
  } else if (typeof value === 'string') checkString(value, checks, path, problems);
  else if (typeof value === 'number') checkNumber(value, checks, path, problems);
  else if (Array.isArray(value)) checkList(value, Array.isArray(old) ? old : [], schema, path, problems);
  else if (isMap(value)) checkMap(value, isMap(old) ? old : undefined, schema, path, problems);
  if (Array.isArray(checks['enum']) && checks['enum'].length > 0) problems.oneOf(path, value, checks['enum']);
  if (checks['allOf'] ?? checks['anyOf'] ?? checks['oneOf']) checkAlternatives(value, checks, path, problems);
}

function checkCount(count: number, min: number, max: number, noun: string, path: string, problems: Problems): void {
  if (count < min) problems.invalid(path, count, `${path} in body should have at least ${min} ${noun}`);
  if (count > (max ?? Infinity)) problems.tooMany(path, count, max);
}

function checkMap(
  map: JsonMap,
  old: JsonMap | undefined,
  schema: CustomSchema,
  path: string,
  problems: Problems,
): void {
  const { required, minProperties, maxProperties } = schema.checks as Struct;
  const prefix = path && `${path}.`;
  if (minProperties ?? maxProperties) {
    checkCount(Object.keys(map).length, minProperties, maxProperties, 'properties', path, problems);
  }
  for (const key in map) {
    const field = (schema.properties && getField(schema.properties, key)) ?? schema.additionalProperties;
    if (field) checkValue(map[key], old && getField(old, key), field, prefix + key, problems);
  }
  if (schema.ownMetadata && map['metadata']) {
    checkValue(map['metadata'], old?.['metadata'], schema.ownMetadata, `${prefix}metadata`, problems);
  }
  if (!Array.isArray(required)) return;
  for (const key of required) if (getField(map, key) === undefined) problems.required(prefix + key);
}

function checkList(list: unknown[], old: unknown[], schema: CustomSchema, path: string, problems: Problems): void {
  const { minItems, maxItems } = schema.checks as Struct;
  checkCount(list.length, minItems, maxItems, 'items', path, problems);
  const keys = schema.listType === 'map' ? schema.listKeys : undefined;
  const identityOf = (item: unknown): unknown =>
    keys && isMap(item) ? Object.fromEntries(keys.map((key) => [key, item[key]])) : item;
  const counts = new Map<string, number>();
  list.forEach((item, index) => {
    if (keys ?? schema.listType === 'set') {
      const identity = JSON.stringify(identityOf(item));
      counts.set(identity, (counts.get(identity) ?? 0) + 1);
      if (counts.get(identity) === 2) problems.duplicate(`${path}[${index}]`, identityOf(item));
    }
    // Only a keyed list says which old item a new one continues.
    const before =
      keys && old.find((other) => isMap(other) && isMap(item) && keys.every((key) => other[key] === item[key]));
    if (schema.items && !(keys && equal(item, before)))
      checkValue(item, before, schema.items, `${path}[${index}]`, problems);
  });
}

const branchSchemas = new WeakMap<object, CustomSchema[]>();

function failuresOf(value: unknown, branches: unknown, path: string): Problems['causes'][] {
  if (!Array.isArray(branches)) return [];
  if (!branchSchemas.has(branches))
    branchSchemas.set(
      branches,
      branches.map((branch) => customSchema(branch)),
    );
  return branchSchemas.get(branches)!.map((schema) => {
    const problems = new Problems();
    checkValue(value, undefined, schema, path, problems);
    return problems.causes;
  });
}

/** A branch may rest on a check that is not modelled and so pass wrongly. Hence `not`, and "only one", never refuse. */
function checkAlternatives(value: unknown, checks: Struct, path: string, problems: Problems): void {
  const refuse = (causes: Problems['causes'], demand: string): void => {
    problems.invalid('<nil>', '', `"${path}" must validate ${demand}`);
    problems.causes.push(...causes);
  };
  const ofAll = failuresOf(value, checks['allOf'], path).flat();
  if (ofAll.length > 0) refuse(ofAll, 'all the schemas (allOf)');
  for (const [keyword, demand] of [
    ['anyOf', 'at least one schema (anyOf)'],
    ['oneOf', 'one and only one schema (oneOf). Found none valid'],
  ] as const) {
    const failures = failuresOf(value, checks[keyword], path);
    if (failures.length > 0 && failures.every((causes) => causes.length > 0)) refuse(failures[0]!, demand);
  }
}
