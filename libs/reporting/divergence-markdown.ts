// One divergence as Markdown: for a ticket, a pull request or an incident report. A log's text goes only into code.
import { formatRef, type ObjectRef } from '../kube/object.js';
import { code, codeBlock } from '../markdown/index.js';
import type { Divergence, FieldChange, Occurrence, Part, Trigger } from '../replay/report.js';
import { adviceFor } from './advice.js';
import { excerpts } from './excerpts.js';
import { isTimed, type Wording, wordingOf } from './wording.js';

type Found = Omit<Divergence, 'reproduction'>;

export interface MarkdownSetting {
  /** Of its heading. */
  level: number;
  /** Markdown for what only the caller knows of it, and for how to see it again. */
  facts?: string[];
  closing?: string[];
}

const MAX_ITEMS = 25;
const VALUE_CHARACTERS = 1000;

export function some<T>(items: T[], write: (item: T) => string): string[] {
  const more = items.length - MAX_ITEMS;
  return [...items.slice(0, MAX_ITEMS).map(write), ...(more > 0 ? [`and ${more} more`] : [])];
}

export function refs(objects: ObjectRef[]): string {
  return some(objects, (object) => code(formatRef(object))).join(', ');
}

function describeTrigger({ action, object, actor, time, file, line }: Trigger): string {
  const who = actor ? ` by ${code(actor)}` : '';
  const when = time ? ` at ${code(time)}` : '';
  return `${action ?? 'change'} of ${code(formatRef(object))}${who}${when} (${code(`${file}:${line}`)})`;
}

/** Empty for an absent value. */
function jsonOf(value: unknown): string {
  return value === null || value === undefined ? '' : JSON.stringify(value);
}

export function describeChange(
  { object, path, expected, actual }: FieldChange,
  { evidence }: Pick<Wording, 'evidence'>,
): string {
  const [, expectedLabel, actualLabel] = evidence;
  const [expectedText, actualText] = excerpts(jsonOf(expected), jsonOf(actual), VALUE_CHARACTERS);
  const value = (text: string): string => (text ? code(text) : 'absent');
  const values = expectedLabel
    ? [`${expectedLabel}: ${value(expectedText)}`, `${actualLabel}: ${value(actualText)}`]
    : [`${actualLabel}: ${code(String(actual))}`];
  return [`${code(formatRef(object))}${path ? ` ${code(path)}` : ''}`, ...values].join('\n  - ');
}

function describeOccurrence({ subject, staleFrom, staleUntil }: Occurrence): string {
  return `${code(formatRef(subject))} from ${code(staleFrom)} until ${staleUntil ? code(staleUntil) : 'the end of the log'}`;
}

function describePart({ key, summary, trigger }: Part): string {
  return `${code(key)}: ${code(summary)}${trigger ? `\n  - Trigger: ${describeTrigger(trigger)}` : ''}`;
}

function factsOf(divergence: Found): string[] {
  const { id, kind, cause, severity, subjects, trigger, blockers, orderings, needs, confirmed, inLog } = divergence;
  return [
    `Kind: ${kind} (${code(cause)}), ${severity}`,
    `Id: ${code(id)}`,
    subjects.length > 0 && `Affected: ${refs(subjects)}`,
    trigger && `Trigger: ${describeTrigger(trigger)}`,
    blockers.length > 0 && `Blocked by: ${refs(blockers)}`,
    orderings && `List orders affected: ${orderings.affected} of ${orderings.tried}`,
    inLog ? 'The log shows it by itself, with no reconciler' : `Needs: ${needs.join(', ') || 'no perturbation'}`,
    divergence.whatIf && 'Found with what-if events, which the log does not hold',
    confirmed !== undefined && `A real kube-apiserver ${confirmed ? 'shows it too' : 'does not show it'}`,
  ].filter((fact): fact is string => Boolean(fact));
}

export function bullets(lines: string[]): string {
  return lines.map((line) => `- ${line}`).join('\n');
}

export function heading(level: number, title: string): string {
  return `${'#'.repeat(level)} ${title}`;
}

/** Nothing if there are no lines. */
export function section(level: number, title: string, lines: string[]): string[] {
  return lines.length > 0 ? [heading(level, title), bullets(lines)] : [];
}

export function divergenceMarkdown(divergence: Found, { level, facts = [], closing = [] }: MarkdownSetting): string {
  const { kind, cause, summary, changes, occurrences, parts = [] } = divergence;
  const wording = wordingOf(divergence);
  const wrong = some(changes, (change) => describeChange(change, wording));
  const blocks = [
    // The title of an invariant holds its name, which is a user's text.
    heading(level, kind === 'invariant' ? `The invariant ${code(cause)} is broken` : wording.title),
    codeBlock([summary]),
    bullets([...facts, ...factsOf(divergence)]),
    ...section(level + 1, 'Its separate faults', parts.length > 1 ? some(parts, describePart) : []),
    ...section(level + 1, wording.evidence[0], wrong),
    ...section(level + 1, 'For how long', some(occurrences.filter(isTimed), describeOccurrence)),
    heading(level + 1, 'What to do'),
    adviceFor(divergence),
    ...closing,
  ];
  return blocks.join('\n\n');
}
