import { groupKind, type ObjectType } from '#kube';
import { silencesOf, type TimeRange } from './coverage.js';
import type { Finding } from './findings/finding.js';
import { groupBy, type Entry } from './history/entry.js';
import { compareText } from './history/order.js';
import type { Timeline } from './history/timeline.js';
import { sameKind } from './kind-names.js';
import { adviceFor, causeOf, platformOfActors, resourcesOf, type BodyAdvice, type Cause } from './missing-bodies.js';
import { printable } from './printable.js';
import type { Platform } from './provenance.js';
import { countSkipped, type SkipReason, type Tally } from './tally.js';
import type { Window } from './window.js';

/** What is in a log. */
export interface LogSummary {
  /** `audit`, `watch`, `snapshot` or `manifests`; several joined by `+`; or `empty`. */
  format: string;
  records: number;
  events: number;
  /** Events beyond one for each record that was not skipped, such as the `exists` before a first update. */
  inferred: number;
  /** Those that exist, with a body, at the end. */
  objects: number;
  from?: string;
  to?: string;
  /** Stretches of more than a minute without any record. */
  silences: TimeRange[];
  skipped: Record<string, number>;
  /** Events by `groupKind`. */
  kinds: Record<string, number>;
  actors: Record<string, number>;
  /** Successful writes whose result the log does not hold, by `groupKind`. */
  bodiless: Record<string, number>;
  /** If asked for. `records`, `inferred`, `skipped` and `warnings` are still the whole log's. */
  window?: Window;
  findings: Finding[];
  warnings: string[];
}

const MAX_KINDS_NAMED = 12;
const PROBLEMS: Record<Cause, (kinds: string) => string> = {
  policy: (kinds) =>
    `Writes to ${kinds} have no body (level Metadata, or truncated), so these kinds cannot be rebuilt.`,
  secret: (kinds) => `Writes to ${kinds} have no body, so that kind cannot be rebuilt.`,
  unrecorded: (kinds) => `Some writes to ${kinds} have no body.`,
  partial: (kinds) => `The log changes part of a ${kinds} that it never shows whole.`,
};

export function summarise(timeline: Timeline, tally: Tally, objects: number, findings: Finding[]): LogSummary {
  const { entries } = timeline;
  const skipped = { ...tally.skipped };
  for (const [reason, count] of Object.entries(timeline.skipped)) countSkipped(skipped, reason as SkipReason, count);
  return {
    format: tally.sources.join('+') || 'empty',
    records: tally.records,
    events: entries.length,
    inferred: entries.length - countRecords(entries),
    objects,
    from: tally.from,
    to: tally.to,
    silences: silencesOf(tally.covered),
    skipped: mostFirst(Object.entries(skipped)),
    ...countsOf(entries),
    findings,
    warnings: allWarnings(timeline, tally),
  };
}

/** The summary of a whole log, with the counts and times of these entries instead. */
export function narrowed(summary: LogSummary, entries: Entry[], window: Window): LogSummary {
  const { fromTime = '', toTime = '~' } = window;
  const clipped = ({ from, to }: TimeRange): TimeRange[] =>
    from <= toTime && to >= fromTime
      ? [{ from: from > fromTime ? from : fromTime, to: to < toTime ? to : toTime }]
      : [];
  const [span] = summary.from && summary.to ? clipped({ from: summary.from, to: summary.to }) : [];
  const silences = summary.silences.flatMap(clipped);
  return { ...summary, ...countsOf(entries), events: entries.length, from: span?.from, to: span?.to, silences, window };
}

function countRecords(entries: Entry[]): number {
  const lastPosition = entries.reduce((last, { record }) => Math.max(last, record.position), 0);
  const isUsed = new Uint8Array(lastPosition + 1);
  for (const { record } of entries) isUsed[record.position] = 1;
  return isUsed.reduce((count, used) => count + used, 0);
}

function countsOf(entries: Entry[]): Pick<LogSummary, 'kinds' | 'actors' | 'bodiless'> {
  const kindOf = ({ ref }: Entry): string => groupKind(ref);
  const bodiless = entries.filter((entry) => entry.bodiless);
  return {
    kinds: countBy(entries, kindOf),
    actors: countBy(entries, ({ actor }) => actor),
    bodiless: countBy(bodiless, kindOf),
  };
}

export function allWarnings(timeline: Timeline, tally: Tally): string[] {
  return [...contentWarnings(timeline, tally).map(printable), ...readingWarnings(timeline, tally)];
}

