import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { versionOf } from '../core/format.js';
import { send } from '../core/http.js';
import { navigate, path } from '../core/router.js';
import { useAction } from '../core/use-action.js';
import type { ReplayView, RunOptions, TracedVersion } from '../core/views.js';
import { ActionButton } from '../ui/action-button.js';
import { Field } from '../ui/field.js';
import { Notice, Section } from '../ui/page.js';
import { Failure } from '../ui/states.js';
import { Ago } from '../ui/text.js';
import { TraceStatus, type TraceProps } from './since-when.js';

/** Replays a sighting's whole log with its options and seed, and goes to that replay. */
export async function replayAgain(
  id: string,
  body: { replayId?: string; version?: string; cluster?: RunOptions['cluster'] },
): Promise<void> {
  const replay = await send<ReplayView>('POST', path`/divergences/${id}/replays`, body);
  navigate(path`/replays/${replay.id}`);
}

function Answer({ tried, isSeenSince }: { tried: TracedVersion; isSeenSince: boolean }): VNode {
  const { reconciler, presence, reason } = tried;
  const version = versionOf(reconciler);
  if (presence === 'present') return <Notice tone="bad" title={`No: ${version} still has it`} />;
  if (presence === 'unknown')
    return (
      <Notice tone="warn" title={`Unknown: ${version} could not be judged`}>
        {reason}
      </Notice>
    );
  if (isSeenSince)
    return (
      <Notice tone="warn" title={`${version} passed the reproduction, but it has been seen since`}>
        The latest sighting has a reproduction of its own. Run that one.
      </Notice>
    );
  return (
    <Notice tone="good" title={`Yes: ${version} passes the reproduction`}>
      That is one case. A replay of the whole log tries the others, and finds what the fix broke.
    </Notice>
  );
}

export function FixCheck({ divergence, replayId, trace, onStart }: TraceProps): VNode {
  const { id, versions, inLog, logId, logDeleted } = divergence;
  const [picked, setPicked] = useState<string>();
  const version = picked ?? versions.at(-1);
  const action = useAction();
  const check = (): Promise<void> =>
    send('POST', path`/divergences/${id}/fix-checks`, { replayId, version }).then(onStart);
  const [tried] = trace?.summary?.versions ?? [];
  const isSeenSince = divergence.state !== 'resolved' && divergence.lastSeenAt > (trace?.finishedAt ?? '');
  const isSameVersion = version === divergence.reconciler.version;
  return (
    <Section
      title="Did the fix work?"
      note={
        trace?.finishedAt && (
          <>
            Tried <Ago time={trace.finishedAt} />
          </>
        )
      }
    >
      {inLog && <p class="quiet">Only the log can tell. Check it again once it has grown, or check a later one.</p>}
      <div class="actions fix-check">
        {!inLog && (
          <>
            <Field label="Version">
              <select value={version} onChange={(event) => setPicked(event.currentTarget.value)}>
                {versions.map((each) => (
                  <option value={each}>{each}</option>
                ))}
              </select>
            </Field>
            <ActionButton action={action} work={check}>
              Run the reproduction
            </ActionButton>
          </>
        )}
        {logId && !logDeleted && (
          <ActionButton action={action} work={() => replayAgain(id, { replayId, version })}>
            {inLog ? 'Check the log again' : 'Replay the whole log'}
          </ActionButton>
        )}
      </div>
      {isSameVersion && <p class="hint">This is the version that showed it. Add the fix to the module first.</p>}
      {logDeleted && !inLog && <p class="hint">The log was deleted, so only the reproduction can be run.</p>}
      <Failure message={action.error} />
      {tried ? <Answer tried={tried} isSeenSince={isSeenSince} /> : trace && <TraceStatus trace={trace} />}
    </Section>
  );
}
