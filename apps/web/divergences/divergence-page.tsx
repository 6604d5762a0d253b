import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { plural, reconcilerRef } from '../core/format.js';
import { API, requestText } from '../core/http.js';
import { path, useLocation, withQuery } from '../core/router.js';
import { useResource } from '../core/use-resource.js';
import { adviceFor, wordingOf } from '../core/shared.js';
import type { DivergenceDetail } from '../core/views.js';
import { eventHref } from '../logs/selection.js';
import { Badge, Notice, PageHeader, Section } from '../ui/page.js';
import { Failure, Loaded } from '../ui/states.js';
import { Ago, CodeBlock, CopyButton, Prose } from '../ui/text.js';
import { SeverityBadges, StateBadge } from './badges.js';
import { Chain } from './chain.js';
import { Likelihood, Occurrences } from './evidence.js';
import { MuteButton, Mutes } from './muting.js';

/** Fetched ahead, since some browsers let a click write to the clipboard only at once. */
function useMarkdown(route: string, state: string): { text?: string; error?: string } {
  const [result, setResult] = useState<{ text?: string; error?: string }>({});
  useEffect(() => {
    const abort = new AbortController();
    requestText(route, { signal: abort.signal }).then(
      (text) => setResult({ text }),
      (error: Error) => abort.signal.aborted || setResult({ error: error.message }),
    );
    return () => abort.abort();
  }, [route, state]);
  return result;
}

function NextSteps({ divergence }: { divergence: DivergenceDetail }): VNode {
  const { reproduction, command, logId, reconciler } = divergence;
  return (
    <Section title="What to do">
      <Prose text={adviceFor(divergence)} />
      <p class="quiet">
        The reproduction {reproduction && `has ${plural(reproduction.events.length, 'event')} and `}runs without the
        log. Try a fix on it with <code class="unbroken">--reconciler</code>, and commit it as a regression test.
      </p>
      <div class="command">
        <CodeBlock label="Command" text={command} />
        <CopyButton text={command} />
      </div>
      {logId && (
        <p>
          <a href={withQuery('/comparisons/new', { logId, reconciler: reconciler.name })}>
            Find the version that introduced it
          </a>
        </p>
      )}
    </Section>
  );
}

function Explanation({
  divergence,
  replayId,
  reload,
}: {
  divergence: DivergenceDetail;
  replayId?: string;
  reload(): void;
}): VNode {
  const { id, kind, cause, trigger, logId, trace, occurrences, whatIf, resolvedAt } = divergence;
  const markdown = useMarkdown(withQuery(path`/divergences/${id}/summary`, { replayId }), divergence.state);
  const actions = (
    <>
      <MuteButton divergence={divergence} onChange={reload} />
      {markdown.text && <CopyButton label="Copy as Markdown" text={markdown.text} />}
      <a
        class="button primary"
        download={`${id}.json`}
        href={API + withQuery(path`/divergences/${id}/reproduction`, { replayId })}
      >
        Download reproduction
      </a>
    </>
  );
  const triggerHref = trigger && logId && !whatIf ? eventHref(logId, trigger.object, trigger.sequence) : undefined;
  return (
    <>
      <div class="stack">
        <PageHeader
          title={wordingOf(divergence).title}
          parent={{ href: '/divergences', label: 'Divergences' }}
          actions={actions}
        >
          <SeverityBadges divergence={divergence} />
          <StateBadge state={divergence.state} />
          <Badge>{kind === 'missed-reconcile' ? `${kind}: ${cause}` : kind}</Badge>
          <code>{reconcilerRef(divergence.reconciler)}</code>
        </PageHeader>
        <p class="lead">{divergence.summary}</p>
      </div>
      {resolvedAt && (
        <Notice tone="good">
          <strong>Resolved</strong> <Ago time={resolvedAt} />, when <code>{divergence.resolvedBy}</code> passed the
          reproduction.
        </Notice>
      )}
      <Mutes divergence={divergence} onChange={reload} />
      <Section title="How it happened">
        <Chain divergence={divergence} triggerHref={triggerHref} />
      </Section>
      <div class="columns">
        <Likelihood divergence={divergence} />
        <NextSteps divergence={divergence} />
      </div>
      {trace && trace.length > 0 && (
        <Section title="Last steps of the reproduction">
          <div class="trace">
            <CodeBlock label="Trace" text={trace.join('\n')} />
          </div>
        </Section>
      )}
      {occurrences.length > 0 && <Occurrences occurrences={occurrences} />}
      <details>
        <summary>Markdown summary, for an incident report</summary>
        {markdown.text && <CodeBlock label="Markdown summary" text={markdown.text} />}
        <Failure message={markdown.error} />
      </details>
    </>
  );
}

export function DivergencePage({ id }: { id: string }): VNode {
  const { replayId } = useLocation().query;
  const resource = useResource<DivergenceDetail>(withQuery(path`/divergences/${id}`, { replayId }));
  return (
    <Loaded from={resource}>
      {(divergence) => <Explanation divergence={divergence} replayId={replayId} reload={resource.reload} />}
    </Loaded>
  );
}
