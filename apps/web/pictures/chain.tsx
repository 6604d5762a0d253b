import type { ComponentChildren, VNode } from 'preact';
import { formatKey, refId, type ObjectKey, type ObjectRef, PERTURBATION_TEXTS, wordingOf } from '../core/shared.js';
import type { Trigger } from '#replay';
import { baseName, formatCount, formatTime, plural } from '../core/format.js';
import type { DivergenceView } from '../core/views.js';
import { Changes } from '../ui/changes.js';
import { Few, Ref, RefList } from '../ui/text.js';

interface Step {
  title: string;
  body: ComponentChildren;
  /** This is where it went wrong. */
  faulty?: boolean;
}

const ACTIONS = { create: 'was created', update: 'was updated', delete: 'was deleted' };
const LIST_ITEMS = 8;

/** The line of the log that an event came from. */
export function Source({ trigger, href }: { trigger: Trigger; href?: string }): VNode {
  const source = `${baseName(trigger.file)}:${trigger.line}`;
  return href ? <a href={href}>{source}</a> : <>{source}</>;
}

function eventStep(trigger: Trigger, whatIf: boolean, href?: string): Step {
  const body = (
    <>
      <p>
        <Ref to={trigger.object} /> {trigger.action ? ACTIONS[trigger.action] : 'changed'}
        {trigger.actor && (
          <>
            {' '}
            by <code>{trigger.actor}</code>
          </>
        )}
      </p>
      <p class="step-note">
        {trigger.time && (
          <>
            {formatTime(trigger.time)}
            <br />
          </>
        )}
        {trigger.line > 0 && <Source trigger={trigger} href={href} />}
      </p>
      {whatIf && <p class="step-note">Found with what-if, which adds events that the log lacks.</p>}
    </>
  );
  return { title: 'Event', body };
}

function watchStep(divergence: DivergenceView, faulty: boolean): Step {
  const { delivery, cause } = divergence;
  const body = (
    <>
      {delivery && (
        <p>
          The watch on <strong>{delivery.watch.kind}</strong> got the event{faulty ? '.' : ', and ran its handler.'}
        </p>
      )}
      {faulty ? <p>{wordingOf(divergence).fault}</p> : !delivery && <p>It watches this kind.</p>}
    </>
  );
  return { title: delivery || cause === 'no-watch' ? 'Watch' : 'Reconciler', body, faulty };
}

function Item({ name, mark, position }: { name: string; mark?: string; position?: number }): VNode {
  return (
    <li class={`item ${mark ?? ''}`}>
      {position && <span class="position">{position}</span>}
      <code>{name}</code>
      {mark && <span class="mark">{mark}</span>}
    </li>
  );
}

function listStep(divergence: DivergenceView, list: ObjectRef[], ordered: boolean): Step {
  const blockers = new Set(divergence.blockers.map(refId));
  const items = list.map((ref, index) => ({
    name: formatKey(ref),
    position: ordered ? index + 1 : undefined,
    mark: blockers.has(refId(ref)) ? 'blocker' : undefined,
  }));
  // However long the List is, the first blocker is on show.
  const blocker = items.find(({ mark }) => mark);
  const body = (
    <>
      <Few of={items} first={LIST_ITEMS}>
        {(shown) => (
          <ol class="items">
            {(blocker && !shown.includes(blocker) ? [...shown, blocker] : shown).map((item) => (
              <Item {...item} />
            ))}
          </ol>
        )}
      </Few>
      {list.length === 0 && <p class="step-note">The List was empty.</p>}
      {blocker && <p class="step-note">{wordingOf(divergence).fault}</p>}
    </>
  );
  return {
    title: ordered ? `${list[0]?.kind ?? 'The'} List, as returned` : 'In the way',
    body,
    faulty: blocker !== undefined,
  };
}

function Keys({ keys, mark }: { keys: ObjectKey[]; mark: string }): VNode {
  return (
    <Few of={keys} first={5}>
      {(shown) => (
        <ul class="items">
          {shown.map((key) => (
            <Item name={formatKey(key)} mark={mark} />
          ))}
        </ul>
      )}
    </Few>
  );
}

