import { formatKey, formatRef, refId, type ObjectRef } from '../kube/object.js';
import type { Divergence, Trigger } from '../replay/report.js';
import { adviceFor } from './advice.js';
import { changeLines } from './change-text.js';
import { count, firstFew, type Page, type Span } from './page.js';

const TRACE_LINES = 12;
const PAST_TENSE = { create: 'created', update: 'updated', delete: 'deleted' };

/** `missed-reconcile/early-return`, or the kind alone when the cause adds nothing. */
export function titleOf({ kind, cause }: Divergence): string {
  return cause && cause !== kind ? `${kind}/${cause}` : kind;
}

export function writeDivergence(page: Page, divergence: Divergence, trials: number, file?: string): void {
  const { severity, summary, trigger, blockers, orderings, changes, trace = [] } = divergence;
  page.line([severity === 'error' ? 'red' : 'yellow', `${severity}[${titleOf(divergence)}]`], ['bold', `: ${summary}`]);
  if (trigger?.line) page.line(['cyan', '       --> '], `${trigger.file}:${trigger.line}`);

  page.field(divergence.kind === 'missed-reconcile' ? 'stale' : 'subject', ...subjectLines(divergence));
  if (trigger) page.field('trigger', triggerText(trigger));
  page.field('watch', ...deliveryLines(divergence));
  page.field('blocker', ...firstFew(blockers, (blocker) => [formatRef(blocker)]));
  if (orderings) page.field('orders', `${orderings.affected} of ${orderings.tried} List orders are affected`);
  page.field('wrong', ...changeLines(changes, 'expected', 'actual'));
  // A miss is explained above. For the others, the calls that led there are the evidence.
  if (divergence.kind !== 'missed-reconcile') {
    page.field('trace', ...trace.slice(-TRACE_LINES).map((step): Span[] => [['dim', step]]));
  }
  page.field('seen', ...seenLines(divergence, trials));
  page.field('usual fix', adviceFor(divergence));
  page.field('id', `${divergence.id}${file ? `, saved as ${file}` : ''}`);
}

function subjectLines({ subjects, occurrences, kind }: Divergence): (Span[] | string)[] {
  return firstFew(subjects, (subject) => {
    const occurrence = occurrences.find((other) => refId(other.subject) === refId(subject));
    if (!occurrence || kind !== 'missed-reconcile') return [formatRef(subject)];
    const span = `  from ${occurrence.staleFrom} ${occurrence.staleUntil ? `until ${occurrence.staleUntil}` : 'on'}`;
    return [[formatRef(subject), ['dim', span]]];
  });
}

function triggerText({ object, action, actor, time, sequence }: Trigger): Span[] {
  const what = `${formatRef(object)} ${action ? `was ${PAST_TENSE[action]}` : 'changed'}${actor ? ` by ${actor}` : ''}`;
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

function seenLines({ trialsAffected, needs, whatIf, confirmed, reproduction }: Divergence, trials: number): string[] {
  const conditions = needs.length > 0 ? needs.join(' + ') : 'no perturbation';
  const size = count(reproduction.events.length, 'event');
  const lines = [`in ${trialsAffected} of ${count(trials, 'trial')}; reproduced with ${size} and ${conditions}`];
  if (whatIf) lines.push('only after an event that --what-if added, which the log does not hold');
  if (confirmed !== undefined) lines.push(`${confirmed ? 'also' : 'but not'} on a real kube-apiserver`);
  return lines;
}
