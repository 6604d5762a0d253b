import { once } from 'node:events';
import { valuesOf } from '#diff-text';
import {
  printable,
  printableJson,
  type EventFilter,
  type EventView,
  type History,
  type KubernetesEvent,
  type Window,
} from '#events';
import { formatRef } from '#kube';
import { InputError } from '#limits';

const PAGE_SIZE = 500;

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
export async function printEvents(
  history: History,
  filter: EventFilter,
  window: Window,
  json?: boolean,
): Promise<void> {
  const warnings = [...history.warnings, ...(await history.filterWarnings(filter))];
  for (const warning of warnings) console.error(`warning: ${warning}`);
  // A reader such as `head` may leave before the end.
  process.stdout.on('error', ({ code }: NodeJS.ErrnoException) => process.exit(code === 'EPIPE' ? 0 : 2));
  // An Event names a component, and not a user.
  const reported = filter.actor ? [] : history.kubernetesEvents(filter, window);
  const events = eventsIn(history, filter, window);
  const count = json ? await printJson(events, reported) : await printText(events, reported);
  if (count + reported.length === 0)
    console.error('No event matches. Without filters, relist inspect lists the kinds and actors in the log.');
}

async function* eventsIn(history: History, filter: EventFilter, { first, last }: Window): AsyncIterable<EventView> {
  for (let after: number | undefined = first - 1; after !== undefined;) {
    const page = await history.page({ ...filter, after, last, limit: PAGE_SIZE });
    yield* page.items;
    after = page.next;
  }
}

async function printJson(events: AsyncIterable<EventView>, reported: KubernetesEvent[]): Promise<number> {
  let count = 0;
  await write('{"items": [');
  for await (const event of events) {
    await write(`${count > 0 ? ',' : ''}\n${printableJson(event)}`);
    count++;
  }
  await write(reported.length > 0 ? `\n], "kubernetesEvents": ${printableJson(reported)}}\n` : '\n]}\n');
  return count;
}

/** A Kubernetes Event stands where it last happened. */
async function printText(events: AsyncIterable<EventView>, reported: KubernetesEvent[]): Promise<number> {
  const waiting = reported.toReversed();
  const writeLines = (lines: string[]): Promise<void> => write(`${lines.map(printable).join('\n')}\n`);
  // Its time is usually cut to the second, and it follows the writes that it reports on.
  const isBefore = (time = ''): boolean => (waiting.at(-1)?.time ?? '~').slice(0, 19) < time.slice(0, 19);
  let count = 0;
  for await (const event of events) {
    while (isBefore(event.time)) await writeLines(formatKubernetesEvent(waiting.pop()!));
    await writeLines(formatEvent(event));
    count++;
  }
  for (const event of waiting.reverse()) await writeLines(formatKubernetesEvent(event));
  return count;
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
    ...event.changes.map((field) => `${field.path}: ${valuesOf(field).join(' -> ')}`),
    event.gone && action !== 'delete' && 'the object is gone',
  ];
  return [
    [`#${sequence}`, time, what, `${file}:${line}`].filter(Boolean).join('  '),
    ...notes.flatMap((note) => (note ? `    ${note}` : [])),
  ];
}

function formatKubernetesEvent({
  time,
  type,
  reason,
  ref,
  source,
  message,
  count,
  firstTime,
}: KubernetesEvent): string[] {
  const repeats = count > 1 ? `, ${count} times${firstTime ? ` since ${firstTime}` : ''}` : '';
  const what = `${type} ${reason} for ${formatRef(ref)}${source ? ` from ${source}` : ''}${repeats}`;
  return [['Event', time, what].filter(Boolean).join('  '), `    ${message}`];
}