export function readingWarnings({ refs }: Timeline, { warnings, omittedWarnings }: Tally): string[] {
  const unscoped = printable([...refs.unscoped].slice(0, MAX_KINDS_NAMED).join(', '));
  const scope =
    `Manifests of ${unscoped} have no namespace, and are taken to be cluster-scoped. ` +
    'If they are not, give them a namespace or add their CustomResourceDefinition to the log.';
  return [
    ...(unscoped ? [scope] : []),
    ...warnings,
    ...(omittedWarnings > 0 ? [`${omittedWarnings} more warnings are not shown.`] : []),
  ];
}

/** The reconcilers, by name, whose main kind the log has events for. */
export function suitedReconcilers(
  summary: Pick<LogSummary, 'kinds'>,
  reconcilers: readonly { name: string; kinds: readonly ObjectType[] }[],
): string[] {
  const logged = Object.keys(summary.kinds);
  return reconcilers
    .filter(({ kinds: [main] }) => main && logged.some((kind) => sameKind(kind, groupKind(main))))
    .map(({ name }) => name);
}

function platformOf({ entries }: Timeline, { clusters }: Tally): Platform | undefined {
  return clusters?.[0]?.platform ?? platformOfActors(actorsIn(entries));
}

function* actorsIn(entries: Entry[]): Generator<string | undefined> {
  for (const { actor } of entries) yield actor;
}

function causeIn({ watchedKinds }: Timeline, entry: Entry): Cause {
  return causeOf(entry, watchedKinds.has(groupKind(entry.ref)));
}

export function bodyAdviceOf(timeline: Timeline, tally: Tally): BodyAdvice {
  const platform = platformOf(timeline, tally);
  const bodiless = timeline.entries.filter((entry) => entry.bodiless);
  const byKind = [...groupBy(bodiless, ({ ref }) => groupKind(ref))].map(([kind, writes]) => {
    const write = writes.find((entry) => causeIn(timeline, entry) !== 'partial') ?? writes[0]!;
    return [kind, adviceFor(causeIn(timeline, write), platform, resourcesOf([write]))];
  });
  return { byKind: Object.fromEntries(byKind), otherwise: adviceFor('policy', platform, '') };
}

/** The advice for a `groupKind`, which the log may know only by its plural. */
export function adviceOn({ byKind, otherwise }: BodyAdvice, kind: string): string {
  return Object.entries(byKind).find(([logged]) => sameKind(logged, kind))?.[1] ?? otherwise;
}

function contentWarnings(timeline: Timeline, tally: Tally): string[] {
  const { entries } = timeline;
  const platform = platformOf(timeline, tally);
  const bodiless = groupBy(
    entries.filter((entry) => entry.bodiless),
    (entry) => causeIn(timeline, entry),
  );
  const warnings = (['policy', 'secret', 'unrecorded', 'partial'] as const).flatMap((cause) => {
    const writes = bodiless.get(cause);
    return writes ? `${PROBLEMS[cause](kindsOf(writes))} ${adviceFor(cause, platform, resourcesOf(writes))}` : [];
  });
  const hasNoBody = warnings.length === 0 && !entries.some(({ result }) => result);
  if (hasNoBody && tally.sources.includes('audit') && hasOnlyBodilessCalls(tally)) {
    warnings.push(
      'The log holds no successful write with a body, so no object can be rebuilt. If the audit policy is at level ' +
        `Metadata, writes will have no bodies either. ${adviceFor('policy', platform, '')}`,
    );
  }
  const sent = entries.filter(
    ({ record: { head }, result }) =>
      result && !head.resourceVersion && (head.form === 'request' || (head.form === 'patch' && !head.subresource)),
  );
  if (sent.length > 0) {
    warnings.push(
      `Writes to ${kindsOf(sent)} are logged at level Request, so they are rebuilt from what was sent, without the server's defaults.`,
    );
  }
  return warnings;
}

function hasOnlyBodilessCalls({ records, skipped }: Tally): boolean {
  return records > (skipped['dry-run'] ?? 0);
}

function kindsOf(entries: Entry[]): string {
  const kinds = Object.keys(countBy(entries, ({ ref }) => groupKind(ref)));
  const more = kinds.length > MAX_KINDS_NAMED ? ` and ${kinds.length - MAX_KINDS_NAMED} more kinds` : '';
  return kinds.slice(0, MAX_KINDS_NAMED).join(', ') + more;
}

/** Entries without a key are left out. */
function countBy(entries: Entry[], keyOf: (entry: Entry) => string | undefined): Record<string, number> {
  const counts = new Map<string, number>();
  for (const entry of entries) {
    const key = keyOf(entry);
    if (key) counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  return mostFirst([...counts]);
}

function mostFirst(counts: [string, number][]): Record<string, number> {
  return Object.fromEntries(counts.sort(([a, aCount], [b, bCount]) => bCount - aCount || compareText(a, b)));
}
