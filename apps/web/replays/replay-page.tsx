import type { VNode } from 'preact';
import type { Report } from '#replay';
import { formatCount, formatDuration, formatTime, plural } from '../core/format.js';
import { path, withQuery } from '../core/router.js';
import { useResource } from '../core/use-resource.js';
import type { DivergenceView, ReplayView } from '../core/views.js';
import { DivergenceTable } from '../divergences/divergence-list.js';
import { Facts, PageHeader, Section } from '../ui/page.js';
import { Paged } from '../ui/paged.js';
import { Loaded } from '../ui/states.js';
import { CodeBlock, RefList } from '../ui/text.js';
import { RunStatus, watchRun } from './run-status.js';
import { Verdict } from './verdict.js';

function Fidelity({ matched, differing }: NonNullable<Report['fidelity']>): VNode {
  return (
    <>
      {formatCount(matched)} of {plural(matched + differing.length, 'object')} end as the recorded controller left them.
      {differing.length > 0 && (
        <>
          {' '}
          These differ:
          <RefList refs={differing} />
        </>
      )}
    </>
  );
}

function Details({ replay: { options }, report }: { replay: ReplayView; report: Report }): VNode {
  const skipped = Object.entries(report.events.skipped).filter(([, count]) => count > 0);
  return (
    <div class="columns">
      <Section title="Events">
        <Facts
          rows={{
            Replayed: formatCount(report.events.replayed),
            'Left out': skipped.map(([reason, count]) => `${formatCount(count)} ${reason}`).join(', '),
            From: options.from,
            To: options.to,
            Namespaces: options.namespace?.join(', '),
            Actors: options.actor?.join(', '),
            Fidelity: report.fidelity && <Fidelity {...report.fidelity} />,
          }}
        />
      </Section>
      <Section title="Trials">
        <Facts
          rows={{
            Trials: `${formatCount(report.trials)} in ${formatDuration(report.timing.totalMs)}`,
            Seed: <code>{report.seed}</code>,
            Perturbations: report.perturbations.join(', ') || 'none',
            'Also checked': [
              options.whatIf && 'what-if',
              options.drift && 'drift',
              ...(options.invariants ?? []).map(({ name }) => name),
            ]
              .filter(Boolean)
              .join(', '),
            'Module digest': <code>{report.reconciler.digest.slice(0, 16)}</code>,
          }}
        />
      </Section>
    </div>
  );
}

function Replay({ replay }: { replay: ReplayView }): VNode {
  const { id, report, logId, reconciler, scheduleId } = replay;
  const actions = logId && (
    <>
      <a class="button" href={withQuery('/comparisons/new', { logId, reconciler })}>
        Compare versions
      </a>
      <a class="button" href={withQuery('/replays/new', { logId, reconciler })}>
        New replay
      </a>
    </>
  );
  return (
    <>
      <PageHeader title={reconciler} parent={{ href: '/replays', label: 'Replays' }} actions={actions}>
        <span>
          {logId && (
            <>
              On <a href={path`/logs/${logId}`}>{replay.logName}</a> ·{' '}
            </>
          )}
          {formatTime(replay.createdAt)}
          {scheduleId && (
            <>
              {' '}
              · <a href={path`/schedules/${scheduleId}`}>scheduled</a>
            </>
          )}
        </span>
      </PageHeader>
      {report ? <Verdict report={report} /> : <RunStatus run={replay} route={path`/replays/${id}`} />}
      {report && report.divergences.length > 0 && (
        <Section title="Divergences">
          <Paged<DivergenceView> route={path`/replays/${id}/divergences`} empty={null}>
            {(rows) => <DivergenceTable rows={rows} replayId={id} />}
          </Paged>
        </Section>
      )}
      {report && <Details replay={replay} report={report} />}
      {report?.output && (
        <details>
          <summary>The program’s output</summary>
          <CodeBlock label="Output" text={report.output} />
        </details>
      )}
    </>
  );
}

export function ReplayPage({ id }: { id: string }): VNode {
  return (
    <Loaded from={useResource<ReplayView>(path`/replays/${id}`, watchRun)}>
      {(replay) => <Replay replay={replay} />}
    </Loaded>
  );
}
