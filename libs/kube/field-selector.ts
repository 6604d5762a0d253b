import { getField, isMap } from './json.js';
import type { KubeObject } from './object.js';
import { badRequest } from './refusal.js';

/** Text such as `status.phase!=Running`, or fields that must all match. */
export type FieldSelector = string | Record<string, string>;

export interface FieldRequirement {
  field: string;
  value: string;
  negated: boolean;
}

/** Throws a 400 for a selector that cannot be read. */
export function fieldRequirements(selector: FieldSelector | undefined): FieldRequirement[] {
  if (typeof selector !== 'string') {
    return Object.entries(selector ?? {}).map(([field, value]) => ({ field, value, negated: false }));
  }
  return (selector.match(/(?:\\.?|[^\\,])+/g) ?? []).map((term) => {
    const [, field, sign, value] = /^(.*?)(!=|==|=)((?:\\[\\,=]|[^\\=])*)$/.exec(term) ?? [];
    if (!field || field.includes('=')) throw badRequest(`invalid selector: '${selector}'; can't understand '${term}'`);
    return { field, value: value!.replace(/\\(.)/g, '$1'), negated: sign === '!=' };
  });
}

// Selectable fields that are not named by their path, or whose absence does not read as ''.
const ALIASES = new Map([
  ['Job status.successful', 'status.succeeded'],
  ['Event source', 'source.component'],
]);
const ZEROS = new Map([
  ['Job status.successful', '0'],
  ['Node spec.unschedulable', 'false'],
  ['Pod spec.hostNetwork', 'false'],
]);

function valueOf(object: KubeObject, field: string): string {
  const name = `${object.kind} ${field}`;
  let value: unknown = object;
  for (const key of (ALIASES.get(name) ?? field).split('.')) value = isMap(value) ? getField(value, key) : undefined;
  return value === undefined || typeof value === 'object' ? (ZEROS.get(name) ?? '') : String(value);
}

export function fieldMatcher(selector: FieldSelector | undefined): (object: KubeObject) => boolean {
  const requirements = fieldRequirements(selector);
  return (object) => requirements.every(({ field, value, negated }) => (valueOf(object, field) === value) !== negated);
}
