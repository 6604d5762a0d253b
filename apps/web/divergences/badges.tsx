import type { VNode } from 'preact';
import type { Divergence } from '#replay';
import type { DivergenceView } from '../core/views.js';
import { Badge } from '../ui/page.js';

const STATE_TONES = { open: 'info', muted: 'plain', resolved: 'good', regressed: 'bad' } as const;

export function StateBadges({ divergence: { state, mutes } }: { divergence: DivergenceView }): VNode {
  const isWhole = mutes.some(({ subject, part }) => !subject && !part);
  return (
    <>
      <Badge tone={STATE_TONES[state]}>{state}</Badge>
      {state !== 'muted' && mutes.length > 0 && <Badge>{isWhole ? 'muted' : 'partly muted'}</Badge>}
    </>
  );
}

export function SeverityBadges({ divergence }: { divergence: Pick<Divergence, 'severity' | 'whatIf'> }): VNode {
  return (
    <>
      <Badge tone={divergence.severity === 'error' ? 'bad' : 'warn'}>{divergence.severity}</Badge>
      {divergence.whatIf && <Badge>what-if</Badge>}
    </>
  );
}
