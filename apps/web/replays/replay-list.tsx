import type { VNode } from 'preact';
import { path, withQuery } from '../core/router.js';
import type { ReplayView } from '../core/views.js';
import { PageHeader } from '../ui/page.js';
import { Paged } from '../ui/paged.js';
import { Empty } from '../ui/states.js';
import { Table, type Column } from '../ui/table.js';
import { Ago } from '../ui/text.js';
import { StatusBadge, watchRuns } from './run-status.js';
import { VerdictBadges } from './verdict.js';

const SCHEDULE_REFRESH_MS = 5000;

export function Outcome({ replay }: { replay: ReplayView }): VNode {
  return replay.summary ? <VerdictBadges {...replay.summary} /> : <StatusBadge run={replay} />;
}

const COLUMNS: Column<ReplayView>[] = [
  {
    title: 'Reconciler',
    cell: ({ id, reconciler, error }) => (
      <>
        {' '}
        <a class="row-title" href={path`/replays/${id}`}>
          {reconciler}
        </a>
        {error && <p class="hint clamped">{error}</p>}
      </>
    ),
  },
  { title: 'Result', cell: (replay) => <Outcome replay={replay} /> },
  { title: 'Log', cell: ({ logName }) => logName },
  {
    title: 'Started',
    cell: ({ createdAt, scheduleId }) => (
      <>
        <Ago time={createdAt} />
        {scheduleId && <span class="quiet">, scheduled</span>}
      </>
    ),
  },
];

export function Replays({ filter = {} }: { filter?: { logId?: string; scheduleId?: string } }): VNode {
  const empty = filter.scheduleId ? (
    <Empty title="This schedule has not run yet" />
  ) : (
    <Empty title="No replays yet">
      <a href={withQuery('/replays/new', filter)}>Start one</a>
    </Empty>
  );
  const refreshMs = (replays: ReplayView[]): number | false =>
    watchRuns(replays) || (filter.scheduleId ? SCHEDULE_REFRESH_MS : false);
  return (
    <Paged<ReplayView> route="/replays" filter={filter} refreshMs={refreshMs} empty={empty}>
      {(rows) => <Table rows={rows} columns={COLUMNS} />}
    </Paged>
  );
}

export function ReplayList(): VNode {
  return (
    <>
      <PageHeader
        title="Replays"
        actions={
          <a class="button primary" href="/replays/new">
            New replay
          </a>
        }
      >
        One log through one version of a reconciler.
      </PageHeader>
      <Replays />
    </>
  );
}
