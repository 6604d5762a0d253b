import type { HistoryEvent } from '#events';
import type { Finding } from '#oracles';
import { divergenceOf, timelineOfLog, type Divergence, type Reproduction } from '#replay';
import { NO_RECONCILER } from '#reporting';

/** What a check's reproduction holds. */
export interface Excerpt extends Required<Pick<Reproduction, 'invariants' | 'check'>> {
  events: HistoryEvent[];
  isMinimal: boolean;
}

/** Of findings with one id. The excerpt shows the first. */
export function divergenceInLog(findings: readonly Finding[], excerpt: Excerpt): Divergence {
  const { invariants, check, isMinimal } = excerpt;
  const events = excerpt.events.map((event) => ({ ...event, before: undefined }));
  const { divergence } = divergenceOf(findings, NO_RECONCILER, { seed: 0, events, identities: [], invariants }, []);
  const reproduction = { ...divergence.reproduction, check };
  const timeline = timelineOfLog(excerpt.events, divergence);
  return { ...divergence, timeline, trialsAffected: 0, inLog: true, minimal: isMinimal, reproduction };
}
