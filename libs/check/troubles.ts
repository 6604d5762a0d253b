// The log's own findings, as divergences.
import {
  changesBetween,
  DETECTORS,
  evidenceIn,
  type Clue,
  type Evidence,
  type HistoryEvent,
  type Trouble,
} from '#events';
import { groupKind } from '#kube';
import { shapeOf, triggerOf, type FieldChange, type Finding } from '#oracles';
import type { Divergence } from '#replay';
import { groupBy, uniqueBy } from '#trial';
import { divergenceInLog, type Excerpt } from './divergence.js';
import { hasStopped, withoutStragglers, type Moment } from './pace.js';

const MOST_DIVERGENCES_OF_KIND = 100;
const MOST_SUBJECTS = 100;
const MOST_FIELDS = 10;
/** How many of the last writes a reproduction may take, tried in turn. */
const EXCERPT_LENGTHS = [1, 3, 8, 10, 20, 50, 60, 1000];

export interface Sought {
  evidence: Evidence;
  end: Moment;
  /** What ended before this event was reported earlier. */
  firstNew: number;
}

export async function troublesIn(sought: Sought): Promise<{ divergences: Divergence[]; warnings: string[] }> {
  const { evidence, end, firstNew } = sought;
  const isCurrent = (run: Clue[]): boolean => run.at(-1)!.sequence >= firstNew || !hasStopped(run, end);
  const divergences: Divergence[] = [];
  const warnings: string[] = [];
  for (const [kind, detect] of Object.entries(DETECTORS)) {
    const select = (runs: Clue[][]): Clue[][] =>
      (kind === 'hot-loop' ? runs.map(withoutStragglers) : runs).filter(isCurrent).reverse();
    const troubles = await detect({ ...evidence, select });
    troubles.sort((a, b) => b.count - a.count || a.sequence - b.sequence);
    const causes = groupBy(troubles, identityOf);
    for (const cause of causes.slice(0, MOST_DIVERGENCES_OF_KIND)) {
      const findings: Finding[] = [];
      for (const trouble of cause.slice(0, MOST_SUBJECTS)) findings.push(...(await findingsOf(trouble, sought)));
      divergences.push(divergenceInLog(findings, await excerptOf(cause[0]!, evidence)));
      if (cause.length > MOST_SUBJECTS)
        warnings.push(`One ${kind} touches ${cause.length} objects, and only ${MOST_SUBJECTS} are named.`);
    }
    if (causes.length > MOST_DIVERGENCES_OF_KIND)
      warnings.push(`${causes.length - MOST_DIVERGENCES_OF_KIND} more of the kind ${kind} are not listed.`);
  }
  return { divergences, warnings };
}

function identityOf({ object, signature }: Trouble): string {
  return JSON.stringify([groupKind(object), ...signature]);
}

function causeOf({ kind, signature, entries }: Trouble): string {
  if (kind === 'hot-loop') return signature.length > 1 ? 'fighting' : 'self-triggering';
  if (kind === 'stuck-deletion') return signature.length > 0 ? 'finalizer' : 'grace-period';
  return String(entries[0]!.refusal!.code);
}

/** One for each object. */
async function findingsOf(trouble: Trouble, { evidence, end }: Sought): Promise<Finding[]> {
  const { kind, entries, summary } = trouble;
  const isOver = kind !== 'stuck-deletion' && hasStopped(entries, end);
  const findings: Finding[] = [];
  for (const own of groupBy(entries, ({ id }) => id).slice(0, MOST_SUBJECTS)) {
    const [first, ...latest] = await evidence.load([own[0]!, ...own.slice(-2)]);
    const changes = changesOf(kind, latest);
    findings.push({
      kind,
      cause: causeOf(trouble),
      severity: 'error',
      subject: first!.ref,
      triggerKind: JSON.stringify(trouble.signature),
      trigger: triggerOf(first),
      summarize: () => summary,
      changes,
      marks: kind === 'hot-loop' ? changes.map(({ object, path }) => shapeOf(object.kind, path)) : [],
      fromMs: msOf(kind === 'stuck-deletion' ? trouble.from : first!.time),
      untilMs: isOver ? msOf(own.at(-1)!.time) : undefined,
    });
  }
  return findings;
}

function msOf(time: string | undefined): number {
  return time ? Date.parse(time) : 0;
}

function changesOf(kind: Trouble['kind'], latest: HistoryEvent[]): FieldChange[] {
  const { ref: object, refusal, after } = latest.at(-1)!;
  if (refusal) return [{ object, path: '', expected: null, actual: refusal.message || refusal.reason }];
  if (kind === 'stuck-deletion') {
    const { finalizers } = after!.metadata;
    const path = finalizers?.length ? 'metadata.finalizers' : '';
    return [{ object, path, expected: null, actual: path ? finalizers : 'terminating' }];
  }
  const fields = latest.flatMap((event) =>
    event.before && event.after ? changesBetween(event.before, event.after) : [],
  );
  return uniqueBy(fields, ({ path }) => path)
    .slice(0, MOST_FIELDS)
    .map((field) => ({ object, path: field.path, expected: field.before ?? null, actual: field.after ?? null }));
}

/** The fewest of its last events in which the same trouble is found. */
async function excerptOf(trouble: Trouble, { load, endTime }: Evidence): Promise<Excerpt> {
  const excerpt = { invariants: [], check: { endTime } };
  let events: HistoryEvent[] = [];
  for (const length of EXCERPT_LENGTHS) {
    events = await load(trouble.entries.slice(-length));
    const found = await DETECTORS[trouble.kind](evidenceIn(events, endTime));
    if (found.some((other) => identityOf(other) === identityOf(trouble)))
      return { ...excerpt, events, isMinimal: true };
  }
  return { ...excerpt, events, isMinimal: false };
}
