import { code, codeBlock } from '#markdown';
import { divergenceMarkdown, subjectName } from '#reporting';
import type { DivergenceDetail, Mute } from '../views.js';
import { describeMute } from './mutes.js';

function muteFact(mute: Mute): string {
  const until = mute.until ? `, until ${mute.until}` : '';
  return `Muted: ${code(describeMute(mute))}${until}${mute.note ? `. Note: ${code(mute.note)}` : ''}`;
}

export function incidentSummary(divergence: DivergenceDetail): string {
  const { id, reconciler, inLog, state, firstSeenAt, lastSeenAt, note, mutes, logName, command } = divergence;
  const facts = [
    ...(inLog ? [] : [`Reconciler: ${code(subjectName(reconciler))}`]),
    ...(logName === null ? [] : [`Log: ${code(logName)}${divergence.logDeleted ? ', since deleted' : ''}`]),
    `State: ${state}, first seen ${firstSeenAt}, last seen ${lastSeenAt}`,
    ...mutes.map(muteFact),
    ...(note && !mutes.some((mute) => mute.note === note) ? [`Note: ${code(note)}`] : []),
  ];
  const closing = [
    `To see it again, download ${code(`/api/v1/divergences/${id}/reproduction`)} from the Relist server as ${code(`${id}.json`)}, and run:`,
    codeBlock([command], 'sh'),
  ];
  return `${divergenceMarkdown(divergence, { level: 1, facts, closing })}\n`;
}
