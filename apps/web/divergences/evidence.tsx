import type { VNode } from 'preact';
import type { Occurrence } from '#replay';
import { capitalized, formatCount, formatDuration, formatTime } from '../core/format.js';
import { path } from '../core/router.js';
import { isTimed, PERTURBATION_TEXTS, whereSeen } from '../core/shared.js';
import { useAction } from '../core/use-action.js';
import type { DivergenceDetail } from '../core/views.js';
import { LogLink } from '../logs/log-link.js';
import { ActionButton } from '../ui/action-button.js';
import { Facts, Section } from '../ui/page.js';
import { Failure } from '../ui/states.js';
import { Table, type Column } from '../ui/table.js';
import { Ago, CodeBlock, Few, Ref } from '../ui/text.js';
import { replayAgain } from './fix-check.js';

function Needs({ divergence: { needs, whatIf, inLog } }: { divergence: DivergenceDetail }): VNode {
  if (inLog) return <>No reconciler: the log shows it by itself</>;
  if (needs.length === 0 && !whatIf) return <>No fault: the recorded events are enough</>;
  return (
    <>
      {whatIf && <div>{needs.length === 0 ? 'No fault, but a' : 'A'} what-if event that the log lacks</div>}
      {needs.map((need) => (
        <div>
          {PERTURBATION_TEXTS[need]} (<code>{need}</code>)
        </div>
      ))}
    </>
  );
}

function RealServer({ divergence, replayId }: { divergence: DivergenceDetail; replayId?: string }): VNode {
  const { id, confirmed, logDeleted, reconciler } = divergence;
  const action = useAction();
  if (confirmed !== undefined) return <>A real API server {confirmed ? 'shows it too' : 'did not show it'}</>;
  if (logDeleted) return <>Not asked</>;
  const confirm = (): Promise<void> => replayAgain(id, { replayId, version: reconciler.version, cluster: 'real' });
  return (
    <>
      <ActionButton action={action} work={confirm} look="small">
        Confirm on a real API server
      </ActionButton>
      <Failure message={action.error} />
    </>
  );
}

export function Likelihood({ divergence, replayId }: { divergence: DivergenceDetail; replayId?: string }): VNode {
  const { needs, orderings, timesSeen, seenBy, inLog, options, replayDeleted } = divergence;
  const run = inLog ? 'check' : seenBy;
  return (
    <Section title="When it happens">
      <Facts
        rows={{
          Needs: <Needs divergence={divergence} />,
          'List orders':
            orderings && `${formatCount(orderings.affected)} of ${formatCount(orderings.tried)} tried are affected`,
          'How often': needs.length > 0 && capitalized(whereSeen({ ...divergence, whatIf: false }, options?.trials)),
          'Found by': (
            <>
              {replayDeleted ? (
                `A ${run} that was deleted`
              ) : (
                <a href={path`/${seenBy}s/${divergence.replayId}`}>This {run}</a>
              )}
              , on <LogLink of={divergence} />
            </>
          ),
          'Real server': !inLog && <RealServer divergence={divergence} replayId={replayId} />,
          'First seen': <Ago time={divergence.firstSeenAt} />,
          'Last seen': (
            <>
              <Ago time={divergence.lastSeenAt} />
              {timesSeen === 0
                ? ', only in a comparison'
                : timesSeen > 1 && ` (${formatCount(timesSeen)} replays in all)`}
            </>
          ),
        }}
      />
    </Section>
  );
}

export function Code({ divergence: { location, stack } }: { divergence: DivergenceDetail }): VNode | null {
  if (!location && !stack) return null;
  return (
    <Section title="Where in the code">
      {location && (
        <p>
          <code>
            <strong>
              {location.file}:{location.line}
            </strong>
          </code>
          {location.function && (
            <>
              , in <code>{location.function}</code>
            </>
          )}
        </p>
      )}
      {stack && <CodeBlock label="Stack" text={stack} />}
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
