// Turns a refusal into a sentence for each control, in the form's own words.
import { capitalized } from '../core/format.js';
import type { FieldProblem } from '../core/problems.js';

type Control = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;

/** How the validator starts a complaint about a value's type or size, which is meant for programs. */
const VALIDATOR_WORDS = /^(Invalid (input|option)|Too (big|small)|Unrecognized key)/;

export function controlsOf(form: HTMLFormElement): Control[] {
  return [...form.querySelectorAll<Control>('input[name], select[name], textarea[name]')];
}

function sentence(text: string): string {
  // The server's text follows the name of its field.
  const whole = /^(is|must) /.test(text) ? `It ${text}` : capitalized(text);
  return whole + (/[.?]$/.test(text) ? '' : '.');
}

/** A control says what it takes in `data-takes`. */
function requestOf(control: Control): string {
  return control.dataset.takes ? `Give ${control.dataset.takes}.` : 'This value cannot be used here.';
}

/** By the controls' own attributes, before anything is sent. */
export function unmetConstraints(form: HTMLFormElement): Record<string, string> {
  const errors: Record<string, string> = {};
  for (const control of controlsOf(form)) {
    if (control.required && control.value.trim() === '') errors[control.name] = 'Fill this in.';
    else if (!control.validity.valid) errors[control.name] = requestOf(control);
  }
  return errors;
}

/** `steps` lead into a list that was typed as YAML, such as `0`, `for`, `kind`. */
function aboutEntry([index, ...steps]: string[], message: string): string {
  const entry = `Entry ${Number(index) + 1}`;
  const unknown = /^Unrecognized keys?: (.+)/.exec(message)?.[1];
  if (unknown) return `${entry} cannot have ${unknown}.`;
  if (steps.length === 0) return `${entry} must be a map of fields.`;
  const key = `"${steps.join('.')}"`;
  if (VALIDATOR_WORDS.test(message)) return `${entry} lacks a valid ${key}.`;
  return sentence(`${entry}, ${key}: ${message}`);
}

/** Undefined unless every problem is about a control that the form has. */
export function errorsByControl(form: HTMLFormElement, problems: FieldProblem[]): Record<string, string> | undefined {
  const controls = controlsOf(form);
  const errors: Record<string, string> = {};
  for (const { field, message } of problems) {
    const steps = field.split('.');
    const named = (step: string): Control | undefined => controls.find(({ name }) => name === step);
    const depth = steps.findIndex(named);
    const control = named(steps[depth] ?? '');
    if (!control) return undefined;
    const within = steps.slice(depth + 1);
    if (within.length > 0 && control instanceof HTMLTextAreaElement)
      errors[control.name] ??= aboutEntry(within, message);
    else errors[control.name] ??= VALIDATOR_WORDS.test(message) ? requestOf(control) : sentence(message);
  }
  return problems.length > 0 ? errors : undefined;
}
