import { formatRef, type ObjectRef } from '#kube';
import type { FieldChange, Occurrence, Trigger } from '#replay';
import { adviceFor, excerpts } from '#reporting';
import { code, codeBlock } from '#markdown';
import type { DivergenceDetail, DivergenceView } from '../views.js';
import { isTimed, type Wording, wordingOf } from './wording.js';

const MAX_ITEMS = 25;
const VALUE_CHARACTERS = 1000;

function some<T>(items: T[], write: (item: T) => string): string[] {
  const more = items.length - MAX_ITEMS;
  return [...items.slice(0, MAX_ITEMS).map(write), ...(more > 0 ? [`and ${more} more`] : [])];
}

function refs(objects: ObjectRef[]): string {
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

function describeChange({ object, path, expected, actual }: FieldChange, { evidence }: Wording): string {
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

function facts(divergence: DivergenceView): string[] {
  const { reconciler, subjects, trigger, blockers, orderings, needs, note } = divergence;
  return [
    `Reconciler: ${code(`${reconciler.name}@${reconciler.version}`)}`,
    `Kind: ${divergence.kind} (${code(divergence.cause)}), ${divergence.severity}`,
    `State: ${divergence.state}, first seen ${divergence.firstSeenAt}, last seen ${divergence.lastSeenAt}`,
    subjects.length > 0 && `Affected: ${refs(subjects)}`,
    trigger && `Trigger: ${describeTrigger(trigger)}`,
    blockers.length > 0 && `Blocked by: ${refs(blockers)}`,
    orderings && `List orders affected: ${orderings.affected} of ${orderings.tried}`,
    `Needs: ${needs.join(', ') || 'no perturbation'}`,
    divergence.whatIf && 'Found with what-if events, which the log does not hold',
    note && `Note: ${code(note)}`,
  ].filter((fact): fact is string => Boolean(fact));
}

function bullets(lines: string[]): string {
  return lines.map((line) => `- ${line}`).join('\n');
}

export function incidentSummary(divergence: DivergenceDetail): string {
  const { id, kind, summary, changes, occurrences, command } = divergence;
  const wording = wordingOf(divergence);
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [`## ${title}`, bullets(lines)] : [];
  const blocks = [
    // The title of an invariant holds its name, which is a user's text.
    `# ${kind === 'invariant' ? `The invariant ${code(divergence.cause)} is broken` : wording.title}`,
    codeBlock([summary]),
    bullets(facts(divergence)),
    ...section(
      wording.evidence[0],
      some(changes, (change) => describeChange(change, wording)),
    ),
    ...section('For how long', some(occurrences.filter(isTimed), describeOccurrence)),
    '## What to do',
    adviceFor(divergence),
    `To see it again, download ${code(`/api/v1/divergences/${id}/reproduction`)} from the Relist server as ${code(`${id}.json`)}, and run:`,
    codeBlock([command], 'sh'),
  ];
  return `${blocks.join('\n\n')}\n`;
}
