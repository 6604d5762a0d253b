import { createHash } from 'node:crypto';
import { formatKey, formatRef, groupKind, refId, type ObjectRef } from '#kube';
import { enumerate, triggerOf, type Finding } from '#oracles';
import { PERTURBATIONS, type Choice, type Perturbation } from '#runtime';
import type { Reconciler } from '#sdk';
import type { Divergence, Reproduction } from './report.js';
import type { Case } from './trial/judge.js';

const MOST_CHANGES = 200;
const MOST_OCCURRENCES = 1000;

export interface Cause {
  kind: string;
  cause: string;
  subjectKind: string;
  triggerKind?: string;
}

/** Stored divergences are followed by this id, so what goes into it must never change. */
export function divergenceId(reconcilerName: string, { kind, cause, subjectKind, triggerKind }: Cause): string {
  return createHash('sha256')
    .update(JSON.stringify([reconcilerName, kind, cause, subjectKind, triggerKind ?? '']))
    .digest('hex')
    .slice(0, 12);
}

const knownIds = new Map<string, string>();

export function idOfFinding(reconcilerName: string, finding: Finding): string {
  const subjectKind = finding.subjectKind ?? groupKind(finding.subject);
  const key = `${reconcilerName} ${finding.kind} ${finding.cause} ${subjectKind} ${finding.triggerKind}`;
  if (!knownIds.has(key)) knownIds.set(key, divergenceId(reconcilerName, { ...finding, subjectKind }));
  return knownIds.get(key)!;
}

export function reproductionOf(
  id: string,
  { name, version }: Reconciler,
  subject: Case,
  choices: readonly Choice[],
): Reproduction {
  return {
    format: 'relist-reproduction',
    formatVersion: 1,
    id,
    reconciler: { name, version: version! },
    ...subject,
    choices: [...choices],
  };
}

export function perturbationsOf(choices: readonly Choice[]): Perturbation[] {
  return PERTURBATIONS.filter((name) => choices.some(({ perturbation }) => perturbation === name));
}

/** Makes one divergence of a trial's findings with one id. Where some are errors, the warnings are left out. */
export function divergenceOf(
  alike: readonly Finding[],
  reconciler: Reconciler,
  subject: Case,
  choices: readonly Choice[],
): Divergence {
  const errors = alike.filter(({ severity }) => severity === 'error');
  const findings = errors.length > 0 ? errors : alike;
  const first = findings[0]!;
  const id = idOfFinding(reconciler.name, first);
  const appearances = new Map(subject.events.toReversed().map((event) => [refId(event.ref), event]));
  // What goes wrong at the start has no event before it, so point at where the subject comes from.
  const triggerFor = (finding: Finding): Finding['trigger'] =>
    finding.trigger ?? triggerOf(appearances.get(refId(finding.subject)));
  const occurrences = uniqueBy(findings, (finding) => `${refId(finding.subject)} ${finding.trigger?.sequence}`);
  return {
    id,
    kind: first.kind,
    cause: first.cause,
    severity: first.severity,
    summary: summaryOf(findings),
    subjects: uniqueRefs(findings.map((finding) => finding.subject)),
    trigger: triggerFor(first),
    occurrences: occurrences.slice(0, MOST_OCCURRENCES).map((finding) => ({
      subject: finding.subject,
      trigger: triggerFor(finding),
      staleFrom: new Date(finding.fromMs).toISOString(),
      staleUntil: finding.untilMs === undefined ? null : new Date(finding.untilMs).toISOString(),
    })),
    blockers: uniqueRefs(findings.flatMap(({ blockers }) => blockers ?? [])),
    orderings: first.orderings,
    delivery: first.delivery,
    needs: perturbationsOf(choices),
    trialsAffected: 1,
    whatIf: false,
    changes: uniqueBy(
      findings.flatMap(({ changes }) => changes),
      ({ object, path }) => `${refId(object)} ${path}`,
    ).slice(0, MOST_CHANGES),
    reproduction: reproductionOf(id, reconciler, subject, choices),
  };
}

/** The first finding's sentence speaks for all that it is true of. */
function summaryOf(findings: readonly Finding[]): string {
  const first = findings[0]!;
  const sentence = first.summarize('');
  const same = uniqueRefs(
    findings.filter((finding) => finding.summarize('') === sentence).map(({ subject }) => subject),
  );
  const covered = new Set(same.map(refId));
  const others = uniqueRefs(findings.map(({ subject }) => subject)).filter((ref) => !covered.has(refId(ref)));
  const names = (refs: ObjectRef[]): string =>
    enumerate(refs.map((ref, index) => (ref.kind === refs[index - 1]?.kind ? formatKey(ref) : formatRef(ref))));
  const summary = first.summarize(names(same)).replace(/\.+$/, '');
  return others.length > 0 ? `${summary}; likewise ${names(others)}.` : `${summary}.`;
}

function uniqueRefs(refs: readonly ObjectRef[]): ObjectRef[] {
  return uniqueBy(refs, refId).sort((a, b) => (refId(a) < refId(b) ? -1 : 1));
}

function uniqueBy<T>(items: readonly T[], keyOf: (item: T) => string): T[] {
  const seen = new Set<string>();
  return items.filter((item) => !seen.has(keyOf(item)) && seen.add(keyOf(item)));
}
