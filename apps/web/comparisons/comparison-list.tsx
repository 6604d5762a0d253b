import type { VNode } from 'preact';
import { formatCount, versionOf } from '../core/format.js';
import { path } from '../core/router.js';
import type { ComparisonView } from '../core/views.js';
import { LogLink } from '../logs/log-link.js';
import { StatusBadge, watchRuns } from '../replays/run-status.js';
import { Badge, PageHeader } from '../ui/page.js';
import { Paged } from '../ui/paged.js';
import { Empty } from '../ui/states.js';
import { Table, type Column } from '../ui/table.js';
import { Ago } from '../ui/text.js';

const NAMED_VERSIONS = 4;

/** `mirror: v1 → v2`, or the whole references if they name different reconcilers. */
export function comparisonTitle({ reconcilers }: ComparisonView): string {
  const name = reconcilers[0]!.split('@')[0]!;
  if (!reconcilers.every((ref) => ref.startsWith(`${name}@`))) return reconcilers.join(' → ');
  const versions = reconcilers.map(versionOf);
  if (versions.length <= NAMED_VERSIONS) return `${name}: ${versions.join(' → ')}`;
  return `${name}: ${versions.length} versions, ${versions[0]} → ${versions.at(-1)}`;
}

function Result({ comparison }: { comparison: ComparisonView }): VNode {
  const { summary } = comparison;
  if (!summary) return <StatusBadge run={comparison} />;
  return (
    <span class="badges">
      {summary.regressed && <Badge tone="bad">regressed</Badge>}
      {summary.inconclusive && <Badge tone="warn">inconclusive</Badge>}
      {formatCount(summary.introduced)} introduced, {formatCount(summary.fixed)} fixed
    </span>
  );
}

const COLUMNS: Column<ComparisonView>[] = [
  {
    title: 'Versions',
    cell: (row) => (
      <a class="row-title" href={path`/comparisons/${row.id}`}>
        {comparisonTitle(row)}
      </a>
    ),
  },
  { title: 'Result', cell: (row) => <Result comparison={row} /> },
  { title: 'Log', cell: (row) => <LogLink of={row} /> },
  { title: 'Started', cell: ({ createdAt }) => <Ago time={createdAt} /> },
];

export function ComparisonList(): VNode {
  return (
    <>
      <PageHeader
        title="Comparisons"
        actions={
          <a class="button primary" href="/comparisons/new">
            New comparison
          </a>
        }
      >
        Which version broke it, and which fixed it.
      </PageHeader>
      <Paged<ComparisonView>
        route="/comparisons"
        refreshMs={watchRuns}
        empty={
          <Empty title="No comparisons yet">
            <a href="/comparisons/new">Compare versions on a log</a>
          </Empty>
        }
      >
        {(rows) => <Table rows={rows} columns={COLUMNS} />}
      </Paged>
    </>
  );
}
