import type { VNode } from 'preact';
import { formatKey, refId } from '../core/shared.js';
import { formatClock, formatCount, formatTime, plural } from '../core/format.js';
import { here, useLocation } from '../core/router.js';
import type { Lane, Mark, TimelineView } from '../core/views.js';
import { formatSelection, rangeQuery, selectionQuery, type Selection } from './selection.js';

const ZOOM_BUCKETS = 3;

const leftOf = (bucket: number, { buckets }: TimelineView): string => `${((bucket + 0.5) / buckets.length) * 100}%`;

function shapeOf({ recreated, refused, deleted, created }: Mark): string {
  if (recreated) return 'recreated';
  if (refused) return 'refused';
  if (deleted) return 'deleted';
  return created ? 'created' : 'updated';
}

/** Arrow keys move between lanes and along one, so that Tab need not visit every mark. */
function moveFocus(event: KeyboardEvent): void {
  const link = event.target as HTMLElement;
  const lane = link.closest('.lane');
  if (!lane || event.altKey || event.metaKey || event.ctrlKey) return;
  const links = [...lane.querySelectorAll<HTMLElement>('a')];
  const targets: Record<string, HTMLElement | null | undefined> = {
    ArrowLeft: links[links.indexOf(link) - 1],
    ArrowRight: links[links.indexOf(link) + 1],
    ArrowUp: lane.previousElementSibling?.querySelector('a'),
    ArrowDown: lane.nextElementSibling?.querySelector('a'),
  };
  if (!(event.key in targets)) return;
  event.preventDefault();
  targets[event.key]?.focus();
}

function Activity({ timeline }: { timeline: TimelineView }): VNode {
  const { buckets, bucketSize, firstSequence, lastSequence } = timeline;
  const most = Math.max(1, ...buckets.map(({ events }) => events));
  const zoomTo = (sequence: number): string =>
    here(
      rangeQuery(
        Math.max(firstSequence, sequence - ZOOM_BUCKETS * bucketSize),
        Math.min(lastSequence, sequence + (ZOOM_BUCKETS + 1) * bucketSize - 1),
      ),
    );
  const times = buckets.flatMap(({ time }) => time ?? []);
  const edge = (sequence: number, time?: string): VNode => (
    <span title={time && formatTime(time)}>
      #{formatCount(sequence)}
      {time && ` · ${formatClock(time)}`}
    </span>
  );
  return (
    <div class="axis">
      <span class="quiet">{bucketSize > 1 ? 'Click a bar to zoom in' : 'Events, in order'}</span>
      <div>
        {/* The From and To fields do the same for the keyboard. */}
        {bucketSize > 1 && (
          <div class="bars" aria-hidden="true">
            {buckets.map(({ sequence, time, events }) => (
              <a
                href={zoomTo(sequence)}
                tabIndex={-1}
                title={`${plural(events, 'event')} from #${sequence}${time ? `, ${formatTime(time)}` : ''}`}
              >
                <i style={{ height: `${(events / most) * 100}%` }} />
              </a>
            ))}
          </div>
        )}
        <div class="axis-ends">
          {edge(firstSequence, times[0])}
          {/* A bucket's time is that of its first event. */}
          {edge(lastSequence, buckets.at(-1)?.sequence === lastSequence ? times.at(-1) : undefined)}
        </div>
      </div>
    </div>
  );
}

function LaneRow({ lane, timeline, selected }: { lane: Lane; timeline: TimelineView; selected: boolean }): VNode {
  const at = Number(useLocation().query.at);
  const current = selected ? lane.marks.findLast(({ sequence }) => sequence <= at) : undefined;
  return (
    <li class={`lane ${selected ? 'selected' : ''}`}>
      <a
        class="lane-name"
        href={here(selectionQuery(lane.ref))}
        title={formatKey(lane.ref)}
        aria-current={selected || undefined}
      >
        <span class="kind">{lane.ref.kind}</span> <code>{formatKey(lane.ref)}</code>
      </a>
      <div class="track">
        {lane.marks.map((mark) => {
          const label = `#${mark.sequence}: ${shapeOf(mark)}${mark.events > 1 ? `, ${plural(mark.events, 'event')}` : ''}`;
          return (
            <a
              key={mark.sequence}
              href={here(selectionQuery(lane.ref, mark.sequence))}
              tabIndex={-1}
              title={label}
              aria-label={label}
              aria-current={mark === current || undefined}
              style={{ left: leftOf(mark.bucket, timeline) }}
            >
              <i class={`dot ${shapeOf(mark)}`} />
            </a>
          );
        })}
      </div>
    </li>
  );
}

export function Lanes({ timeline, selection }: { timeline: TimelineView; selection?: Selection }): VNode {
  const selected = selection && formatSelection(selection);
  return (
    <div class="card lanes">
      <Activity timeline={timeline} />
      <ul class="bare" aria-label="A lane for each object" onKeyDown={moveFocus}>
        {timeline.items.map((lane) => (
          <LaneRow key={refId(lane.ref)} lane={lane} timeline={timeline} selected={refId(lane.ref) === selected} />
        ))}
      </ul>
    </div>
  );
}
