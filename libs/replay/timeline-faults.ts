// The pages import this file, so it must load nothing that needs Node.
import type { TimelineStep } from './timeline-types.js';

/** Whether a perturbation brought this step about. */
export function isFault(step: TimelineStep | undefined): boolean {
  if (step?.type === 'event') return step.isEarly === true;
  if (step?.type === 'refusal') return step.isInjected === true;
  return step?.type === 'restart' || step?.type === 'watches-break' || step?.type === 'stale-read';
}
