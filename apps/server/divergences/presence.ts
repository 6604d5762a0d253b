import type { Divergence, DivergenceKind, Presence, Report } from '#replay';

/** A reconciler in one of these states never got far enough to show that anything is fixed. */
const MASKING: DivergenceKind[] = ['crash', 'failing', 'hot-loop'];

export interface Judgement {
  presence: Presence;
  reason?: string;
}

type Named = Pick<Divergence, 'id' | 'formerIds'>;

/** One divergence, by today's id or by a former one. */
export function isSame(a: Named, b: Named): boolean {
  return a.id === b.id || Boolean(a.formerIds?.includes(b.id) || b.formerIds?.includes(a.id));
}

/** What the report of a divergence's reproduction says about the version that ran it. */
export function judge(sought: Named & Pick<Divergence, 'kind'>, report: Report): Judgement {
  const { divergences, verdict, inconclusive = [] } = report;
  if (divergences.some((found) => isSame(found, sought))) return { presence: 'present' };
  // A key that is still missed, though for another cause, is no better off.
  const masking = sought.kind === 'missed-reconcile' ? [...MASKING, sought.kind] : MASKING;
  const mask = divergences.find(({ kind }) => masking.includes(kind));
  if (mask) return { presence: 'unknown', reason: `It does not get that far: ${mask.summary}` };
  if (verdict === 'inconclusive') return { presence: 'unknown', reason: inconclusive.join(' ') };
  return { presence: 'absent' };
}
