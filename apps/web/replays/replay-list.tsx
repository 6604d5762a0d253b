import type { ComponentChildren, VNode } from 'preact';
import { path, withQuery } from '../core/router.js';
import type { ReplayView } from '../core/views.js';
import { LogLink } from '../logs/log-link.js';
import { PageHeader } from '../ui/page.js';
import { Paged } from '../ui/paged.js';
import { Empty } from '../ui/states.js';
import { Table, type Column } from '../ui/table.js';
import { Ago, Time } from '../ui/text.js';
import { StatusBadge, watchRuns } from './run-status.js';
import { VerdictBadges } from './verdict.js';

export function Outcome({ replay }: { replay: ReplayView }): VNode {
  return replay.summary ? <VerdictBadges {...replay.summary} /> : <StatusBadge run={replay} />;
}

export const replayTitle = ({ reconciler }: ReplayView): string => reconciler ?? 'Check, with no reconciler';

function columnsIn(zone?: string): Column<ReplayView>[] {
  return [
    {
      title: 'Reconciler',
      cell: (replay) => (
        <>
          <a class="row-title" href={path`/replays/${replay.id}`}>
            {replayTitle(replay)}
          </a>
          {replay.error && <p class="hint clamped">{replay.error}</p>}
        </>
      ),
    },
    { title: 'Result', cell: (replay) => <Outcome replay={replay} /> },
    { title: 'Log', cell: (replay) => <LogLink of={replay} /> },
    {
      title: 'Started',
      cell: ({ createdAt, scheduleId }) =>
        zone ? (
          <Time time={createdAt} zone={zone} />
        ) : (
          <>
            <Ago time={createdAt} />
            {scheduleId && <span class="quiet">, scheduled</span>}
          </>
        ),
    },
  ];
}

interface Props {
  filter?: { logId?: string; scheduleId?: string };
  /** A schedule's, on whose clock its runs are shown. */
  zone?: string;
  revision?: unknown;
  empty?: ComponentChildren;
}

export function Replays({ filter = {}, zone, revision, empty }: Props): VNode {
  const none = (
    <Empty title="No replays yet">
      <a href={withQuery('/replays/new', filter)}>Start one</a>
    </Empty>
  );
  return (
    <Paged<ReplayView>
      route="/replays"
      filter={filter}
      refreshMs={watchRuns}
      revision={revision}
      empty={empty === undefined ? none : empty}
    >
      {(rows) => <Table rows={rows} columns={columnsIn(zone)} />}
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
