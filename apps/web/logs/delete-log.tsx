import type { VNode } from 'preact';
import { plural } from '../core/format.js';
import { send } from '../core/http.js';
import { navigate, path } from '../core/router.js';
import { useResource } from '../core/use-resource.js';
import type { LogUsage, LogView } from '../core/views.js';
import { DialogButton } from '../ui/form.js';
import { Facts } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { Bullets } from '../ui/text.js';

function whatStops(log: LogView, { schedules, unfinishedRuns }: LogUsage): string[] {
  const stops = schedules.map(({ name, nextLog }) =>
    nextLog ? `The schedule ${name} moves on to ${nextLog.name}.` : `The schedule ${name} fails from its next run on.`,
  );
  if (unfinishedRuns > 0) stops.push(`${plural(unfinishedRuns, 'unfinished run')} may fail.`);
  if (log.live) stops.push('Appends to its id are refused.');
  return [...stops, 'It can no longer be browsed or replayed.'];
}

function Consequences({ log }: { log: LogView }): VNode {
  return (
    <Loaded from={useResource<LogUsage>(path`/logs/${log.id}/usage`)}>
      {(usage) => (
        <Facts
          rows={{
            Stays: `${plural(usage.replays, 'replay')}, ${plural(usage.comparisons, 'comparison')} and ${plural(usage.divergences, 'divergence')}. Reproductions still run, and still hold the objects that they need.`,
            Stops: <Bullets lines={whatStops(log, usage)} />,
          }}
        />
      )}
    </Loaded>
  );
}

export function DeleteLog({ log }: { log: LogView }): VNode {
  return (
    <DialogButton
      label="Delete…"
      title="Delete this log?"
      submit="Delete"
      danger
      onSubmit={() => send('DELETE', path`/logs/${log.id}`).then(() => navigate('/logs'))}
    >
      <p>
        This removes <strong>{log.name}</strong> and its {plural(log.events, 'event')} for good.
      </p>
      <Consequences log={log} />
    </DialogButton>
  );
}
