import type { Detector, Evidence, Finding, Trouble } from './finding.js';
import { findHotLoops } from './hot-loops.js';
import { findRejectedWrites } from './rejected-writes.js';
import { findStuckDeletions } from './stuck-deletions.js';

export const DETECTORS: Record<Finding['kind'], Detector> = {
  'rejected-write': findRejectedWrites,
  'hot-loop': findHotLoops,
  'stuck-deletion': findStuckDeletions,
};
const MAX_FINDINGS_PER_KIND = 100;

export async function findFindings(evidence: Evidence): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const detect of Object.values(DETECTORS)) {
    const found = (await detect(evidence)).sort((a, b) => b.count - a.count || a.sequence - b.sequence);
    const shown = found.slice(0, MAX_FINDINGS_PER_KIND).map(withoutGrounds);
    if (found.length > shown.length)
      shown.at(-1)!.summary += ` (${found.length - shown.length} more of this kind are not listed.)`;
    findings.push(...shown);
  }
  return findings;
}

function withoutGrounds({ kind, summary, object, actors, count, sequence, file, line, from, to }: Trouble): Finding {
  return { kind, summary, object, actors, count, sequence, file, line, from, to };
}
