import type { VNode } from 'preact';
import { formatCount, formatTime, plural } from '../core/format.js';
import { API } from '../core/http.js';
import { path, useLocation, withQuery } from '../core/router.js';
import { refId } from '../core/shared.js';
import type { DiffPage, LogView, ObjectChange } from '../core/views.js';
import { FieldValues } from '../ui/changes.js';
import { ChoiceFilter, Filters, TextFilter } from '../ui/filters.js';
import { Badge, type Tone } from '../ui/page.js';
import { Paged } from '../ui/paged.js';
import { Empty } from '../ui/states.js';
import { Few, Ref } from '../ui/text.js';
import { BEFORE_AND_AFTER } from './object-changes.js';
import { RangeFilters, useRange } from './range.js';
import { eventHref } from './selection.js';

const TONES: Record<ObjectChange['change'], Tone> = {
  created: 'good',
  changed: 'info',
  recreated: 'warn',
  deleted: 'bad',
  reverted: 'plain',
  transient: 'plain',
};

function momentText({ sequence, time }: DiffPage['from']): string {
  const event = sequence === 0 ? 'the start' : `#${sequence}`;
  return time && sequence > 0 ? `${event} (${formatTime(time)})` : event;
}

function Changed({ logId, item }: { logId: string; item: ObjectChange }): VNode {
  const { ref, change, actors, writes, sequence, changes, incomplete } = item;
  return (
    <li class="event">
      <div class="badges">
        <Badge tone={TONES[change]}>{change}</Badge>
        <Ref to={ref} />
        <span class="hint">
          {plural(writes, 'write')}
          {actors.length > 0 && ` by ${actors.join(', ')}`}, up to{' '}
          <a href={eventHref(logId, ref, sequence)}>#{sequence}</a>
        </span>
      </div>
      <Few of={changes} first={5}>
        {(shown) =>
          shown.map(({ path, before, after, actor }) => (
            <FieldValues
              path={path}
              note={actors.length > 1 && actor ? `by ${actor}` : undefined}
              values={[before, after]}
              sides={BEFORE_AND_AFTER}
            />
          ))
        }
      </Few>
      {incomplete && <p class="hint">The log lacks the object at one of the two moments, so fields may be missing.</p>}
    </li>
  );
}

/** How the cluster at one moment differs from the cluster at another. */
export function WhatChanged({ log }: { log: LogView }): VNode {
  const { kind, actor, namespace } = useLocation().query;
  const { range, errors } = useRange(log);
  const route = path`/logs/${log.id}/diff`;
  const filter = { kind, actor, namespace, from: range.from || '0', to: range.to };
  return (
    <>
      <Filters resets={['cursor']} errors={errors}>
        <TextFilter name="namespace" label="Namespace" />
        <ChoiceFilter name="kind" label="Kind" options={Object.keys(log.kinds).sort()} />
        <ChoiceFilter name="actor" label="Actor" options={Object.keys(log.actors).sort()} />
        <RangeFilters />
      </Filters>
      <Paged<ObjectChange, DiffPage>
        route={route}
        filter={filter}
        empty={<Empty title="Nothing differs between these two moments" />}
      >
        {(items, { from, to, next }) => (
          <div class="card padded what-changed">
            <div class="section-title">
              <h2>
                From {momentText(from)} to {momentText(to)}
              </h2>
              <span class="quiet">
                {next ? `${formatCount(items.length)} objects on this page` : plural(items.length, 'object')} ·{' '}
                <a
                  download="what-changed.md"
                  href={API + withQuery(route, { ...filter, format: 'markdown', limit: 1000 })}
                >
                  Download as Markdown
                </a>
              </span>
            </div>
            <ol class="bare">
              {items.map((item) => (
                <Changed key={refId(item.ref)} logId={log.id} item={item} />
              ))}
            </ol>
          </div>
        )}
      </Paged>
    </>
  );
}