function queueStep({ delivery, subjects, trigger, occurrences }: DivergenceView): Step {
  const queued = delivery?.queued ?? [];
  // One divergence gathers the misses of many events, and the chain follows one of them.
  const setOff = new Set(
    occurrences.filter((one) => one.trigger?.sequence === trigger?.sequence).map(({ subject }) => refId(subject)),
  );
  const missed = setOff.size > 0 ? subjects.filter((subject) => setOff.has(refId(subject))) : subjects;
  const others = subjects.length - missed.length;
  const body = (
    <>
      {queued.length > 0 && <Keys keys={queued} mark="queued" />}
      <Keys keys={missed} mark="missed" />
      <p class="step-note">
        {delivery && `${queued.length === 0 ? 'Nothing' : formatCount(queued.length)} queued, `}
        {formatCount(missed.length)} missed.
        {others > 0 && ` Elsewhere in the replay, ${plural(others, 'more key')} went the same way.`}
      </p>
    </>
  );
  return { title: 'Work queue', body };
}

function conditionsStep({ needs }: DivergenceView): Step {
  return { title: 'Conditions', body: needs.map((need) => <p>{PERTURBATION_TEXTS[need]}.</p>) };
}

function missedSteps(divergence: DivergenceView): Step[] {
  const { delivery, blockers } = divergence;
  const list = delivery?.list ?? (blockers.length > 0 ? blockers : undefined);
  const listed = list && listStep(divergence, list, list !== blockers);
  return [watchStep(divergence, !listed?.faulty), ...(listed ? [listed] : []), queueStep(divergence)];
}

function otherSteps(divergence: DivergenceView): Step[] {
  const { kind, cause, subjects } = divergence;
  const { fault, causeLabel } = wordingOf(divergence);
  const body = (
    <>
      <p>{fault}</p>
      {causeLabel && (
        <p class="step-note">
          {causeLabel}: <code>{cause}</code>
        </p>
      )}
    </>
  );
  const affected = subjects.length > 0 ? [{ title: 'Affected', body: <RefList refs={subjects} /> }] : [];
  return [{ title: kind === 'recorded-drift' ? 'Recorded cluster' : 'Reconciler', body, faulty: true }, ...affected];
}

function stepsOf(divergence: DivergenceView, triggerHref?: string): Step[] {
  const { trigger, whatIf, needs, kind } = divergence;
  const missed = kind === 'missed-reconcile';
  const steps = missed ? missedSteps(divergence) : otherSteps(divergence);
  if (needs.length > 0 && steps.length < 3) steps.unshift(conditionsStep(divergence));
  if (trigger) steps.unshift(eventStep(trigger, whatIf, triggerHref));
  return steps;
}

/** The fields that are wrong, under the names that this kind gives their two values. */
export function Outcome({ divergence }: { divergence: DivergenceView }): VNode {
  const { evidence, neutral } = wordingOf(divergence);
  const [heading, expected, actual] = evidence;
  return (
    <>
      <h3>{heading}</h3>
      <Changes
        changes={divergence.changes}
        sides={[
          expected ? { label: expected, tone: neutral ? 'plain' : 'good' } : undefined,
          { label: actual, tone: neutral ? 'info' : 'bad' },
        ]}
      />
    </>
  );
}

/** From the event to the damage, with the step that went wrong marked. */
export function Chain({ divergence, triggerHref }: { divergence: DivergenceView; triggerHref?: string }): VNode {
  const steps = stepsOf(divergence, triggerHref);
  return (
    <ol
      class={`chain of-${steps.length} ${steps.some(({ title }) => title.endsWith('as returned')) ? 'with-list' : ''}`}
    >
      {steps.map(({ title, body, faulty }) => (
        <li class={`step ${faulty ? 'faulty' : ''}`} aria-label={title}>
          <h3>
            {title}
            {faulty && <span class="fault-tag">cause</span>}
          </h3>
          {body}
        </li>
      ))}
      {divergence.changes.length > 0 && (
        <li class="step outcome" aria-label={wordingOf(divergence).evidence[0]}>
          <Outcome divergence={divergence} />
        </li>
      )}
    </ol>
  );
}
