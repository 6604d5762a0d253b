import type { ComponentChildren, VNode } from 'preact';
import type { Fidelity, Report } from '#replay';
import { formatCount, formatDuration, plural } from '../core/format.js';
import { path, withQuery } from '../core/router.js';
import { isCheck, refId, wordingOf } from '../core/shared.js';
import { useAction } from '../core/use-action.js';
import { useResource } from '../core/use-resource.js';
import type { DivergenceView, ReplayView, ResolvedDivergence } from '../core/views.js';
import { divergenceHref, DivergenceTable } from '../divergences/divergence-list.js';
import { LogLink } from '../logs/log-link.js';
import { Facts, PageHeader, Section } from '../ui/page.js';
import { Paged } from '../ui/paged.js';
import { Failure, Loaded } from '../ui/states.js';
import { CodeBlock, Few, RefList, Time } from '../ui/text.js';
import { AcceptedDifferences } from './grounds.js';
import { OptionFacts } from './options-shown.js';
import { replayTitle } from './replay-list.js';
import { RunActions } from './run-actions.js';
import { RunStatus, watchRun } from './run-status.js';
import { Verdict } from './verdict.js';

function fidelityRows({ matched, differing, missing = [] }: Fidelity): Record<string, ComponentChildren> {
  const absent = new Set(missing.map(refId));
  const different = differing.filter((ref) => !absent.has(refId(ref)));
  return {
    Fidelity: `${formatCount(matched)} of ${plural(matched + differing.length, 'object')} end as the recorded controller left them.`,
    'Never made': missing.length > 0 && <RefList refs={missing} />,
    Different: different.length > 0 && <RefList refs={different} />,
  };
}

function WhatRan({ report }: { report: Report }): VNode {
  const { events, trials, timing, perturbations, reconciler, fidelity } = report;
  const skipped = Object.entries(events.skipped).filter(([, count]) => count > 0);
  const ofTrials = {
    Trials: `${formatCount(trials)} in ${formatDuration(timing.totalMs)}`,
    Perturbations: perturbations.join(', ') || 'none',
    'Module digest': <code>{reconciler.digest.slice(0, 16)}</code>,
  };
  return (
    <Section title="What ran">
      <Facts
        rows={{
          Events: formatCount(events.replayed),
          'Left out': skipped.map(([reason, count]) => `${formatCount(count)} ${reason}`).join(', '),
          ...(fidelity && fidelityRows(fidelity)),
          ...(!isCheck(reconciler) && ofTrials),
        }}
      />
    </Section>
  );
}

function Resolved({ divergences }: { divergences: ResolvedDivergence[] }): VNode {
  return (
    <Section title="Resolved by this replay" note="Seen before, and no longer">
      <Few of={divergences} first={10}>
        {(shown) => (
          <ul class="bare card padded stack">
            {shown.map((divergence) => (
              <li>
                <a class="row-title" href={divergenceHref(divergence.id)}>
                  {wordingOf(divergence).title}
                </a>
                <p class="hint">{divergence.summary}</p>
              </li>
            ))}
          </ul>
        )}
      </Few>
    </Section>
  );
}

function Replay({ replay }: { replay: ReplayView }): VNode {
  const { id, report, reconciler, scheduleId, resolved } = replay;
  const action = useAction();
  const actions = (
    <>
      <RunActions run={replay} noun="replay" action={action} />
      {reconciler && (
        <a class="button" href={withQuery('/comparisons/new', { replayId: id })}>
          Compare versions
        </a>
      )}
      <a class="button" href={withQuery('/replays/new', { replayId: id })}>
        New replay
      </a>
    </>
  );
  return (
    <>
      <PageHeader title={replayTitle(replay)} parent={{ href: '/replays', label: 'Replays' }} actions={actions}>
        <span>
          On <LogLink of={replay} /> · <Time time={replay.createdAt} />
          {scheduleId && (
            <>
              {' '}
              · <a href={path`/schedules/${scheduleId}`}>scheduled</a>
            </>
          )}
        </span>
      </PageHeader>
      <Failure message={action.error} />
      {report ? <Verdict report={report} /> : <RunStatus run={replay} route={path`/replays/${id}`} />}
      {report && report.divergences.length > 0 && (
        <Section title="Divergences">
          <Paged<DivergenceView> route={path`/replays/${id}/divergences`} empty={null}>
            {(rows) => <DivergenceTable rows={rows} replayId={id} />}
          </Paged>
        </Section>
      )}
      {resolved.length > 0 && <Resolved divergences={resolved} />}
      {report && <AcceptedDifferences report={report} />}
      <div class="columns">
        {report && <WhatRan report={report} />}
        <Section title="Options">
          <OptionFacts options={replay.options} />
        </Section>
      </div>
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
