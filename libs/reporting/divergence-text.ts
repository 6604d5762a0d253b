import { formatKey, formatRef, refId, type ObjectRef } from '../kube/object.js';
import type { Divergence, Part, Trigger } from '../replay/report.js';
import { adviceFor, expectText } from './advice.js';
import { changeLines, shortened } from './change-text.js';
import { count, firstFew, type Page, type Span } from './page.js';
import { isTimed } from './wording.js';
import { traceExcerpt } from './trace-excerpt.js';

const STACK_LINES = 11;
const PAST_TENSE = { create: 'created', update: 'updated', delete: 'deleted' };

/** `missed-reconcile/early-return`, or the kind alone when the cause adds nothing. */
export function titleOf({ kind, cause }: Divergence): string {
  return cause && cause !== kind ? `${kind}/${cause}` : kind;
}

export function writeDivergence(page: Page, divergence: Divergence, trials?: number, file?: string): void {
  const { severity, summary, trigger, blockers, orderings, location, stack } = divergence;
  page.line([severity === 'error' ? 'red' : 'yellow', `${severity}[${titleOf(divergence)}]`], ['bold', `: ${summary}`]);
  if (trigger?.line) page.line(['cyan', '       --> '], `${trigger.file}:${trigger.line}`);

  page.field(divergence.kind === 'missed-reconcile' ? 'stale' : 'subject', ...subjectLines(divergence));
  if (trigger) page.field('trigger', triggerText(trigger, divergence.inLog && divergence.kind === 'rejected-write'));
  if (location) page.field('code', [`${location.file}:${location.line}`, ['dim', `  ${location.function}`]]);
  page.field('stack', ...(stack?.replaceAll('\t', '  ').split('\n').slice(0, STACK_LINES) ?? []));
  page.field('watch', ...deliveryLines(divergence));
  page.field('blocker', ...firstFew(blockers, (blocker) => [formatRef(blocker)]));
  if (orderings) page.field('orders', `${orderings.affected} of ${orderings.tried} List orders are affected`);
  page.field(...evidence(divergence));
  page.field('also', ...firstFew(divergence.parts?.slice(1) ?? [], partLines));
  // A miss is explained above. For the others, the calls that led there are the evidence.
  if (divergence.kind !== 'missed-reconcile') {
    page.field('trace', ...traceExcerpt(divergence).map((step): Span[] => [['dim', shortened(step)]]));
  }
  if (!divergence.inLog) {
    page.field('seen', ...seenLines(divergence, trials));
    page.field('needs', needsText(divergence));
  }
  page.field('usual fix', adviceFor(divergence));
  if (divergence.expect) page.field('if meant', `add to \`expect\`: ${expectText(divergence.expect)}`);
  page.field('id', `${divergence.id}${file ? `, saved as ${file}` : ''}`);
}

/** The label and lines of `changes`, whose two sides mean something else for each kind. */
function evidence({ kind, changes }: Divergence): [string, ...(Span[] | string)[]] {
  if (kind === 'invariant' || kind === 'rejected-write') {
    const lines = firstFew(changes, ({ object, path, actual }) => [
      [formatRef(object), ['bold', path && `  ${path}`]],
      ['  ', ['red', shortened(String(actual))]],
    ]);
    return [kind === 'invariant' ? 'wrong' : 'refused', ...lines];
  }
  if (kind === 'hot-loop') return ['rewritten', ...changeLines(changes, 'from', 'to')];
  return ['wrong', ...changeLines(changes, 'expected', 'actual')];
}

function subjectLines({ subjects, occurrences, kind, inLog }: Divergence): (Span[] | string)[] {
  return firstFew(subjects, (subject) => {
    const occurrence = occurrences.find((other) => refId(other.subject) === refId(subject));
    const hasSpan = occurrence && (inLog ? isTimed(occurrence) : kind === 'missed-reconcile');
    if (!hasSpan) return [formatRef(subject)];
    const span = `  from ${occurrence.staleFrom} ${occurrence.staleUntil ? `until ${occurrence.staleUntil}` : 'on'}`;
    return [[formatRef(subject), ['dim', span]]];
  });
}

/** Another fault under the same id. */
function partLines({ summary, trigger }: Part): (Span[] | string)[] {
  if (!trigger) return [[['bold', summary]]];
  return [
    [['bold', summary]],
    ['  when ', ...triggerText(trigger), ['dim', trigger.line ? `, ${trigger.file}:${trigger.line}` : '']],
  ];
}

function triggerText({ object, action, actor, time, sequence }: Trigger, wasRefused = false): Span[] {
  const what = `${formatRef(object)} ${action ? `was ${wasRefused ? 'to be ' : ''}${PAST_TENSE[action]}` : 'changed'}${actor ? ` by ${actor}` : ''}`;
  return [what, ['dim', `  event ${sequence}${time ? `, ${time}` : ''}`]];
}

function deliveryLines({ delivery, blockers }: Divergence): string[] {
  if (!delivery) return [];
  const { watch, list, queued } = delivery;
  const blocking = new Set(blockers.map(refId));
  const item = (ref: ObjectRef): string => `${formatKey(ref)}${blocking.has(refId(ref)) ? ' (blocker)' : ''}`;
  const outcome = `queued ${inline(queued.map(formatKey))}`;
  if (!list) return [`the watch on ${watch.kind} ${outcome}`];
  return [`the watch on ${watch.kind} listed ${inline(list.map(item))}`, `and ${outcome}`];
}

function inline(items: string[]): string {
  const shown = 6;
  if (items.length <= shown) return items.join(', ') || 'nothing';
  return `${items.slice(0, shown).join(', ')} and ${items.length - shown} more`;
}

function seenLines(divergence: Divergence, trials?: number): string[] {
  const { confirmed } = divergence;
  const lines = [whereSeen(divergence, trials)];
  if (confirmed !== undefined) lines.push(`${confirmed ? 'also' : 'but not'} on a real kube-apiserver`);
  return lines;
}

/** `trials` are those of the whole replay, if it is still known. */
export function whereSeen(
  { kind, trialsAffected, needs, whatIf }: Omit<Divergence, 'reproduction'>,
  trials?: number,
): string {
  if (whatIf) return 'only after an event that --what-if added, which the log does not hold';
  if (kind === 'recorded-drift') return 'in the state as the log leaves it';
  if (kind === 'history-dependent') return 'in the baseline, the only one that is compared with a run from scratch';
  if (needs.length === 0 && trialsAffected === 1) return 'in the baseline, with no fault';
  if (trials === undefined) return `in ${count(trialsAffected, 'trial')}`;
  const share = `in ${trialsAffected.toLocaleString('en-US')} of ${count(trials, 'trial')}`;
  return needs.length === 0 && trialsAffected < trials
    ? `${share}; in the rest, a perturbation happens to hide it`
    : share;
}

function needsText({ needs, reproduction, minimal }: Divergence): string {
  const text = `${count(reproduction.events.length, 'event')} and ${needs.join(' + ') || 'no perturbation'}`;
  return minimal === false ? `${text}, or less: shrinking stopped early` : text;
}
