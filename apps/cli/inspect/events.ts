import { once } from 'node:events';
import { printable, printableJson, type EventFilter, type EventView, type History } from '#events';
import { formatRef } from '#kube';
import { InputError } from '#limits';
import { excerpts } from '#reporting';

const PAGE_SIZE = 500;
const MAX_VALUE_LENGTH = 160;

export function filterOfObject(text: string): EventFilter {
  const parts = text.split(/[/ ]/);
  if (parts.length < 2 || parts.length > 3 || !parts[0] || !parts.at(-1)) {
    throw new InputError(
      `--object takes KIND/NAMESPACE/NAME or KIND/NAME, such as Service/shop/web, not "${printable(text)}".`,
    );
  }
  return { kind: parts[0], name: parts.at(-1), ...(parts.length === 3 && { namespace: parts[1] }) };
}

/** A page at a time, so that a long log is never held whole. */
export async function printEvents(history: History, filter: EventFilter, json?: boolean): Promise<void> {
  const warnings = [...history.warnings, ...(await history.filterWarnings(filter))];
  for (const warning of warnings) console.error(`warning: ${warning}`);
  // A reader such as `head` may leave before the end.
  process.stdout.on('error', ({ code }: NodeJS.ErrnoException) => process.exit(code === 'EPIPE' ? 0 : 2));
  let count = 0;
  if (json) await write('{"items": [');
  for (let after: number | undefined = 0; after !== undefined;) {
    const page = await history.page({ ...filter, after, limit: PAGE_SIZE });
    for (const event of page.items) {
      await write(
        json ? `${count > 0 ? ',' : ''}\n${printableJson(event)}` : `${formatEvent(event).map(printable).join('\n')}\n`,
      );
      count++;
    }
    after = page.next;
  }
  if (json) await write('\n]}\n');
  if (count === 0)
    console.error('No event matches. Without filters, relist inspect lists the kinds and actors in the log.');
}

async function write(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}

function formatEvent(event: EventView): string[] {
  const { sequence, time, action, ref, subresource, actor, file, line, refusal } = event;
  const what = `${action} ${formatRef(ref)}${subresource ? ` (${subresource})` : ''}${actor ? ` by ${actor}` : ''}`;
  const notes = [
    refusal && `refused: ${refusal.code} ${refusal.reason}${refusal.message && `: ${refusal.message}`}`,
    event.bodiless && 'the log does not hold the result',
    ...event.changes.map(({ path, before, after }) => `${path}: ${formatValues(before, after)}`),
    event.gone && action !== 'delete' && 'the object is gone',
  ];
  return [
    [`#${sequence}`, time, what, `${file}:${line}`].filter(Boolean).join('  '),
    ...notes.flatMap((note) => (note ? `    ${note}` : [])),
  ];
}

function formatValues(before: unknown, after: unknown): string {
  const textOf = (value: unknown): string => (value === undefined ? '(absent)' : JSON.stringify(value));
  return excerpts(textOf(before), textOf(after), MAX_VALUE_LENGTH).join(' -> ');
}
