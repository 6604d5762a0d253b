import type { VNode } from 'preact';
import { formatCount, plural } from '../core/format.js';
import { here, path, useLocation, withQuery } from '../core/router.js';
import { useResource } from '../core/use-resource.js';
import type { LogView, TimelineView } from '../core/views.js';
import { ChoiceFilter, Filters, TextFilter } from '../ui/filters.js';
import { Empty, Loaded } from '../ui/states.js';
import { Lanes } from './lanes.js';
import { ObjectChanges } from './object-changes.js';
import { RangeFilters, useRange } from './range.js';
import { parseSelection, PLACE_PARAMETERS, rangeQuery, selectionOfRef } from './selection.js';

// The server does the counting, so a page holds at most this many lanes of this many marks, whatever the log's size.
const LANES = 25;
const BUCKETS = 60;

function Footer({ timeline }: { timeline: TimelineView }): VNode {
  const { cursor, from, to } = useLocation().query;
  return (
    <div class="timeline-footer">
      <span class="legend">
        <span>
          <i class="dot created" /> created
        </span>
        <span>
          <i class="dot" /> updated
        </span>
        <span>
          <i class="dot deleted" /> deleted
        </span>
        <span>
          <i class="dot recreated" /> recreated
        </span>
        <span>
          <i class="dot refused" /> refused
        </span>
      </span>
      <nav class="pager" aria-label="Objects">
        <span class="quiet">
          {formatCount(timeline.items.length)} of {plural(timeline.lanes, 'lane')}
        </span>
        {(from || to) && (
          <a class="button" href={here(rangeQuery())}>
            Zoom out
          </a>
        )}
        {cursor && (
          <a class="button" href={here({ cursor: undefined })}>
            First
          </a>
        )}
        {timeline.next && (
          <a class="button" href={here({ cursor: timeline.next })}>
            Next
          </a>
        )}
      </nav>
    </div>
  );
}

export function Timeline({ log }: { log: LogView }): VNode {
  const { kind, actor, search, cursor, object } = useLocation().query;
  const { range, errors } = useRange(log);
  const filter = { kind, actor, search, ...range, cursor, limit: LANES, buckets: BUCKETS };
  const resource = useResource<TimelineView>(withQuery(path`/logs/${log.id}/timeline`, filter));
  const busiest = resource.data?.items.toSorted((a, b) => b.events - a.events)[0]?.ref;
  const selection = parseSelection(object) ?? (busiest && selectionOfRef(busiest));
  return (
    <>
      <Filters resets={PLACE_PARAMETERS} errors={errors}>
        <TextFilter name="search" label="Name contains" />
        <ChoiceFilter name="kind" label="Kind" options={Object.keys(log.kinds).sort()} />
        <ChoiceFilter name="actor" label="Actor" options={Object.keys(log.actors).sort()} />
        <RangeFilters />
      </Filters>
      <div class="timeline">
        <div class="stack">
          <Loaded from={resource}>
            {(timeline) =>
              timeline.items.length === 0 ? (
                <Empty title="No object matches these filters">
                  <a href={path`/logs/${log.id}`}>Show all</a>
                </Empty>
              ) : (
                <>
                  <Lanes timeline={timeline} selection={selection} />
                  <Footer timeline={timeline} />
                </>
              )
            }
          </Loaded>
        </div>
        {selection && <ObjectChanges logId={log.id} selection={selection} range={range} />}
      </div>
    </>
  );
}
