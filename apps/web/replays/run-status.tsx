import type { VNode } from 'preact';
import { formatCount } from '../core/format.js';
import { send } from '../core/http.js';
import { wordingOf } from '../core/shared.js';
import { useAction } from '../core/use-action.js';
import type { DivergenceSoFar, RunView } from '../core/views.js';
import { SeverityBadges } from '../divergences/badges.js';
import { ActionButton } from '../ui/action-button.js';
import { Badge, Notice, Section } from '../ui/page.js';
import { Failure } from '../ui/states.js';
import { Table, type Column } from '../ui/table.js';

type Run = Pick<RunView, 'status' | 'progress' | 'error'>;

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

/** Such as `1:05`, which moves every second however long the run takes. */
function formatElapsed(elapsedMs: number): string {
  const seconds = Math.max(0, Math.floor(elapsedMs / 1000));
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`;
}

/** `label` replaces the name of the phase. */
export function Running({ run, route, label }: { run: Run; route: string; label?: string }): VNode {
  const action = useAction();
  const { status, progress } = run;
  const phase =
    status === 'queued' ? 'Waiting for a worker' : (label ?? (progress ? PHASES[progress.phase] : 'Starting'));
  const isCounted = progress !== null && progress.total > 1;
  return (
    <div class="card padded stack">
      <div class="section-title">
        <h2 aria-live="polite">{phase}…</h2>
        <span class="quiet numeric badges">
          {isCounted && (
            <span>
              {formatCount(progress.done)} of {formatCount(progress.total)}
            </span>
          )}
          {progress?.elapsedMs !== undefined && (
            <span role="timer">
              {isCounted && '· '}
              {formatElapsed(progress.elapsedMs)} elapsed
            </span>
          )}
        </span>
      </div>
      <progress key={isCounted} aria-label={phase} {...(isCounted && { max: progress.total, value: progress.done })} />
      <div class="actions">
        <ActionButton action={action} work={() => send('POST', `${route}/cancel`)}>
          Cancel
        </ActionButton>
      </div>
      <Failure message={action.error} />
    </div>
  );
}

export function Stopped({ run: { status, error } }: { run: Run }): VNode {
  if (status === 'cancelled') return <Notice tone="plain" title="This run was cancelled, so it has no verdict" />;
  return (
    <Notice tone="bad" title="This run failed, so it has no verdict">
      <p class="verbatim">{error}</p>
    </Notice>
  );
}

const COLUMNS: Column<DivergenceSoFar>[] = [
  {
    title: 'Divergence',
    cell: (found) => (
      <>
        <strong>{wordingOf(found).title}</strong>
        <p class="hint">{found.summary}</p>
      </>
    ),
  },
  { title: 'Severity', cell: (found) => <SeverityBadges divergence={found} /> },
];

/** Stands in for the report of a run that has none. `route` is the run's own. */
export function RunStatus({ run, route }: { run: Run; route: string }): VNode {
  const { divergences = [], divergencesLeftOut } = run.progress ?? {};
  const note = isUnfinished(run) ? 'Each gets its page when the run ends' : 'They were not stored';
  return (
    <>
      {isUnfinished(run) ? <Running run={run} route={route} /> : <Stopped run={run} />}
      {divergences.length > 0 && (
        <Section title="Found so far" note={note}>
          <Table rows={divergences} columns={COLUMNS} />
          {Boolean(divergencesLeftOut) && <p class="quiet">And {divergencesLeftOut} more.</p>}
        </Section>
      )}
    </>
  );
}
