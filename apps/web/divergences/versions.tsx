import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { withQuery } from '../core/router.js';
import { useResource } from '../core/use-resource.js';
import type { DivergenceDetail, TraceView } from '../core/views.js';
import { isUnfinished } from '../replays/run-status.js';
import { Notice } from '../ui/page.js';
import type { Page } from '../ui/paged.js';
import { Failure } from '../ui/states.js';
import { FixCheck } from './fix-check.js';
import { SinceWhen } from './since-when.js';

const TRACES = 50;
const REFRESH_MS = 500;

/** The two questions about versions, each with its latest answer. */
export function Versions(props: { divergence: DivergenceDetail; replayId?: string; onChange(): void }): VNode {
  const { divergence, replayId, onChange } = props;
  const { id, inLog, versions, reconciler, state } = divergence;
  const traces = useResource<Page<TraceView>>(
    withQuery('/traces', { divergenceId: id, limit: TRACES }),
    ({ items }) => items.some(isUnfinished) && REFRESH_MS,
  );
  const trace = traces.data?.items.find(({ isFixCheck }) => !isFixCheck);
  const fixCheck = traces.data?.items.find(({ isFixCheck }) => isFixCheck);
  const resolvingId = fixCheck?.summary?.resolved ? fixCheck.id : undefined;
  useEffect(() => {
    if (resolvingId && state !== 'resolved') onChange();
  }, [resolvingId]);

  if (!inLog && versions.length === 0)
    return (
      <Notice tone="warn">
        The server cannot load <code>{reconciler.name}</code>, so no other version of it can be tried.
      </Notice>
    );
  const shared = { divergence, replayId, onStart: traces.reload };
  return (
    <>
      <Failure message={traces.error?.message} retry={traces.reload} />
      <div class="columns">
        {!inLog && <SinceWhen {...shared} trace={trace} />}
        <FixCheck {...shared} trace={fixCheck} />
      </div>
    </>
  );
}
