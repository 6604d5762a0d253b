import { isMap } from './json.js';
import { labelValue, qualifiedName } from './names.js';
import { badRequest } from './refusal.js';

export interface LabelRequirement {
  key: string;
  /** `In`, `NotIn`, `Exists`, `DoesNotExist`, `Gt` or `Lt`. */
  operator: string;
  values?: string[];
}

export interface LabelSelector {
  matchLabels?: Record<string, string>;
  matchExpressions?: LabelRequirement[];
}

/** Labels that must all match, text such as `tier in (web),!canary`, or a workload's `spec.selector`. */
export type AnyLabelSelector = Record<string, string> | string | LabelSelector;

type Labels = Record<string, string> | undefined;

const OPERATORS: Record<string, string> = { '=': 'In', '==': 'In', '!=': 'NotIn', '>': 'Gt', '<': 'Lt' };
const KNOWN_OPERATORS = new Set(['In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt']);
const TERM =
  /\s*(?:(!)\s*)?([^\s!=<>(),]+)\s*(?:(==|!=|[=<>])\s*([^\s!=<>(),]*)\s*|(?<=\s)(in|notin)\s*\(([^()]*)\)\s*)?(,|$)/y;

function parse(text: string): LabelRequirement[] {
  const requirements: LabelRequirement[] = [];
  if (text.trim() === '') return requirements;
  const refuse = (why: string): Error => badRequest(`unable to parse requirement in ${JSON.stringify(text)}: ${why}`);
  TERM.lastIndex = 0;
  for (let more = true; more;) {
    const [, not, key, sign, value, word, list, comma] = TERM.exec(text) ?? [];
    if (key === undefined || (not && (sign ?? word))) {
      throw refuse('expected terms such as a=b, a!=b, a in (b,c), a notin (b,c), a or !a, between commas');
    }
    const values = sign ? [value!] : (list?.split(',').map((item) => item.trim()) ?? []);
    const [problem] = [...qualifiedName(key), ...values.flatMap(labelValue)];
    if (problem) throw refuse(problem);
    if ((sign === '<' || sign === '>') && !/^\d+$/.test(value!)) throw refuse(`${sign} needs an integer`);
    const operator = sign
      ? OPERATORS[sign]!
      : word
        ? word === 'in'
          ? 'In'
          : 'NotIn'
        : not
          ? 'DoesNotExist'
          : 'Exists';
    requirements.push({ key, operator, values });
    more = comma === ',';
  }
  return requirements;
}

function isRequirement(value: unknown): value is LabelRequirement {
  if (!isMap(value) || typeof value['key'] !== 'string') return false;
  return KNOWN_OPERATORS.has(value['operator'] as string) && Array.isArray(value['values'] ?? []);
}

/** Throws a 400 for a selector that cannot be read. */
export function labelRequirements(selector: AnyLabelSelector | undefined): LabelRequirement[] {
  if (typeof selector === 'string') return parse(selector);
  const requirements: LabelRequirement[] = [];
  for (const key in selector) {
    const value: unknown = (selector as Record<string, unknown>)[key];
    if (typeof value === 'string') requirements.push({ key, operator: 'In', values: [value] });
    else if (value === undefined || value === null) continue;
    else if (key === 'matchLabels' && isMap(value)) requirements.push(...labelRequirements(value));
    else if (key === 'matchExpressions' && Array.isArray(value) && value.every(isRequirement))
      requirements.push(...value);
    else throw badRequest(`invalid label selector: ${key} is ${JSON.stringify(value)}; label values are strings`);
  }
  return requirements;
}

function meets(labels: Labels, { key, operator, values }: LabelRequirement): boolean {
  const value = labels?.[key];
  if (typeof value !== 'string') return operator === 'NotIn' || operator === 'DoesNotExist';
  if (operator === 'In') return values?.includes(value) ?? false;
  if (operator === 'NotIn') return !values?.includes(value);
  if (operator === 'Gt') return /^\d+$/.test(value) && Number(value) > Number(values?.[0]);
  if (operator === 'Lt') return /^\d+$/.test(value) && Number(value) < Number(values?.[0]);
  return operator === 'Exists';
}

export function meetsAll(labels: Labels, requirements: readonly LabelRequirement[]): boolean {
  for (const requirement of requirements) if (!meets(labels, requirement)) return false;
  return true;
}

/** Whether the selector is only labels that must all match, or absent. */
export function isPlainSelector(selector: AnyLabelSelector | undefined): selector is Labels {
  if (typeof selector === 'string') return false;
  for (const key in selector) if (typeof (selector as Record<string, unknown>)[key] !== 'string') return false;
  return true;
}

/** For one test. Plain labels, by far the commonest selector, are compared as they are. */
export function matchesLabels(selector: AnyLabelSelector, labels: Labels): boolean {
  if (typeof selector === 'string') return meetsAll(labels, parse(selector));
  for (const key in selector) {
    const value: unknown = (selector as Record<string, unknown>)[key];
    if (typeof value !== 'string') return meetsAll(labels, labelRequirements(selector));
    if (labels?.[key] !== value) return false;
  }
  return true;
}

/** An empty or absent selector matches everything. */
export function labelMatcher(selector: AnyLabelSelector | undefined): (labels: Labels) => boolean {
  const requirements = labelRequirements(selector);
  return (labels) => meetsAll(labels, requirements);
}
