import type { VNode } from 'preact';
import { formatCount } from '../core/format.js';
import { path } from '../core/router.js';
import { isCheck, subjectName } from '../core/shared.js';
import type { ChangeType, ChangeView, DivergenceView, SightingView } from '../core/views.js';
import { LogLink } from '../logs/log-link.js';
import { optionsLine } from '../replays/options-shown.js';
import { Badge, Section, type Tone } from '../ui/page.js';
import { Paged } from '../ui/paged.js';
import { Table, type Column } from '../ui/table.js';
import { RefList, Time } from '../ui/text.js';
import { SeverityBadges } from './badges.js';
import { divergenceHref } from './divergence-list.js';

const PAGE = { limit: 10 };
const TONES: Partial<Record<ChangeType, Tone>> = { opened: 'info', resolved: 'good', regressed: 'bad', spread: 'warn' };

const CHANGE_COLUMNS: Column<ChangeView>[] = [
  {
    title: 'Why',
    cell: ({ reason, note, run }) => (
      <>
        {reason}{' '}
        {run && run.type !== 'trace' && !run.deleted && <a href={path`/${run.type}s/${run.id}`}>See the {run.type}</a>}
        {note && <p class="hint verbatim">{note}</p>}
      </>
    ),
  },
  { title: 'Change', cell: ({ type }) => <Badge tone={TONES[type]}>{type.replace('-', ' ')}</Badge> },
  { title: 'When', cell: ({ at }) => <Time time={at} /> },
];

function sightingColumns({ id, replayId: shownId }: DivergenceView): Column<SightingView>[] {
  return [
    {
      title: 'Seen by',
      cell: (sighting) => {
        const { reconciler, options, replayId, replayDeleted, seenBy } = sighting;
        const name = isCheck(reconciler) ? 'A check' : subjectName(reconciler);
        return (
          <>
            <span class="badges">
              {replayDeleted ? (
                `${name} (its ${seenBy} was deleted)`
              ) : (
                <a class="row-title" href={divergenceHref(id, replayId)}>
                  {name}
                </a>
              )}
              <SeverityBadges divergence={sighting} />
              {seenBy === 'comparison' && <Badge>comparison</Badge>}
              {replayId === shownId && <Badge tone="info">shown above</Badge>}
            </span>
            {options && <p class="hint">{optionsLine(options)}</p>}
          </>
        );
      },
    },
    { title: 'Log', cell: (sighting) => <LogLink of={sighting} /> },
    {
      title: 'Objects',
      cell: ({ subjects, subjectCount }) => (
        <>
          <RefList refs={subjects} first={2} />
          {subjectCount > subjects.length && <p class="hint">{formatCount(subjectCount)} in all</p>}
        </>
      ),
    },
    { title: 'When', cell: ({ seenAt }) => <Time time={seenAt} /> },
  ];
}

export function History({ divergence }: { divergence: DivergenceView }): VNode {
  const route = path`/divergences/${divergence.id}`;
  const none = <p class="quiet">None is recorded.</p>;
  return (
    <>
      <Section title="Sightings" note="Newest first">
        <Paged<SightingView>
          route={`${route}/sightings`}
          filter={PAGE}
          parameter="sightings"
          revision={divergence.lastSeenAt}
          empty={none}
        >
          {(rows) => <Table rows={rows} columns={sightingColumns(divergence)} />}
        </Paged>
      </Section>
      <Section title="Changes of state">
        <Paged<ChangeView>
          route={`${route}/history`}
          filter={PAGE}
          parameter="history"
          revision={divergence}
          empty={none}
        >
          {(rows) => <Table rows={rows} columns={CHANGE_COLUMNS} />}
        </Paged>
      </Section>
    </>
  );
}
