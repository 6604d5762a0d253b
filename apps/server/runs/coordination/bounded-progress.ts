import type { Divergence, Progress } from '#replay';
import type { DivergenceSoFar, RunProgress } from '../../views.js';

/** Progress is stored again every second. */
const MOST_FINDINGS_BYTES = 256 * 1024;

/** A list that grows without end in a large cluster is cut to this many, if the divergence does not fit otherwise. */
const MOST_LISTED = 10;

function sizeOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

function shortened(divergence: Divergence): DivergenceSoFar {
  const fields = Object.entries({ ...divergence, reproduction: undefined });
  const cut = fields.map(([name, value]) => [name, Array.isArray(value) ? value.slice(0, MOST_LISTED) : value]);
  return Object.fromEntries(cut) as DivergenceSoFar;
}

/** Whole if it is small enough. Each divergence has an equal claim to the room, so a large one crowds out no other. */
export function bounded(progress: Progress): RunProgress {
  const { divergences } = progress;
  if (!divergences) return progress;
  const shareBytes = MOST_FINDINGS_BYTES / divergences.length;
  const kept: DivergenceSoFar[] = [];
  let freeBytes = MOST_FINDINGS_BYTES;
  for (const divergence of divergences) {
    const finding = sizeOf(divergence) <= shareBytes ? divergence : shortened(divergence);
    const bytes = sizeOf(finding);
    if (bytes > freeBytes) continue;
    kept.push(finding);
    freeBytes -= bytes;
  }
  return { ...progress, divergences: kept, divergencesLeftOut: divergences.length - kept.length || undefined };
}
