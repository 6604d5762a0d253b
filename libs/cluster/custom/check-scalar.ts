import type { Problems } from '../problems.js';
import type { Struct } from '../types.js';

/** Go matches in linear time and JavaScript does not, so a pattern that may backtrack badly gets only short text. */
const REPEATED_GROUP = /\)[*+{]/;
/** A group that starts with a dot and holds no other, as in a DNS name, can match a text in one way only. */
const DOTTED_GROUP = /\(\\\.[^.^|\\()]*(\([^.^|\\()]*\)\?)?\)[*+]/g;
const MAX_BACKTRACKING_LENGTH = 22;
/** Syntax that Go and JavaScript read differently: POSIX classes, flags, and escapes such as `\A` or `\pL`. */
const GO_ONLY = /\[:\^?[a-z]+:\]|\(\?[^:]|\\[AzpPQECsSa]|\\x\{|\[\^?\]/;
const DATE_TIME = /^\d{4}-\d\d-\d\dt\d\d:\d\d:\d\d(.\d+)?(z|[-+]\d\d:\d\d)/i;

const patterns = new WeakMap<object, RegExp | undefined>();

function compile(pattern: string): RegExp | undefined {
  try {
    return GO_ONLY.test(pattern) ? undefined : new RegExp(pattern);
  } catch {
    return undefined;
  }
}

/** False wherever the answer is in doubt. */
function breaksPattern(text: string, checks: Struct): boolean {
  if (typeof checks['pattern'] !== 'string' || /[^ -~\n\t]/.test(text)) return false;
  if (text.length > MAX_BACKTRACKING_LENGTH && REPEATED_GROUP.test(checks['pattern'].replace(DOTTED_GROUP, '')))
    return false;
  if (!patterns.has(checks)) patterns.set(checks, compile(checks['pattern']));
  return patterns.get(checks)?.test(text) === false;
}

export function checkString(text: string, checks: Struct, path: string, problems: Problems): void {
  const { minLength, maxLength, pattern, format } = checks;
  if (text.length > (maxLength ?? Infinity) && [...text].length > maxLength) problems.tooLong(path, maxLength);
  else if (text.length < minLength * 2 && [...text].length < minLength) {
    problems.invalid(path, text, `${path} in body should be at least ${minLength} chars long`);
  } else if (breaksPattern(text, checks)) problems.invalid(path, text, `${path} in body should match '${pattern}'`);
  if (format === 'date-time' && !DATE_TIME.test(text)) {
    const shown = JSON.stringify(text);
    problems.add(
      'FieldValueTypeInvalid',
      path,
      `Invalid value: ${shown}`,
      `${path} in body must be of type date-time: ${shown}`,
    );
  }
}

export function checkNumber(value: number, checks: Struct, path: string, problems: Problems): void {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf } = checks;
  const should = (demand: string): void => problems.invalid(path, value, `${path} in body should be ${demand}`);
  if (typeof minimum === 'number' && (exclusiveMinimum ? value <= minimum : value < minimum)) {
    should(`greater than ${exclusiveMinimum ? '' : 'or equal to '}${minimum}`);
  }
  if (typeof maximum === 'number' && (exclusiveMaximum ? value >= maximum : value > maximum)) {
    should(`less than ${exclusiveMaximum ? '' : 'or equal to '}${maximum}`);
  }
  if (Number.isInteger(multipleOf) && multipleOf > 0 && value % multipleOf !== 0) should(`a multiple of ${multipleOf}`);
}
