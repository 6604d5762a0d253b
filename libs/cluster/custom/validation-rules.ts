import { compileValidation, type Validation, type ValidationInput } from '#cel';
import { equal, getField, isMap, type JsonMap } from '#kube';
import type { Problems } from '../problems.js';
import type { Struct } from '../types.js';

/** The part of a CRD's schema that leads to `x-kubernetes-validations`. */
export interface RuleTree {
  schema: Struct;
  rules: Struct[];
  properties: Map<string, RuleTree>;
  additionalProperties?: RuleTree;
  items?: RuleTree;
}

/** A value, and the one that it replaces. `isUnchanged` is its parent's where no old value corresponds to it. */
interface Place {
  value: unknown;
  old: unknown;
  path: string;
  isUnchanged(): boolean;
}

const BLOCKING = /^FieldValue(NotSupported|Required|TooLong|TooMany|TypeInvalid)$/;
const NOT_CHECKED =
  'some validation rules were not checked because the object was invalid; correct the existing errors to complete validation';
const MAX_MESSAGE_LENGTH = 5120;
const MAX_CACHED = 5000;
const compiled = new Map<string, Validation | undefined>();

/** Undefined if the schema has no rule. */
export function ruleTreeOf(schema: unknown): RuleTree | undefined {
  if (!isMap(schema)) return undefined;
  const listed = schema['x-kubernetes-validations'];
  const tree: RuleTree = {
    schema,
    rules: Array.isArray(listed) ? listed.filter(isMap) : [],
    properties: new Map(),
    additionalProperties: ruleTreeOf(schema.additionalProperties),
    items: ruleTreeOf(schema.items),
  };
  for (const [key, property] of Object.entries(isMap(schema.properties) ? schema.properties : {})) {
    const child = ruleTreeOf(property);
    if (child) tree.properties.set(key, child);
  }
  return tree.rules.length + tree.properties.size > 0 || (tree.additionalProperties ?? tree.items) ? tree : undefined;
}

/** After the schema's own checks, since rules take its types and bounds for granted. */
export function checkRules(object: unknown, old: unknown, tree: RuleTree, problems: Problems): void {
  if (problems.causes.some(({ reason }) => BLOCKING.test(reason))) problems.invalid('<nil>', null, NOT_CHECKED);
  else visit({ value: object, old, path: '', isUnchanged: () => equal(object, old) }, tree, problems);
}

function visit(place: Place, tree: RuleTree, problems: Problems): void {
  const { value, old, path } = place;
  if (value === undefined || value === null) return;
  for (const rule of tree.rules) checkRule(rule, place, tree.schema, problems);
  const descend = (child: unknown, before: unknown, childPath: string, childTree: RuleTree): void => {
    const isUnchanged = before === undefined ? place.isUnchanged : () => equal(child, before);
    visit({ value: child, old: before, path: childPath, isUnchanged }, childTree, problems);
  };
  const { items } = tree;
  if (Array.isArray(value) && items) {
    value.forEach((item, index) => descend(item, oldItem(item, old, tree.schema), `${path}[${index}]`, items));
  }
  for (const [key, field] of Object.entries(isMap(value) ? value : {})) {
    const property = tree.properties.get(key);
    const before = isMap(old) ? getField(old, key) : undefined;
    if (property) descend(field, before, path ? `${path}.${key}` : key, property);
    else if (tree.additionalProperties) descend(field, before, `${path}[${key}]`, tree.additionalProperties);
  }
}

/** Only a keyed list says which old item a new one continues. */
function oldItem(item: unknown, oldList: unknown, schema: JsonMap): unknown {
  const keys = schema['x-kubernetes-list-map-keys'];
  if (!Array.isArray(keys) || !Array.isArray(oldList) || !isMap(item)) return undefined;
  return oldList.find((other) => isMap(other) && keys.every((key: string) => other[key] === item[key]));
}

function validationOf(expression: unknown): Validation | undefined {
  if (typeof expression !== 'string') return undefined;
  if (!compiled.has(expression)) {
    if (compiled.size >= MAX_CACHED) compiled.clear();
    const validation = compileValidation(expression);
    compiled.set(expression, 'error' in validation ? undefined : validation);
  }
  return compiled.get(expression);
}

/** The server checked the rule's syntax and types when it took the CRD. If they fail here, the fault is ours. */
function checkRule(rule: Struct, place: Place, schema: Struct, problems: Problems): void {
  const validation = validationOf(rule.rule);
  const input = {
    self: place.value,
    oldSelf: place.old ?? undefined,
    schema,
    optionalOldSelf: rule.optionalOldSelf === true,
  };
  const isTransition = input.oldSelf !== undefined || (input.optionalOldSelf && !problems.isOfStoredObject);
  if (!validation || (validation.usesOldSelf && !isTransition)) return;
  const outcome = validation.evaluate(input);
  // Ratcheting: what was invalid before may stay as it is.
  if (outcome.value === true || (!validation.usesOldSelf && place.isUnchanged())) return;
  const wording = String(rule.message || rule.rule).trim();
  if (outcome.error !== undefined) {
    const error = outcome.error.replace(/^No such key/, 'no such key');
    if (outcome.cause === 'wrong-type') return;
    return problems.invalid(place.path || '<nil>', schema.type ?? '', `${error} evaluating rule: ${wording}`);
  }
  const detail = computedMessage(rule, input) ?? (rule.message ? wording : `failed rule: ${wording}`);
  const field = fieldOf(rule, place.path);
  if (rule.reason === 'FieldValueForbidden') problems.forbidden(field, detail);
  else if (rule.reason === 'FieldValueRequired') problems.required(field, detail);
  else if (rule.reason === 'FieldValueDuplicate') problems.duplicate(field, schema.type ?? '');
  else problems.invalid(field, schema.type ?? '', detail);
}

function computedMessage(rule: Struct, input: ValidationInput): string | undefined {
  const { value } = validationOf(rule.messageExpression)?.evaluate({ ...input, optionalOldSelf: false }) ?? {};
  const message = typeof value === 'string' ? value.trim() : '';
  return message && !message.includes('\n') && message.length <= MAX_MESSAGE_LENGTH ? message : undefined;
}

function fieldOf({ fieldPath }: Struct, path: string): string {
  const below = typeof fieldPath === 'string' ? fieldPath.replace(/\['(.*?)'\]/g, '[$1]') : '';
  return (path + below).replace(/^\./, '') || '<nil>';
}
