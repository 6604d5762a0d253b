import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { formatKey } from '../core/shared.js';
import { baseName, formatTime } from '../core/format.js';
import { here, path, useLocation } from '../core/router.js';
import type { EventPage, EventView } from '../core/views.js';
import { FieldValues, type Side } from '../ui/changes.js';
import { Badge } from '../ui/page.js';
import { Paged } from '../ui/paged.js';
import { CodeBlock, Few } from '../ui/text.js';
import { ReportedEvents } from './kubernetes-events.js';
import type { Range } from './range.js';
import { formatSelection, type Selection } from './selection.js';

const EVENTS = 15;
export const BEFORE_AND_AFTER: [Side, Side] = [
  { label: 'Before', tone: 'plain' },
  { label: 'After', tone: 'info' },
];
const ACTIONS = {
  exists: ['already there', 'plain'],
  create: ['created', 'good'],
  update: ['updated', 'info'],
  delete: ['deleted', 'bad'],
} as const;

const isTyping = (): boolean => Boolean(document.activeElement?.closest('form'));

function WholeObject({ object, open }: { object: NonNullable<EventView['after']>; open: boolean }): VNode {
  const [shown, setShown] = useState(open);
  const text = (): string =>
    JSON.stringify({ ...object, metadata: { ...object.metadata, managedFields: undefined } }, null, 2);
  return (
    <details open={shown} onToggle={(event) => setShown(event.currentTarget.open)}>
      <summary>Whole object</summary>
      {shown && <CodeBlock label="The object as stored" text={text()} />}
    </details>
  );
}

function Event({ event, current }: { event: EventView; current: boolean }): VNode {
  const { sequence, time, actor, action, subresource, refusal, bodiless, gone, after } = event;
  const [verb, tone] = ACTIONS[action];
  const changes = action === 'update' || (action === 'delete' && !gone) ? event.changes : [];
  return (
    <li class="event" aria-current={current || undefined}>
      <div class="badges">
        <strong>#{sequence}</strong>
        {refusal ? (
          <Badge tone="warn">{action} refused</Badge>
        ) : (
          <Badge tone={tone}>{action === 'delete' && !gone ? 'deletion asked for' : verb}</Badge>
        )}
        {subresource && <Badge>{subresource}</Badge>}
        {gone && action !== 'delete' && <Badge tone="bad">gone</Badge>}
        {time && <time class="quiet">{formatTime(time)}</time>}
      </div>
      <p class="hint">
        {actor}
        {actor && <br />}
        {baseName(event.file)}:{event.line}
      </p>
      {refusal && (
        <p>
          {refusal.code} {refusal.reason}: {refusal.message}
        </p>
      )}
      {bodiless && <p class="quiet">The log does not hold what was written.</p>}
      <Few of={changes} first={5}>
        {(shown) =>
          shown.map(({ path, before, after }) => (
            <FieldValues path={path} values={[before, after]} sides={BEFORE_AND_AFTER} />
          ))
        }
      </Few>
      {after && <WholeObject object={after} open={current && changes.length === 0} />}
    </li>
  );
}

interface Props {
  logId: string;
  selection: Selection;
  range: Range;
}

/** One object's events as field diffs, from the selected one on. */
export function ObjectChanges({ logId, selection, range: { from, to } }: Props): VNode {
  const { at, object, actor } = useLocation().query;
  const panel = useRef<HTMLElement>(null);
  // On a narrow screen the panel is below the lanes, where a click would seem to do nothing.
  useEffect(() => {
    if (object && !isTyping() && getComputedStyle(panel.current!).position !== 'sticky')
      panel.current!.scrollIntoView();
  }, [object, at]);

  return (
    <section class="card object-changes" aria-label="Changes" ref={panel}>
      <header>
        <h2>
          <span class="kind">{selection.kind.split('.')[0]}</span> {formatKey(selection)}
        </h2>
        {at && <a href={here({ at: undefined, changes: undefined })}>Show earlier events</a>}
      </header>
      <Paged<EventView, EventPage>
        key={formatSelection(selection)}
        route={path`/logs/${logId}/events`}
        filter={{ ...selection, actor, from: at ?? from, to, bodies: true, limit: EVENTS }}
        parameter="changes"
        empty={<p class="quiet">This object has no events in this range.</p>}
      >
        {(events, { kubernetesEvents }) => (
          <>
            {kubernetesEvents && <ReportedEvents events={kubernetesEvents} />}
            <ol class="bare">
              {events.map((event) => (
                <Event
                  key={`${at} ${event.sequence} ${event.action}`}
                  event={event}
                  current={String(event.sequence) === at}
                />
              ))}
            </ol>
          </>
        )}
      </Paged>
    </section>
  );
}
