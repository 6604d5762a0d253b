import { printable, type FieldChange, type Moment, type ObjectChange, type StateDiff } from '#events';
import { formatRef } from '#kube';
import { code, oneLine } from '#markdown';
import { excerpts } from '#reporting';

const MAX_VALUE_LENGTH = 160;
const MAX_ACTORS = 4;
const MAX_FIELDS_IN_MARKDOWN = 30;
const INCOMPLETE = 'the log lacks the object at one of the two moments, so fields may be missing';

type Quote = (text: string) => string;

/** The two values of a field, cut around the place where they differ. */
export function valuesOf({ before, after }: FieldChange): string[] {
  const textOf = (value: unknown): string => (value === undefined ? '(absent)' : JSON.stringify(value));
  return excerpts(textOf(before), textOf(after), MAX_VALUE_LENGTH);
}

function momentText({ sequence, time }: Moment): string {
  const event = sequence === 0 ? 'the start' : `event ${sequence}`;
  return time ? `${time} (${event})` : event;
}

function headline({ from, to, items }: StateDiff): string {
  const kinds = [...new Set(items.map(({ change }) => change))].sort();
  const counts = kinds.map((kind) => `${items.filter(({ change }) => change === kind).length} ${kind}`);
  return `From ${momentText(from)} to ${momentText(to)}: ${counts.join(', ') || 'nothing changed'}.`;
}

function authorship({ actors, writes, sequence, time }: ObjectChange, quote: Quote): string {
  const more = actors.length > MAX_ACTORS ? ` and ${actors.length - MAX_ACTORS} more` : '';
  const by = actors.length > 0 ? ` by ${actors.slice(0, MAX_ACTORS).map(quote).join(', ')}${more}` : '';
  const which = writes > 1 ? `${writes} writes, the last is ` : '';
  return `${by} (${which}event ${sequence}${time ? `, ${time}` : ''})`;
}

/** Only where the object's own line does not say it. */
function fieldAuthor({ actors }: ObjectChange, { actor, sequence }: FieldChange, quote: Quote): string {
  return actors.length > 1 && actor ? ` (by ${quote(actor)}, event ${sequence})` : '';
}

export function formatDiff(diff: StateDiff): string {
  const objects = diff.items.flatMap((item) => [
    `${item.change} ${formatRef(item.ref)}${authorship(item, String)}`,
    ...item.changes.map(
      (field) => `    ${field.path}: ${valuesOf(field).join(' -> ')}${fieldAuthor(item, field, String)}`,
    ),
    ...(item.incomplete ? [`    ${INCOMPLETE}`] : []),
  ]);
  return [headline(diff), ...(objects.length > 0 ? ['', ...objects] : [])].map(printable).join('\n');
}

export function diffMarkdown(diff: StateDiff, warnings: readonly string[]): string {
  const objects = diff.items.flatMap((item) => {
    const fields = item.changes.slice(0, MAX_FIELDS_IN_MARKDOWN);
    const omitted = item.changes.length - fields.length;
    return [
      `- **${item.change}** ${code(formatRef(item.ref))}${authorship(item, code)}`,
      ...fields.map(
        (field) => `  - ${code(field.path)}: ${valuesOf(field).map(code).join(' → ')}${fieldAuthor(item, field, code)}`,
      ),
      ...(omitted > 0 ? [`  - and ${omitted} more fields`] : []),
      ...(item.incomplete ? [`  - ${INCOMPLETE}`] : []),
    ];
  });
  const more = diff.next ? ['', 'More objects changed than are listed here.'] : [];
  const notes =
    warnings.length > 0 ? ['', '## About the log', '', ...warnings.map((warning) => `- ${code(warning)}`)] : [];
  return `${['# What changed', '', oneLine(headline(diff)), '', ...objects, ...more, ...notes].join('\n').trimEnd()}\n`;
}
