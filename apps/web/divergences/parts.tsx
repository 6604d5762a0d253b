import type { VNode } from 'preact';
import type { Part } from '#replay';
import type { DivergenceView } from '../core/views.js';
import { Source } from '../pictures/chain.js';
import { Badge, Section } from '../ui/page.js';
import { Table, type Column } from '../ui/table.js';
import { Ref, RefList } from '../ui/text.js';
import { MuteButton } from './muting.js';

/** The separate faults under one id, where there are several. */
export function Parts({ divergence, onChange }: { divergence: DivergenceView; onChange(): void }): VNode | null {
  const { parts = [], mutes } = divergence;
  if (parts.length < 2) return null;
  const columns: Column<Part>[] = [
    {
      title: 'Fault',
      cell: ({ key, kind, path, summary }) => (
        <>
          <span class="badges">
            <strong>
              {kind} <code>{path}</code>
            </strong>
            {mutes.some(({ part, subject }) => part === key && !subject) && <Badge>muted</Badge>}
          </span>
          <p class="hint">{summary}</p>
        </>
      ),
    },
    { title: 'Objects', cell: ({ subjects }) => <RefList refs={subjects} first={2} /> },
    {
      title: 'Set off by',
      cell: ({ trigger }) =>
        trigger && (
          <>
            <Ref to={trigger.object} />
            <p class="hint">{trigger.line > 0 && <Source trigger={trigger} />}</p>
          </>
        ),
    },
    { title: 'Mute', cell: (part) => <MuteButton divergence={divergence} part={part} onChange={onChange} /> },
  ];
  return (
    <Section
      title={`${parts.length} separate faults`}
      note="They share this id. The picture and the reproduction are of the first."
    >
      <Table rows={parts} columns={columns} />
    </Section>
  );
}
