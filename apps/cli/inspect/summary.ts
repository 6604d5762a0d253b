import { printable, SKIP_REASONS, type LogSummary, type Window } from '#events';

const MAX_ROWS = 15;

export function formatSummary(summary: LogSummary, reconcilers: string[]): string {
  const { format, records, events, objects, from, to, silences, findings, warnings, window } = summary;
  const bodiless = new Map(Object.entries(summary.bodiless));
  const lines = [
    `Format       ${format}`,
    ...(window ? [`Window       ${windowText(window)}; Records, Skipped and Warnings are the whole log's`] : []),
    `Time span    ${from && to ? `${toSeconds(from)} to ${toSeconds(to)}` : `none: the log has no times${window ? ' there' : ''}`}`,
    `Records      ${records}`,
    `Events       ${events}`,
    `Objects      ${objects} at the end`,
    `Reconcilers  ${reconcilers.join(', ') || 'no built-in one handles these kinds'}`,
    ...(silences.length > 0
      ? [`Silences     ${silences.length} of more than a minute, the first from ${toSeconds(silences[0]!.from)}`]
      : []),
    ...table('Kinds', summary.kinds, (kind) =>
      bodiless.has(kind) ? `${kind} (${bodiless.get(kind)} without a body)` : kind,
    ),
    ...table('Actors', summary.actors, (actor) => actor),
    ...table('Skipped', summary.skipped, (reason) => `${reason}: ${SKIP_REASONS[reason as keyof typeof SKIP_REASONS]}`),
    ...(warnings.length > 0 ? ['', 'Warnings', ...warnings.map((warning) => `  ${warning}`)] : []),
    '',
    findings.length > 0 ? 'Findings' : 'No findings.',
    ...findings.flatMap(({ kind, summary, file, line, sequence }) => [
      `  ${kind}: ${summary}`,
      `    first at event ${sequence}, ${file}:${line}`,
    ]),
  ];
  return lines.map(printable).join('\n');
}

function windowText({ first, last }: Window): string {
  return first <= last ? `events ${first} to ${last}` : 'no events';
}

function toSeconds(time: string): string {
  return `${time.slice(0, 19)}Z`;
}

function table(title: string, counts: Record<string, number>, label: (key: string) => string): string[] {
  const rows = Object.entries(counts);
  if (rows.length === 0) return [];
  const more = rows.length > MAX_ROWS ? [`           and ${rows.length - MAX_ROWS} more, which --json lists`] : [];
  return [
    '',
    title,
    ...rows.slice(0, MAX_ROWS).map(([key, count]) => `${String(count).padStart(9)}  ${label(key)}`),
    ...more,
  ];
}
