import type { VNode } from 'preact';
import { wordingOf } from '../core/shared.js';
import type { DivergenceView } from '../core/views.js';
import { RefList } from '../ui/text.js';
import { Chain, Outcome, Source } from './chain.js';
import { layoutOf } from './layout.js';
import { Sequence } from './sequence.js';

function Ending({ divergence, triggerHref }: { divergence: DivergenceView; triggerHref?: string }): VNode {
  const { subjects, trigger, kind, cause } = divergence;
  const { fault, causeLabel } = wordingOf(divergence);
  return (
    <>
      <p>
        <strong>{fault}</strong>
      </p>
      <div class="ending-facts">
        {causeLabel && (
          <span>
            <span class="quiet">{causeLabel}</span> <code>{cause}</code>
          </span>
        )}
        <div>
          <RefList refs={subjects} first={3} />
        </div>
        {trigger && trigger.line > 0 && kind !== 'recorded-drift' && (
          <span>
            <span class="quiet">Set off at</span> <Source trigger={trigger} href={triggerHref} />
          </span>
        )}
      </div>
    </>
  );
}

/** A miss is a chain from the event to the stale field. Every other kind is a sequence of steps in time. */
export function Picture({ divergence, triggerHref }: { divergence: DivergenceView; triggerHref?: string }): VNode {
  const { kind, cause, blockers } = divergence;
  const layout = layoutOf(divergence);
  const chain = <Chain divergence={divergence} triggerHref={triggerHref} />;
  if (!layout) return chain;
  // Only the chain shows a List with its blocker. Any other miss that takes a fault, or time, is told better in time.
  const isChain = blockers.length > 0 || (!layout.comparesRuns && cause !== 'no-requeue');
  if (kind === 'missed-reconcile' && isChain) {
    return (
      <>
        {chain}
        <details open={layout.comparesRuns}>
          <summary>The reproduction, step by step</summary>
          <Sequence layout={layout} />
        </details>
      </>
    );
  }
  return (
    <>
      <Sequence layout={layout}>
        <Ending divergence={divergence} triggerHref={triggerHref} />
      </Sequence>
      {divergence.changes.length > 0 && (
        <section class="card padded" aria-label={wordingOf(divergence).evidence[0]}>
          <Outcome divergence={divergence} />
        </section>
      )}
    </>
  );
}
