import type { VNode } from 'preact';
import { reconcilerRef } from '../core/format.js';
import { path, useLocation, withQuery } from '../core/router.js';
import { DIVERGENCE_KINDS, wordingOf } from '../core/shared.js';
import { useResource } from '../core/use-resource.js';
import type { DivergenceView, LogView } from '../core/views.js';
import { ChoiceFilter, Filters, TextFilter } from '../ui/filters.js';
import { PageHeader } from '../ui/page.js';
import { Paged, type Page } from '../ui/paged.js';
import { Empty } from '../ui/states.js';
import { Table, type Column } from '../ui/table.js';
import { Ago } from '../ui/text.js';
import { SeverityBadges, StateBadges } from './badges.js';

const OFFERED_LOGS = 200;

export const divergenceHref = (id: string, replayId?: string): string =>
  withQuery(path`/divergences/${id}`, { replayId });

/** With `replayId`, the links lead to each divergence as that replay saw it. */
export function DivergenceTable({ rows, replayId }: { rows: DivergenceView[]; replayId?: string }): VNode {
  const columns: Column<DivergenceView>[] = [
    {
      title: 'Divergence',
      cell: (row) => (
        <>
          <a class="row-title" href={divergenceHref(row.id, replayId)}>
            {wordingOf(row).title}
          </a>
          <p class="hint">{row.summary}</p>
        </>
      ),
    },
    {
      title: 'Severity',
      cell: (row) => (
        <span class="badges">
          <SeverityBadges divergence={row} />
        </span>
      ),
    },
    {
      title: 'State',
      cell: (row) => (
        <span class="badges">
          <StateBadges divergence={row} />
        </span>
      ),
    },
  ];
  if (replayId)
    columns.push({
      title: 'Needs',
      cell: ({ needs }) => <span class="unbroken">{needs.join(' + ') || 'no fault'}</span>,
    });
  else {
    columns.push(
      {
        title: 'Reconciler',
        cell: (row) =>
          row.inLog ? <span class="quiet">none</span> : <code class="whole">{reconcilerRef(row.reconciler)}</code>,
      },
      { title: 'Last seen', cell: (row) => <Ago time={row.lastSeenAt} /> },
    );
  }
  return <Table rows={rows} columns={columns} />;
}

export function DivergenceList(): VNode {
  const { state, kind, severity, reconciler, namespace, logId, whatIf } = useLocation().query;
  const filter = { state, kind, severity, reconciler, namespace, logId, whatIf };
  const logs = useResource<Page<LogView>>(`/logs?limit=${OFFERED_LOGS}`).data?.items ?? [];
  const empty = Object.values(filter).some(Boolean) ? (
    <Empty title="No divergence matches these filters">
      <a href="/divergences">Show all</a>
    </Empty>
  ) : (
    <Empty title="No divergences so far">
      What a replay finds is listed here. <a href="/replays/new">Start a replay</a>
    </Empty>
  );
  return (
    <>
      <PageHeader title="Divergences">
        One entry for each cause, however many objects and replays it touches.
      </PageHeader>
      <div class="stack">
        <Filters resets={['cursor']}>
          <ChoiceFilter name="state" label="State" options={['open', 'regressed', 'muted', 'resolved']} />
          <ChoiceFilter name="severity" label="Severity" options={['error', 'warning']} />
          <ChoiceFilter name="kind" label="Kind" options={DIVERGENCE_KINDS} />
          <TextFilter name="reconciler" label="Reconciler" placeholder="name[@version]" />
          <TextFilter name="namespace" label="Namespace" />
          <ChoiceFilter
            name="logId"
            label="Log"
            options={logs.map(({ id }) => id)}
            labels={Object.fromEntries(logs.map(({ id, name }) => [id, name]))}
          />
          <ChoiceFilter
            name="whatIf"
            label="Seen with"
            options={['false', 'true']}
            labels={{ false: 'real events', true: 'what-if' }}
          />
        </Filters>
        <Paged<DivergenceView> route="/divergences" filter={filter} empty={empty}>
          {(rows) => <DivergenceTable rows={rows} />}
        </Paged>
      </div>
    </>
  );
}
