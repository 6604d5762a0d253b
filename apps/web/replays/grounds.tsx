import type { VNode } from 'preact';
import type { Accepted, Report } from '#replay';
import { capitalized, formatCount } from '../core/format.js';
import { coverageLines } from '../core/shared.js';
import { Section } from '../ui/page.js';
import { Table, type Column } from '../ui/table.js';
import { Bullets, Few } from '../ui/text.js';

/** What a verdict rests on, and what it leaves out. It belongs beside every verdict. `version` is given where there are several. */
export function Grounds({
  report: { coverage, notChecked = [] },
  version,
}: {
  report: Report;
  version?: string;
}): VNode {
  if (!coverage) return <p class="grounds quiet">This report is from a version that did not record what it checked.</p>;
  return (
    <div class="grounds">
      <section aria-label="Checked">
        <h3>Checked{version && ` in ${version}`}</h3>
        <Bullets lines={coverageLines(coverage).map(capitalized)} />
      </section>
      <section aria-label="Not checked">
        <h3>Not checked</h3>
        {notChecked.length === 0 && <p class="quiet">No check was left out or cut short.</p>}
        {notChecked.length > 0 && (
          <ul>
            {notChecked.map(({ check, reason }) => (
              <li>
                <strong>{check}:</strong> {reason}
              </li>
            ))}
          </ul>
        )}
      </section>
    </div>
  );
}

const COLUMNS: Column<Accepted>[] = [
  {
    title: 'Where',
    cell: ({ object, path }) => (
      <>
        <span class="kind">{object}</span> <code>{path || (object ? '' : 'anywhere')}</code>
      </>
    ),
  },
  { title: 'Kind', cell: ({ kind }) => kind },
  { title: 'Why', cell: ({ reason }) => reason },
  { title: 'Count', numeric: true, cell: ({ count }) => formatCount(count) },
];

export function AcceptedDifferences({ report: { accepted = [] } }: { report: Report }): VNode | null {
  if (accepted.length === 0) return null;
  return (
    <Section title="Accepted differences" note="Explained by an experiment or an expect entry, so not reported">
      <Few of={accepted} first={10}>
        {(rows) => <Table rows={rows} columns={COLUMNS} />}
      </Few>
    </Section>
  );
}
