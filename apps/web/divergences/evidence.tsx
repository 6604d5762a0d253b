import type { VNode } from 'preact';
import type { Occurrence } from '#replay';
import { baseName, formatCount, formatDuration, formatTime, plural } from '../core/format.js';
import { path } from '../core/router.js';
import type { DivergenceView } from '../core/views.js';
import { Facts, Section } from '../ui/page.js';
import { Table } from '../ui/table.js';
import { Ago, Few, Ref } from '../ui/text.js';
import { PERTURBATION_TEXTS } from './wording.js';

export function Likelihood({ divergence }: { divergence: DivergenceView }): VNode {
  const { needs, orderings, whatIf, confirmed } = divergence;
  const unprovoked = whatIf
    ? 'No fault, but a what-if event that the log lacks'
    : 'Nothing injected: the recorded events are enough';
  return (
    <Section title="When it happens">
      <Facts
        rows={{
          Needs:
            needs.length === 0
              ? unprovoked
              : needs.map((need) => (
                  <div>
                    {PERTURBATION_TEXTS[need]} (<code>{need}</code>)
                  </div>
                )),
          'List orders':
            orderings && `${formatCount(orderings.affected)} of ${formatCount(orderings.tried)} tried are affected`,
          'Seen in': plural(divergence.trialsAffected, 'trial'),
          'Real server':
            confirmed !== undefined &&
            (confirmed ? 'A real API server shows it too' : 'A real API server did not show it'),
          'First seen': <Ago time={divergence.firstSeenAt} />,
          'Last seen': (
            <>
              <Ago time={divergence.lastSeenAt} />
              {divergence.timesSeen > 1 && ` (${formatCount(divergence.timesSeen)} replays in all)`}
            </>
          ),
          Resolved: divergence.resolvedAt && (
            <>
              <Ago time={divergence.resolvedAt} />, when <code>{divergence.resolvedBy}</code> passed the reproduction
            </>
          ),
          Log: divergence.logId && (
            <a href={path`/logs/${divergence.logId}`}>
              {divergence.trigger?.file ? baseName(divergence.trigger.file) : 'Timeline'}
            </a>
          ),
        }}
      />
    </Section>
  );
}

const staleFor = ({ staleFrom, staleUntil }: Occurrence): string =>
  staleUntil === null ? 'To the end of the replay' : formatDuration(Date.parse(staleUntil) - Date.parse(staleFrom));

export function Occurrences({ occurrences }: { occurrences: Occurrence[] }): VNode {
  return (
    <Section title="Occurrences" note={formatCount(occurrences.length)}>
      <Few of={occurrences} first={10}>
        {(rows) => (
          <Table
            rows={rows}
            columns={[
              { title: 'Object', cell: ({ subject }) => <Ref to={subject} /> },
              {
                title: 'Set off by',
                cell: ({ trigger }) =>
                  trigger && (
                    <>
                      <Ref to={trigger.object} />
                      {trigger.line > 0 && <span class="quiet">, line {trigger.line}</span>}
                    </>
                  ),
              },
              { title: 'From', cell: ({ staleFrom }) => <time>{formatTime(staleFrom)}</time> },
              { title: 'Lasted', cell: staleFor },
            ]}
          />
        )}
      </Few>
    </Section>
  );
}
