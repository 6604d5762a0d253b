// The user's rules on the recorded state. A cluster passes through wrong states all day, so only those that last count.
import { formatDuration, namesKind, sameKind, type HistoryEvent, type HistorySource } from '#events';
import { groupKind, refId, type ObjectRef } from '#kube';
import { triggerOf, type Finding } from '#oracles';
import { celInvariant, type CelInvariant } from '#replay';
import type { Invariant } from '#sdk';
import { uniqueBy } from '#trial';
import { divergenceInLog, type Excerpt } from './divergence.js';
import type { Examination } from './examine.js';
import { LapseFinder, type Lapse } from './lapses.js';
import { DEFAULT_GRACE_SECONDS, isChosen, type CheckOptions } from './options.js';

const MOST_FINDINGS = 1000;
/** A reproduction keeps the Lists that its rule read whole, unless they are longer than this. */
const MOST_LISTED = 50;
const MOST_SHRINKING_TRIES = 100;

export interface RulesChecked extends Pick<Examination, 'divergences' | 'doubts' | 'warnings' | 'notChecked'> {
  /** How many objects each rule was checked on. */
  objects: Record<string, number>;
}

type Extent = Pick<Examination, 'window' | 'context' | 'showsOnlyWrites'>;

/** A lapse that counts. One that is `young` began just before the log ends, and may yet pass. */
interface Lasting extends Lapse {
  /** NaN in a log without times. */
  fromMs: number;
  lastedMs: number;
  isYoung: boolean;
}

export async function checkRules(source: HistorySource, extent: Extent, options: CheckOptions): Promise<RulesChecked> {
  const { invariants = [], graceSeconds = DEFAULT_GRACE_SECONDS } = options;
  const checked: RulesChecked = { divergences: [], doubts: [], warnings: [], notChecked: [], objects: {} };
  if (invariants.length === 0) return checked;
  const rules = invariants.map(celInvariant);
  const loggedKinds = await source.kinds();
  const finder = await findLapses(source, loggedKinds, rules, extent, options);

  for (const [index, rule] of rules.entries()) {
    const objects = finder.objectsMet(rule);
    checked.objects[rule.name] = (checked.objects[rule.name] ?? 0) + objects;
    checked.warnings.push(...rule.warnings, ...(objects === 0 ? [unmetWarning(rule, loggedKinds)] : []));
    const lapses = lastingOf(
      finder.lapses.filter((lapse) => lapse.rule === rule),
      extent,
      rule.always ? { ...options, graceSeconds: 0 } : options,
    );
    const doubts = lapses.filter(({ isYoung }) => !isYoung).flatMap((lapse) => doubtOf(lapse, source, extent) ?? []);
    if (doubts[0]) {
      checked.doubts.push(doubts[0]);
      checked.notChecked.push({ check: `invariant ${rule.name}`, reason: 'It could not be judged on every object.' });
    }
    const broken = lapses.filter(({ outcome }) => outcome === 'false');
    const certain = broken.filter((lapse) => isCertain(lapse, extent));
    const reported = (certain.length > 0 ? certain : broken).slice(0, MOST_FINDINGS);
    if (!reported[0]) continue;
    const excerpt = { ...excerptOf(reported[0]), invariants: [invariants[index] as CelInvariant] };
    const findings = reported.map((lapse) => findingOf(lapse, extent));
    const check = { endTime: extent.context.to, graceSeconds };
    checked.divergences.push(divergenceInLog(findings, { ...excerpt, check }));
  }
  checked.divergences = uniqueBy(checked.divergences, ({ id }) => id);
  return checked;
}

/** Loads the kinds that the rules are for, and starts again whenever one reads another. */
async function findLapses(
  source: HistorySource,
  loggedKinds: readonly string[],
  rules: readonly Invariant[],
  { context }: Extent,
  options: CheckOptions,
): Promise<LapseFinder> {
  const isSubject = (ref: ObjectRef): boolean => isChosen(options, ref);
  const loaded = new Set(['Namespace', ...rules.map((rule) => groupKind(rule.for))]);
  for (;;) {
    const finder = new LapseFinder(await source.events([...loaded], context), rules, isSubject);
    const lacking = (): string[] =>
      [...finder.kindsRead].filter((kind) => !loaded.has(kind) && loggedKinds.some((other) => sameKind(kind, other)));
    finder.run(() => lacking().length === 0);
    if (lacking().length === 0) return finder;
    for (const kind of lacking()) loaded.add(kind);
  }
}

