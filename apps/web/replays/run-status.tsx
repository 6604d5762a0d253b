import type { VNode } from 'preact';
import { formatCount } from '../core/format.js';
import { send } from '../core/http.js';
import { useAction } from '../core/use-action.js';
import type { ReplayView } from '../core/views.js';
import { Badge, Notice } from '../ui/page.js';
import { Failure } from '../ui/states.js';

/** What a replay and a comparison have in common. */
type Run = Pick<ReplayView, 'status' | 'progress' | 'error'>;

const PHASES = { loading: 'Reading the log', exploring: 'Running trials', shrinking: 'Shrinking the reproductions' };
const STATUS_TONES = {
  queued: 'plain',
  running: 'info',
  succeeded: 'plain',
  failed: 'bad',
  cancelled: 'plain',
} as const;

export const isUnfinished = ({ status }: Run): boolean => status === 'queued' || status === 'running';

export const watchRun = (run: Run): number | false => isUnfinished(run) && 500;
export const watchRuns = (runs: Run[]): number | false => runs.some(isUnfinished) && 1500;

export function StatusBadge({ run }: { run: Run }): VNode {
  return <Badge tone={STATUS_TONES[run.status]}>{run.status}</Badge>;
}

/** Stands in for the report of a run that has none. `route` is the run's own. */
export function RunStatus({ run, route }: { run: Run; route: string }): VNode {
  const action = useAction();
  const { status, progress, error } = run;
  if (status === 'failed')
    return (
      <Notice tone="bad" title="This run failed, so it has no verdict">
        <p class="verbatim">{error}</p>
      </Notice>
    );
  if (status === 'cancelled') return <Notice tone="plain" title="This run was cancelled, so it has no verdict" />;
  const phase = status === 'queued' ? 'Waiting for a worker' : progress ? PHASES[progress.phase] : 'Starting';
  const isCounted = progress !== null && progress.total > 1;
  return (
    <div class="card padded stack">
      <div class="section-title">
        <h2 aria-live="polite">{phase}…</h2>
        {isCounted && (
          <span class="quiet numeric">
            {formatCount(progress.done)} of {formatCount(progress.total)}
          </span>
        )}
      </div>
      <progress aria-label={phase} {...(isCounted && { max: progress.total, value: progress.done })} />
      <div class="actions">
        <button type="button" aria-busy={action.busy} onClick={() => action.run(() => send('POST', `${route}/cancel`))}>
          Cancel
        </button>
      </div>
      <Failure message={action.error} />
    </div>
  );
}
