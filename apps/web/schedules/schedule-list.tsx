import type { VNode } from 'preact';
import { path } from '../core/router.js';
import type { ScheduleView } from '../core/views.js';
import { Outcome } from '../replays/replay-list.js';
import { Badge, PageHeader } from '../ui/page.js';
import { Paged } from '../ui/paged.js';
import { Empty } from '../ui/states.js';
import { Table, type Column } from '../ui/table.js';
import { Time } from '../ui/text.js';

export const REFRESH_MS = 5000;

export function NextRun({ schedule: { paused, nextRunAt, timezone } }: { schedule: ScheduleView }): VNode {
  return paused ? (
    <Badge tone="warn">paused</Badge>
  ) : nextRunAt ? (
    <Time time={nextRunAt} zone={timezone} />
  ) : (
    <>never</>
  );
}

const COLUMNS: Column<ScheduleView>[] = [
  {
    title: 'Schedule',
    cell: ({ id, name, replay, warnings }) => (
      <>
        <a class="row-title" href={path`/schedules/${id}`}>
          {name}
        </a>
        {warnings.length > 0 && (
          <>
            {' '}
            <Badge tone="warn">cannot run</Badge>
          </>
        )}
        <p class="hint">{replay.reconciler ?? 'Check, with no reconciler'}</p>
      </>
    ),
  },
  {
    title: 'When',
    cell: ({ cron, timezone }) => (
      <>
        <code>{cron}</code> <span class="quiet">{timezone}</span>
      </>
    ),
  },
  {
    title: 'Last run',
    cell: ({ lastRun, timezone }) =>
      lastRun ? (
        <span class="badges">
          <Outcome replay={lastRun} />
          <Time time={lastRun.createdAt} zone={timezone} />
        </span>
      ) : (
        <span class="quiet">none yet</span>
      ),
  },
  { title: 'Next run', cell: (schedule) => <NextRun schedule={schedule} /> },
];

export function ScheduleList(): VNode {
  return (
    <>
      <PageHeader
        title="Schedules"
        actions={
          <a class="button primary" href="/schedules/new">
            New schedule
          </a>
        }
      >
        Replay a growing log again and again, and hear only of what is new.
      </PageHeader>
      <Paged<ScheduleView>
        route="/schedules"
        refreshMs={() => REFRESH_MS}
        empty={
          <Empty title="No schedules yet">
            <a href="/schedules/new">Replay last night’s events every morning</a>
          </Empty>
        }
      >
        {(rows) => <Table rows={rows} columns={COLUMNS} />}
      </Paged>
    </>
  );
}
