import { createHash } from 'node:crypto';
import { formatKey, formatRef, groupKind, refId, type ObjectRef } from '#kube';
import { triggerOf, type Finding, type Trigger } from '#oracles';
import { enumerate, groupBy, perturbationsOf, uniqueBy, type Choice, type Driver } from '#trial';
import { suggestedFor } from './expectations.js';
import type { Case } from './lab/setting.js';
import type { Divergence, Part, Reproduction } from './report.js';

const MOST_CHANGES = 200;
const MOST_OCCURRENCES = 1000;
const MOST_PARTS = 50;

type Named = Pick<Driver, 'name' | 'version'>;

/** A divergence, with the marks by which each of its parts is known in another trial. */
export interface Explained {
  divergence: Divergence;
  marks: string[][];
}

const knownIds = new Map<string, string>();

/** Stored divergences are followed by this id, so what goes into it must never change. */
export function idOfFinding(
  reconcilerName: string,
  {
    kind,
    cause,
    subject,
    subjectKind,
    triggerKind,
  }: Pick<Finding, 'kind' | 'cause' | 'subject' | 'subjectKind' | 'triggerKind'>,
): string {
  const text = JSON.stringify([
    reconcilerName,
    kind,
    cause,
    subjectKind ?? (subject ? groupKind(subject) : ''),
    triggerKind ?? '',
  ]);
  const id = knownIds.get(text) ?? digest(text);
  knownIds.set(text, id);
  return id;
}

export function reproductionOf(
  id: string,
  { name, version }: Named,
  given: Case,
  choices: readonly Choice[],
): Reproduction {
  return {
    format: 'relist-reproduction',
    formatVersion: 1,
    id,
    reconciler: { name, version },
    ...given,
    choices: [...choices],
  };
}

/** Where some are errors, the warnings are left out. */
export function gravest(findings: readonly Finding[]): readonly Finding[] {
  const errors = findings.filter(({ severity }) => severity === 'error');
  return errors.length > 0 ? errors : findings;
}

/** Makes one divergence of a trial's findings with one id. Its headline is that of its first part. */
export function divergenceOf(
  findings: readonly Finding[],
  reconciler: Named,
  given: Case,
  choices: readonly Choice[],
): Explained {
  const first = findings[0]!;
  const id = idOfFinding(reconciler.name, first);
  const appearances = new Map(given.events.toReversed().map((event) => [refId(event.ref), event]));
  // What goes wrong at the start has no event before it, so point at where the subject comes from.
  const triggerFor = ({ trigger, subject }: Finding): Trigger | undefined =>
    trigger ?? triggerOf(subject && appearances.get(refId(subject)));
  const faults = separateFaults(findings).slice(0, MOST_PARTS);
  const parts = faults.map((fault): Part => {
    const { changes, subject, marks } = fault[0]!;
    return {
      key: digest(marks?.[0] ?? '').slice(0, 8),
      kind: changes[0]?.object.kind ?? subject?.kind ?? '',
      path: changes[0]?.path ?? '',
      summary: summaryOf(fault),
      subjects: subjectsOf(fault),
      trigger: triggerFor(fault[0]!),
    };
  });
  const occurrences = findings.flatMap((finding) => {
    const { subject, fromMs, untilMs } = finding;
    const staleUntil = untilMs === undefined ? null : new Date(untilMs).toISOString();
    return subject
      ? { subject, trigger: triggerFor(finding), staleFrom: new Date(fromMs).toISOString(), staleUntil }
      : [];
  });
  const formerIds = findings.flatMap(({ formerly, subject }) =>
    formerly ? idOfFinding(reconciler.name, { ...formerly, subject }) : [],
  );
  const divergence: Divergence = {
    id,
    formerIds: formerIds.length > 0 ? [...new Set(formerIds)] : undefined,
    kind: first.kind,
    cause: first.cause,
    severity: first.severity,
    summary: parts[0]!.summary,
    subjects: subjectsOf(findings),
    trigger: triggerFor(first),
    parts,
    occurrences: uniqueBy(occurrences, ({ subject, trigger }) => `${refId(subject)} ${trigger?.sequence}`).slice(
      0,
      MOST_OCCURRENCES,
    ),
    blockers: sortedRefs(findings.flatMap(({ blockers }) => blockers ?? [])),
    orderings: first.orderings,
    delivery: first.delivery,
    location: first.location ?? first.request?.location,
    stack: first.stack,
    needs: perturbationsOf(choices),
    trialsAffected: 1,
    whatIf: false,
    changes: uniqueChanges(findings.flatMap(({ changes }) => changes)),
    expect: suggestedFor(faults[0]!),
    minimal: false,
    reproduction: reproductionOf(id, reconciler, given, choices),
  };
  return { divergence, marks: faults.map((fault) => [...new Set(fault.flatMap(marksOf))]) };
}

/** Adds the faults that another trial shows under the same id. */
export function withOtherParts(known: Explained, other: Explained): Explained {
  const covered = new Set(known.marks.flat());
  const fresh = [...other.marks.keys()].filter((index) => !other.marks[index]!.some((mark) => covered.has(mark)));
  if (fresh.length === 0) return known;
  const { divergence } = known;
  const added = fresh.flatMap((index) => other.divergence.parts?.[index] ?? []);
  return {
    divergence: {
      ...divergence,
      parts: [...(divergence.parts ?? []), ...added],
      subjects: sortedRefs([...divergence.subjects, ...added.flatMap(({ subjects }) => subjects)]),
      changes: uniqueChanges([...divergence.changes, ...other.divergence.changes]),
    },
    marks: [...known.marks, ...fresh.map((index) => other.marks[index]!)],
  };
}

export function marksOf({ marks }: Finding): string[] {
  return marks?.length ? marks : [''];
}

/** Findings that share a mark, directly or through others, in the order of their first. */
function separateFaults(findings: readonly Finding[]): Finding[][] {
  const parents = new Map<string, string>();
  const rootOf = (mark: string): string => {
    const parent = parents.get(mark);
    return parent === undefined ? mark : rootOf(parent);
  };
  for (const finding of findings) {
    const [root, ...others] = new Set(marksOf(finding).map(rootOf));
    for (const other of others) parents.set(other, root!);
  }
  return groupBy(findings, (finding) => rootOf(marksOf(finding)[0]!));
}

/** The first finding's sentence speaks for all that it is true of. */
function summaryOf(findings: readonly Finding[]): string {
  const first = findings[0]!;
  const sentence = first.summarize('');
  const same = subjectsOf(findings.filter((finding) => finding.summarize('') === sentence));
  const covered = new Set(same.map(refId));
  const others = subjectsOf(findings).filter((ref) => !covered.has(refId(ref)));
  const names = (refs: ObjectRef[]): string =>
    enumerate(refs.map((ref, index) => (ref.kind === refs[index - 1]?.kind ? formatKey(ref) : formatRef(ref))));
  const summary = first.summarize(names(same)).replace(/\.+$/, '');
  return others.length > 0 ? `${summary}; likewise ${names(others)}.` : `${summary}.`;
}

function subjectsOf(findings: readonly Finding[]): ObjectRef[] {
  return sortedRefs(findings.flatMap(({ subject }) => subject ?? []));
}

function sortedRefs(refs: readonly ObjectRef[]): ObjectRef[] {
  return uniqueBy(refs, refId).sort((a, b) => (refId(a) < refId(b) ? -1 : 1));
}

function uniqueChanges(changes: Divergence['changes']): Divergence['changes'] {
  return uniqueBy(changes, ({ object, path }) => `${refId(object)} ${path}`).slice(0, MOST_CHANGES);
}

function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 12);
}
