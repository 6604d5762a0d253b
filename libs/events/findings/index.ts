import type { Detector, Evidence, Finding } from './finding.js';
import { findHotLoops } from './hot-loops.js';
import { findRejectedWrites } from './rejected-writes.js';
import { findStuckDeletions } from './stuck-deletions.js';

const DETECTORS: Detector[] = [findRejectedWrites, findHotLoops, findStuckDeletions];
const MAX_FINDINGS_PER_KIND = 100;

export async function findFindings(evidence: Evidence): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const detect of DETECTORS) {
    const found = (await detect(evidence)).sort((a, b) => b.count - a.count || a.sequence - b.sequence);
    const shown = found.slice(0, MAX_FINDINGS_PER_KIND);
    if (found.length > shown.length)
      shown.at(-1)!.summary += ` (${found.length - shown.length} more of this kind are not listed.)`;
    findings.push(...shown);
  }
  return findings;
}
