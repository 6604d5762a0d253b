import type { ComponentChildren, VNode } from 'preact';
import { path, useLocation } from '../core/router.js';
import { NO_RECONCILER } from '../core/shared.js';
import { useResource } from '../core/use-resource.js';
import type { ComparisonView, ReplayView, RunOptions } from '../core/views.js';
import { Loaded } from '../ui/states.js';

export interface Initial {
  logId?: string;
  reconcilers: string[];
  options: RunOptions;
}

/** What a form starts with: all of the run that the URL names, with the URL's own log and reconciler on top. */
export function WithInitial({ children }: { children: (initial: Initial) => ComponentChildren }): VNode {
  const { replayId, comparisonId, logId, reconciler } = useLocation().query;
  const route = replayId ? path`/replays/${replayId}` : comparisonId && path`/comparisons/${comparisonId}`;
  const earlier = useResource<ReplayView | ComparisonView>(route || undefined);
  const named = reconciler ? [reconciler] : undefined;
  if (!route) return <>{children({ logId, reconcilers: named ?? [], options: {} })}</>;
  return (
    <Loaded from={earlier}>
      {(run) =>
        children({
          logId: logId ?? run.logId ?? undefined,
          reconcilers: named ?? ('reconcilers' in run ? run.reconcilers : [run.reconciler ?? NO_RECONCILER.name]),
          options: run.options,
        })
      }
    </Loaded>
  );
}