/** Of one rule's lapses, those in the window that outlast the grace period, or the log. */
function lastingOf(lapses: readonly Lapse[], { window, context }: Extent, options: CheckOptions): Lasting[] {
  const graceMs = 1000 * (options.graceSeconds ?? DEFAULT_GRACE_SECONDS);
  const timed = lapses.map((lapse) => {
    const fromMs = Date.parse(lapse.began.time ?? context.from ?? '');
    const lastedMs = Date.parse(lapse.ended?.time ?? context.to ?? '') - fromMs;
    return { ...lapse, fromMs, lastedMs };
  });
  const isPassing = ({ ended, lastedMs }: (typeof timed)[number]): boolean => ended !== undefined && lastedMs < graceMs;
  const longestPassingMs = timed.filter(isPassing).reduce((most, { lastedMs }) => Math.max(most, lastedMs), -1);
  // A log that grows will tell. One that has ended is taken at its word, unless it shows such a state to pass.
  const youngMs = options.newRecords === undefined ? Math.min(graceMs, 2 * longestPassingMs) : graceMs;
  return timed
    .filter((lapse) => !isPassing(lapse))
    .filter(({ began, ended }) => began.sequence <= window.last && (ended?.sequence ?? Infinity) >= window.first)
    .map((lapse) => ({ ...lapse, isYoung: lapse.lastedMs < youngMs }));
}

function restsOnAbsence({ reads }: Lapse, { showsOnlyWrites }: Extent): boolean {
  return showsOnlyWrites && reads.neverShown.length > 0;
}

function isCertain(lapse: Lasting, extent: Extent): boolean {
  return !lapse.isYoung && !restsOnAbsence(lapse, extent);
}

function doubtOf(lapse: Lapse, source: HistorySource, extent: Extent): string | undefined {
  const { rule, outcome, text, reads } = lapse;
  if (outcome === 'unjudged') return text;
  if (outcome === 'bodiless') {
    const advice = source.adviceForMissingBodies?.(text) ?? 'Give a log that holds them.';
    return `The invariant "${rule.name}" reads ${text}, and the log lacks the bodies of writes to that kind. ${advice}`;
  }
  if (!restsOnAbsence(lapse, extent)) return undefined;
  return (
    `The invariant "${rule.name}" is false without ${reads.neverShown[0]}, but an audit log shows only what was written, so that may exist. ` +
    'Add a snapshot or a recording of that kind.'
  );
}

function unmetWarning({ name, for: type }: Invariant, loggedKinds: readonly string[]): string {
  const meant = loggedKinds.find((kind) => kind !== groupKind(type) && namesKind(type.kind, kind));
  const advice = meant
    ? `The log has ${meant}, but no ${groupKind(type)}.`
    : 'Check the apiVersion and the kind in its `for`.';
  return `The invariant ${name} was checked on no object. ${advice}`;
}

function findingOf(lapse: Lasting, extent: Extent): Finding {
  const { rule, subject, text, began, ended, fromMs, lastedMs, isYoung } = lapse;
  const caveat = isYoung ? `, but only in the last ${formatDuration(lastedMs)} of the log, so it may yet pass` : '';
  return {
    kind: 'invariant',
    cause: rule.name,
    severity: isCertain(lapse, extent) ? 'error' : 'warning',
    subject,
    trigger: triggerOf(began),
    changes: [{ object: subject, path: '', expected: rule.name, actual: text }],
    fromMs: fromMs || 0,
    untilMs: ended && (fromMs + lastedMs || 0),
    summarize: (subjects) =>
      `The invariant ${rule.name} ${ended ? 'was' : 'is'} false for ${subjects}${caveat}: ${text}.`,
  };
}

/** The objects that the rule read when it became false. */
function excerptOf({ rule, subject, reads }: Lapse): Pick<Excerpt, 'events' | 'isMinimal'> {
  const eventsWith = (listed: HistoryEvent[]): HistoryEvent[] =>
    [...new Set([...reads.got, ...listed])].sort((a, b) => a.sequence - b.sequence);
  const shows = (listed: HistoryEvent[]): boolean => {
    const state = eventsWith(listed).map((event) => ({ ...event, time: undefined }));
    const { lapses } = new LapseFinder(state, [rule], (ref) => refId(ref) === refId(subject)).run();
    return lapses[0]?.outcome === 'false';
  };
  let { listed } = reads;
  let size = Math.floor(listed.length / 2);
  let start = 0;
  for (let tries = 0; listed.length > MOST_LISTED && size > 0 && tries < MOST_SHRINKING_TRIES; tries++) {
    const rest = listed.toSpliced(start, size);
    if (shows(rest)) listed = rest;
    else start += size;
    if (start < listed.length) continue;
    start = 0;
    size = Math.floor(size / 2);
  }
  return { events: eventsWith(listed), isMinimal: listed.length === 0 };
}
