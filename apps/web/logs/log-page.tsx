import type { VNode } from 'preact';
import { formatCount, formatTime, plural } from '../core/format.js';
import { path, useLocation, withQuery } from '../core/router.js';
import { NO_RECONCILER } from '../core/shared.js';
import { useResource } from '../core/use-resource.js';
import type { LogView } from '../core/views.js';
import { Replays } from '../replays/replay-list.js';
import { Tabs } from '../ui/filters.js';
import { Badge, Notice, PageHeader, Section } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { Bullets, Few } from '../ui/text.js';
import { DeleteLog } from './delete-log.js';
import { KubernetesEvents } from './kubernetes-events.js';
import { eventHref } from './selection.js';
import { Timeline } from './timeline.js';
import { WhatChanged } from './what-changed.js';

function Counts(props: { title: string; counts: Record<string, number>; href?: (name: string) => string }): VNode {
  const rows = Object.entries(props.counts).sort(([, a], [, b]) => b - a);
  return (
    <Section title={props.title}>
      {rows.length === 0 && <p class="quiet">None</p>}
      <Few of={rows} first={15}>
        {(shown) => (
          <dl class="facts counts">
            {shown.map(([name, count]) => (
              <div>
                <dt>{props.href ? <a href={props.href(name)}>{name}</a> : name}</dt>
                <dd class="numeric">{formatCount(count)}</dd>
              </div>
            ))}
          </dl>
        )}
      </Few>
    </Section>
  );
}

function Contents({ log }: { log: LogView }): VNode {
  const page = path`/logs/${log.id}`;
  return (
    <div class="columns">
      <Counts title="Events by kind" counts={log.kinds} href={(kind) => withQuery(page, { kind })} />
      <Counts title="Events by actor" counts={log.actors} href={(actor) => withQuery(page, { actor })} />
      <Counts title="Records left out" counts={log.skipped} />
    </div>
  );
}

function Findings({ log }: { log: LogView }): VNode {
  return (
    <Notice tone="warn" title="The log itself shows trouble">
      <Few of={log.findings} first={3}>
        {(shown) => (
          <ul>
            {shown.map(({ summary, object, sequence }) => (
              <li>
                {summary} <a href={eventHref(log.id, object, sequence)}>Show the event</a>
              </li>
            ))}
          </ul>
        )}
      </Few>
    </Notice>
  );
}

function Events({ log }: { log: LogView }): VNode {
  if (log.events > 0) return <Timeline log={log} />;
  return <Empty title="This log has no events">{log.live && 'They appear here once the cluster sends some.'}</Empty>;
}

function Runs({ log }: { log: LogView }): VNode {
  return <Replays filter={{ logId: log.id }} />;
}

const TIMELINE = { label: 'Timeline', view: undefined, View: Events };
const VIEWS = [
  TIMELINE,
  { label: 'What changed', view: 'diff', View: WhatChanged },
  { label: 'Kubernetes Events', view: 'kubernetes-events', View: KubernetesEvents },
  { label: 'Contents', view: 'contents', View: Contents },
  { label: 'Replays', view: 'replays', View: Runs },
];

function Log({ log }: { log: LogView }): VNode {
  const { view, from, to } = useLocation().query;
  const page = path`/logs/${log.id}`;
  const shown = VIEWS.find((tab) => tab.view === view) ?? TIMELINE;
  const actions = (
    <>
      <DeleteLog log={log} />
      <a class="button" href={withQuery('/replays/new', { logId: log.id, reconciler: NO_RECONCILER.name })}>
        Check
      </a>
      <a class="button" href={withQuery('/comparisons/new', { logId: log.id })}>
        Compare versions
      </a>
      <a class="button primary" href={withQuery('/replays/new', { logId: log.id })}>
        Replay
      </a>
    </>
  );
  return (
    <>
      <PageHeader title={log.name} parent={{ href: '/logs', label: 'Logs' }} actions={actions}>
        {log.live && <Badge tone="info">live</Badge>}
        <span>
          {log.format} · {plural(log.events, 'event')} · {plural(log.objects, 'object')}
          {log.from && log.to && ` · ${formatTime(log.from)} to ${formatTime(log.to)}`}
          {log.trimmedBefore && ` · events before ${formatTime(log.trimmedBefore)} were trimmed`}
        </span>
      </PageHeader>
      {log.warnings.length > 0 && (
        <Notice tone="warn">
          <Bullets lines={log.warnings} />
        </Notice>
      )}
      {log.findings.length > 0 && <Findings log={log} />}
      <div class="stack">
        <Tabs
          label="Views of this log"
          tabs={VIEWS.map((tab) => ({
            label: tab.label,
            href: withQuery(page, { view: tab.view, from, to }),
            current: tab === shown,
          }))}
        />
        <shown.View log={log} />
      </div>
    </>
  );
}

export function LogPage({ id }: { id: string }): VNode {
  const resource = useResource<LogView>(path`/logs/${id}`);
  const deleted = resource.error?.problem.deleted;
  if (!deleted) return <Loaded from={resource}>{(log) => <Log log={log} />}</Loaded>;
  return (
    <>
      <PageHeader title={deleted.name} parent={{ href: '/logs', label: 'Logs' }} />
      <Notice tone="plain" title="This log was deleted">
        That was on {formatTime(deleted.at)}. Its replays and{' '}
        <a href={withQuery('/divergences', { logId: id })}>divergences</a> stay.
      </Notice>
      <Replays filter={{ logId: id }} empty={null} />
    </>
  );
}
