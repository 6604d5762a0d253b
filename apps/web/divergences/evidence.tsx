import type { VNode } from 'preact';
import type { Occurrence } from '#replay';
import { baseName, formatCount, formatDuration, formatTime, plural } from '../core/format.js';
import { path } from '../core/router.js';
import { isTimed, PERTURBATION_TEXTS } from '../core/shared.js';
import type { DivergenceView } from '../core/views.js';
import { Facts, Section } from '../ui/page.js';
import { Table, type Column } from '../ui/table.js';
import { Ago, Few, Ref } from '../ui/text.js';

export function Likelihood({ divergence }: { divergence: DivergenceView }): VNode {
  const { needs, orderings, whatIf, confirmed, timesSeen, seenBy, replayId } = divergence;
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
          'Seen in': (
            <>
              {plural(divergence.trialsAffected, 'trial')} of <a href={path`/${seenBy}s/${replayId}`}>this {seenBy}</a>
            </>
          ),
          'Real server':
            confirmed !== undefined &&
            (confirmed ? 'A real API server shows it too' : 'A real API server did not show it'),
          'First seen': <Ago time={divergence.firstSeenAt} />,
          'Last seen': (
            <>
              <Ago time={divergence.lastSeenAt} />
              {timesSeen === 0
                ? ', only in a comparison'
                : timesSeen > 1 && ` (${formatCount(timesSeen)} replays in all)`}
            </>
          ),
          Log: divergence.logId && (
            <a href={path`/logs/${divergence.logId}`}>
              {divergence.trigger?.line ? baseName(divergence.trigger.file) : 'Timeline'}
            </a>
          ),
        }}
      />
    </Section>
  );
}

function staleFor(occurrence: Occurrence): string {
  const { staleFrom, staleUntil } = occurrence;
  if (staleUntil === null) return 'To the end of the replay';
  return isTimed(occurrence) ? formatDuration(Date.parse(staleUntil) - Date.parse(staleFrom)) : 'Until a later event';
}

const FROM: Column<Occurrence> = {
  title: 'From',
  cell: (occurrence) => isTimed(occurrence) && <time>{formatTime(occurrence.staleFrom)}</time>,
};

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
              ...(occurrences.some(isTimed) ? [FROM] : []),
              { title: 'Lasted', cell: staleFor },
            ]}
          />
        )}
      </Few>
    </Section>
  );
}
