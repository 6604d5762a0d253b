import { code, codeBlock } from '#markdown';
import { divergenceMarkdown, subjectName } from '#reporting';
import type { DivergenceDetail } from '../views.js';

export function incidentSummary(divergence: DivergenceDetail): string {
  const { id, reconciler, inLog, state, firstSeenAt, lastSeenAt, note, command } = divergence;
  const facts = [
    ...(inLog ? [] : [`Reconciler: ${code(subjectName(reconciler))}`]),
    `State: ${state}, first seen ${firstSeenAt}, last seen ${lastSeenAt}`,
    ...(note ? [`Note: ${code(note)}`] : []),
  ];
  const closing = [
    `To see it again, download ${code(`/api/v1/divergences/${id}/reproduction`)} from the Relist server as ${code(`${id}.json`)}, and run:`,
    codeBlock([command], 'sh'),
  ];
  return `${divergenceMarkdown(divergence, { level: 1, facts, closing })}\n`;
}
