import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { plural, reconcilerRef } from '../core/format.js';
import { API, requestText } from '../core/http.js';
import { path, useLocation, withQuery } from '../core/router.js';
import { useResource } from '../core/use-resource.js';
import type { DivergenceView } from '../core/views.js';
import { eventHref } from '../logs/selection.js';
import { PageHeader, Section } from '../ui/page.js';
import { Failure, Loaded } from '../ui/states.js';
import { CodeBlock, CopyButton } from '../ui/text.js';
import { SeverityBadges, StateBadge } from './badges.js';
import { Chain } from './chain.js';
import { Likelihood, Occurrences } from './evidence.js';
import { MuteButton, Mutes } from './muting.js';
import { wordingOf } from './wording.js';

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

function NextSteps({ divergence }: { divergence: DivergenceView }): VNode {
  const { id, reproduction } = divergence;
  const command = `relist reproduce ${id}.json`;
  return (
    <Section title="What to do">
      <p>{wordingOf(divergence).advice}</p>
      <p class="quiet">
        The reproduction {reproduction && `has ${plural(reproduction.events.length, 'event')} and `}runs without the
        log. Add <code>--reconciler</code> to try a fix, and commit the file as a regression test.
      </p>
      <div class="command">
        <CodeBlock label="Command" text={command} />
        <CopyButton text={command} />
      </div>
    </Section>
  );
}

function Explanation({
  divergence,
  replayId,
  reload,
}: {
  divergence: DivergenceView;
  replayId?: string;
  reload(): void;
}): VNode {
  const { id, kind, cause, trigger, logId, trace, occurrences, whatIf } = divergence;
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
          <code>{reconcilerRef(divergence.reconciler)}</code>
          <span>
            {kind}
            {kind === 'missed-reconcile' && `, ${cause}`}
          </span>
        </PageHeader>
        <p class="lead">{divergence.summary}</p>
      </div>
      <Mutes divergence={divergence} onChange={reload} />
      <Section title="How it happened">
        <Chain divergence={divergence} triggerHref={triggerHref} />
      </Section>
      <div class="columns">
        <Likelihood divergence={divergence} />
        <NextSteps divergence={divergence} />
      </div>
      {occurrences.length > 0 && <Occurrences occurrences={occurrences} />}
      <div class="stack">
        {trace && trace.length > 0 && (
          <details open={divergence.changes.length === 0}>
            <summary>Last steps of the reproduction</summary>
            <CodeBlock label="Trace" text={trace.join('\n')} />
          </details>
        )}
        <details>
          <summary>Markdown summary, for an incident report</summary>
          {markdown.text && <CodeBlock label="Markdown summary" text={markdown.text} />}
          <Failure message={markdown.error} />
        </details>
      </div>
    </>
  );
}

export function DivergencePage({ id }: { id: string }): VNode {
  const { replayId } = useLocation().query;
  const resource = useResource<DivergenceView>(withQuery(path`/divergences/${id}`, { replayId }));
  return (
    <Loaded from={resource}>
      {(divergence) => <Explanation divergence={divergence} replayId={replayId} reload={resource.reload} />}
    </Loaded>
  );
}
