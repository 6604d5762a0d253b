import type { VNode } from 'preact';
import { formatCount } from '../core/format.js';
import { path, useLocation } from '../core/router.js';
import type { KubernetesEvent, LogView } from '../core/views.js';
import { Filters, TextFilter } from '../ui/filters.js';
import { Badge } from '../ui/page.js';
import { Paged } from '../ui/paged.js';
import { Empty } from '../ui/states.js';
import { Table, type Column } from '../ui/table.js';
import { Few, Ref, Time } from '../ui/text.js';
import { RangeFilters, useRange } from './range.js';
import { eventHref } from './selection.js';

function Reason({ event: { type, reason } }: { event: KubernetesEvent }): VNode {
  return <Badge tone={type === 'Warning' ? 'warn' : 'plain'}>{reason || type}</Badge>;
}

/** Beside one object's changes. */
export function ReportedEvents({ events }: { events: KubernetesEvent[] }): VNode {
  return (
    <details class="reported" open={events.length <= 3}>
      <summary>Kubernetes Events about it ({formatCount(events.length)})</summary>
      <Few of={events} first={5}>
        {(shown) =>
          shown.map((event) => (
            <p>
              <Reason event={event} /> {event.message}
              <span class="hint">
                {event.time && <Time time={event.time} />}
                {event.count > 1 && `, ${formatCount(event.count)} times`}
              </span>
            </p>
          ))
        }
      </Few>
    </details>
  );
}

export function KubernetesEvents({ log }: { log: LogView }): VNode {
  const { kind, namespace, name } = useLocation().query;
  const { range, errors } = useRange(log);
  const filter = { kind, namespace, name, ...range };
  const columns: Column<KubernetesEvent>[] = [
    {
      title: 'Event',
      cell: (event) => (
        <>
          <Reason event={event} /> {event.message}
        </>
      ),
    },
    {
      title: 'About',
      cell: ({ ref }) => (
        <a class="row-title" href={eventHref(log.id, ref)}>
          <Ref to={ref} />
        </a>
      ),
    },
    { title: 'Source', cell: ({ source }) => source },
    { title: 'Count', numeric: true, cell: ({ count }) => formatCount(count) },
    { title: 'Last seen', cell: ({ time }) => time && <Time time={time} /> },
  ];
  const empty = Object.values(filter).some(Boolean) ? (
    <Empty title="No Kubernetes Event matches these filters" />
  ) : (
    <Empty title="This log holds no Kubernetes Events">
      They are what <code>kubectl get events</code> shows. Upload them with the log to see them beside each object.
    </Empty>
  );
  return (
    <>
      <Filters resets={['cursor']} errors={errors}>
        <TextFilter name="kind" label="Kind" />
        <TextFilter name="namespace" label="Namespace" />
        <TextFilter name="name" label="Name" />
        <RangeFilters />
      </Filters>
      <Paged<KubernetesEvent> route={path`/logs/${log.id}/kubernetes-events`} filter={filter} empty={empty}>
        {(rows) => <Table rows={rows} columns={columns} />}
      </Paged>
    </>
  );
}
