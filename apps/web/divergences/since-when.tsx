import type { VNode } from 'preact';
import { VersionStrip, type Standing } from '../comparisons/matrix.js';
import { plural, versionOf } from '../core/format.js';
import { send } from '../core/http.js';
import { path } from '../core/router.js';
import { useAction } from '../core/use-action.js';
import type { DivergenceDetail, TraceSummary, TraceView } from '../core/views.js';
import { isUnfinished, Running, Stopped } from '../replays/run-status.js';
import { ActionButton } from '../ui/action-button.js';
import { Notice, Section } from '../ui/page.js';
import { Failure } from '../ui/states.js';
import { Ago, Bullets } from '../ui/text.js';

export interface TraceProps {
  divergence: DivergenceDetail;
  /** The sighting that the URL asks for, if any. */
  replayId?: string;
  /** The latest of its sort. */
  trace?: TraceView;
  onStart(): void;
}

export function TraceStatus({ trace }: { trace: TraceView }): VNode {
  if (!isUnfinished(trace)) return <Stopped run={trace} />;
  return <Running run={trace} route={path`/traces/${trace.id}`} label="Running the reproduction" />;
}

function answerOf({ introduced, fixedIn, versions }: TraceSummary): { title: string; text: string } {
  if (!introduced) {
    const unknown = versions.filter(({ presence }) => presence === 'unknown').length;
    const rest =
      unknown > 0
        ? `${plural(unknown, 'version')} could not tell.`
        : 'The one that did may have been changed or removed.';
    return { title: 'No version here shows it', text: rest };
  }
  const first = versionOf(introduced.in);
  const candidates = [...introduced.unknown.map(versionOf), first];
  const ending = fixedIn ? `It is gone in ${versionOf(fixedIn)}.` : 'No later version is known to be free of it.';
  if (!introduced.after)
    return { title: `Since ${first} or earlier`, text: `No earlier version is known to be free of it. ${ending}` };
  const text = `${versionOf(introduced.after)} does not have it. ${ending}`;
  return { title: candidates.length > 1 ? `Since one of ${candidates.join(', ')}` : `Since ${first}`, text };
}

function Answer({ summary, isWarning }: { summary: TraceSummary; isWarning: boolean }): VNode {
  const { versions, introduced, fixedIn } = summary;
  const { title, text } = answerOf(summary);
  const isCertain = introduced?.after && introduced.unknown.length === 0;
  const standings = versions.map(({ reconciler, presence }): Standing => {
    const isFirst = isCertain && reconciler === introduced.in;
    return {
      label: versionOf(reconciler),
      standing: isFirst ? 'introduced' : reconciler === fixedIn ? 'fixed' : presence,
    };
  });
  const doubts = versions.flatMap(({ reconciler, reason }) => (reason ? `${versionOf(reconciler)}: ${reason}` : []));
  return (
    <>
      <Notice tone={isCertain ? 'info' : 'warn'} title={title}>
        {text}
      </Notice>
      <VersionStrip versions={standings} isWarning={isWarning} />
      {doubts.length > 0 && <Bullets lines={doubts} />}
    </>
  );
}

export function SinceWhen({ divergence, replayId, trace, onStart }: TraceProps): VNode {
  const { id, versions, severity } = divergence;
  const action = useAction();
  const start = (): Promise<void> => send('POST', path`/divergences/${id}/traces`, { replayId }).then(onStart);
  return (
    <Section
      title="Since when?"
      note={
        trace?.finishedAt && (
          <>
            Traced <Ago time={trace.finishedAt} />
          </>
        )
      }
    >
      <p class="quiet">
        Runs the reproduction through {versions.length === 1 ? 'the only version' : `all ${versions.length} versions`}.
        It holds the events, rules and faults that the finding needs.
      </p>
      <div class="actions">
        <ActionButton action={action} work={start}>
          Find the version that introduced it
        </ActionButton>
      </div>
      <Failure message={action.error} />
      {trace?.summary ? (
        <Answer summary={trace.summary} isWarning={severity === 'warning'} />
      ) : (
        trace && <TraceStatus trace={trace} />
      )}
    </Section>
  );
}
