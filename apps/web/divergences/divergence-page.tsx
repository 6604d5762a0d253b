import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { plural, reconcilerRef } from '../core/format.js';
import { API, requestText } from '../core/http.js';
import { path, useLocation, withQuery } from '../core/router.js';
import { useResource } from '../core/use-resource.js';
import { adviceFor, expectText, wordingOf } from '../core/shared.js';
import type { DivergenceDetail } from '../core/views.js';
import { eventHref } from '../logs/selection.js';
import { Picture } from '../pictures/picture.js';
import { Badge, Notice, PageHeader, Section } from '../ui/page.js';
import { Failure, Loaded } from '../ui/states.js';
import { Ago, CodeBlock, Copyable, CopyButton, Prose } from '../ui/text.js';
import { SeverityBadges, StateBadges } from './badges.js';
import { divergenceHref } from './divergence-list.js';
import { Code, Likelihood, Occurrences } from './evidence.js';
import { History } from './history.js';
import { MuteButton, Mutes } from './muting.js';
import { Parts } from './parts.js';
import { Versions } from './versions.js';

/**
 * Fetched ahead, since some browsers let a click write to the clipboard only at once. `isCurrent` is false while the
 * text is still that of an earlier state.
 */
function useMarkdown(
  route: string,
  divergence: DivergenceDetail,
): { text?: string; error?: string; isCurrent: boolean } {
  const [result, setResult] = useState<{ of?: DivergenceDetail; text?: string; error?: string }>({});
  useEffect(() => {
    const abort = new AbortController();
    requestText(route, { signal: abort.signal }).then(
      (text) => setResult({ of: divergence, text }),
      (error: Error) => abort.signal.aborted || setResult({ error: error.message }),
    );
    return () => abort.abort();
  }, [route, divergence]);
  return { ...result, isCurrent: result.of === divergence };
}

function NextSteps({ divergence }: { divergence: DivergenceDetail }): VNode {
  const { reproduction, command, expect, minimal, inLog } = divergence;
  return (
    <Section title="What to do">
      <Prose text={adviceFor(divergence)} />
      <p class="quiet">
        The reproduction {reproduction && `has ${plural(reproduction.events.length, 'event')} and `}runs without the
        log.
        {minimal === false && ' Shrinking stopped early, so fewer may do.'}
        {!inLog && (
          <>
            {' '}
            Try a fix on it with <code class="unbroken">--reconciler</code>, and commit it as a regression test.
          </>
        )}
      </p>
      <Copyable label="Command" text={command} />
      {expect && (
        <>
          <p class="quiet">
            If it is meant, add this to the module’s <code>expect</code>, or to a replay’s intended differences.
          </p>
          <Copyable label="Expect entry" text={expectText(expect)} />
        </>
      )}
    </Section>
  );
}

function Standing({
  divergence: { resolvedAt, resolvedBy, inLog, laterIds },
}: {
  divergence: DivergenceDetail;
}): VNode {
  return (
    <>
      {resolvedAt && (
        <Notice tone="good">
          <strong>Resolved</strong> <Ago time={resolvedAt} />, when{' '}
          {inLog ? (
            'a check no longer found it'
          ) : (
            <>
              <code>{resolvedBy}</code> passed the reproduction
            </>
          )}
          .
        </Notice>
      )}
      {laterIds.map((id) => (
        <Notice tone="info">
          It has since been given a better kind or cause, as <a href={divergenceHref(id)}>{id}</a>.
        </Notice>
      ))}
    </>
  );
}

interface Props {
  divergence: DivergenceDetail;
  replayId?: string;
  reload(): void;
}

function Explanation({ divergence, replayId, reload }: Props): VNode {
  const { id, kind, cause, trigger, logId, logDeleted, trace = [], occurrences, whatIf, inLog } = divergence;
  const markdownRoute = withQuery(path`/divergences/${id}/summary`, { replayId });
  const markdown = useMarkdown(markdownRoute, divergence);
  const actions = (
    <>
      <MuteButton divergence={divergence} onChange={reload} />
      <CopyButton
        label="Copy as Markdown"
        text={(markdown.isCurrent && markdown.text) || (() => requestText(markdownRoute))}
      />
      <a
        class="button primary"
        download={`${id}.json`}
        href={API + withQuery(path`/divergences/${id}/reproduction`, { replayId })}
      >
        Download reproduction
      </a>
    </>
  );
  const isLogged = trigger && logId && !logDeleted && !whatIf;
  return (
    <>
      <div class="stack">
        <PageHeader
          title={wordingOf(divergence).title}
          parent={{ href: '/divergences', label: 'Divergences' }}
          actions={actions}
        >
          <SeverityBadges divergence={divergence} />
          <StateBadges divergence={divergence} />
          <Badge>{kind === 'missed-reconcile' ? `${kind}: ${cause}` : kind}</Badge>
          {inLog ? <span>in the log itself</span> : <code>{reconcilerRef(divergence.reconciler)}</code>}
        </PageHeader>
        <p class="lead">{divergence.summary}</p>
      </div>
      <Standing divergence={divergence} />
      <Mutes divergence={divergence} onChange={reload} />
      <Parts divergence={divergence} onChange={reload} />
      <Section title="How it happened">
        <Picture
          divergence={divergence}
          triggerHref={isLogged ? eventHref(logId, trigger.object, trigger.sequence) : undefined}
        />
      </Section>
      <Code divergence={divergence} />
      <div class="columns">
        <Likelihood divergence={divergence} replayId={replayId} />
        <NextSteps divergence={divergence} />
      </div>
      <Versions divergence={divergence} replayId={replayId} onChange={reload} />
      {occurrences.length > 0 && <Occurrences occurrences={occurrences} />}
      <History divergence={divergence} />
      <div class="stack">
        {trace.length > 0 && (
          <details class="trace" open={!divergence.timeline}>
            <summary>The reproduction’s last calls, with the module’s own log</summary>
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
  const resource = useResource<DivergenceDetail>(withQuery(path`/divergences/${id}`, { replayId }));
  // Another sighting is another page, though its path is the same.
  useEffect(() => scrollTo(0, 0), [replayId]);
  return (
    <Loaded from={resource}>
      {(divergence) => <Explanation divergence={divergence} replayId={replayId} reload={resource.reload} />}
    </Loaded>
  );
}
