import type { VNode } from 'preact';
import { send } from '../core/http.js';
import { navigate, path } from '../core/router.js';
import { useAction } from '../core/use-action.js';
import { useResource } from '../core/use-resource.js';
import type { LogView, ScheduleView } from '../core/views.js';
import { Replays } from '../replays/replay-list.js';
import { DialogButton } from '../ui/form.js';
import { Facts, PageHeader, Section } from '../ui/page.js';
import { Failure, Loaded } from '../ui/states.js';
import { NextRun, REFRESH_MS } from './schedule-list.js';

function LogLink({ id }: { id: string }): VNode {
  const { data, error } = useResource<LogView>(path`/logs/${id}`);
  return error?.status === 404 ? <>Deleted, so its runs fail</> : <a href={path`/logs/${id}`}>{data?.name ?? id}</a>;
}

function Schedule({ schedule, reload }: { schedule: ScheduleView; reload(): void }): VNode {
  const { id, name, paused, replay, maxSilence } = schedule;
  const route = path`/schedules/${id}`;
  const action = useAction();
  const actions = (
    <>
      <DialogButton
        label="Delete…"
        title="Delete this schedule?"
        submit="Delete"
        danger
        onSubmit={() => send('DELETE', route).then(() => navigate('/schedules'))}
      >
        <p>
          <strong>{name}</strong> will not run again. To stop it for a while, pause it instead.
        </p>
      </DialogButton>
      <a class="button" href={`${route}/edit`}>
        Edit
      </a>
      <button type="button" onClick={() => action.run(() => send('PATCH', route, { paused: !paused }).then(reload))}>
        {paused ? 'Resume' : 'Pause'}
      </button>
      <button type="button" class="primary" onClick={() => action.run(() => send('POST', `${route}/run`).then(reload))}>
        Run now
      </button>
    </>
  );
  return (
    <>
      <PageHeader title={name} parent={{ href: '/schedules', label: 'Schedules' }} actions={actions} />
      <Failure message={action.error} />
      <div class="columns">
        <Facts
          rows={{
            Reconciler: <code>{replay.reconciler}</code>,
            Log: replay.logId ? (
              <LogLink id={replay.logId} />
            ) : (
              <>
                The newest named <code>{replay.logName}</code>
              </>
            ),
            Window: schedule.window ? `The last ${schedule.window}` : 'The whole log',
          }}
        />
        <Facts
          rows={{
            When: (
              <>
                <code>{schedule.cron}</code> in {schedule.timezone}
              </>
            ),
            'Next run': <NextRun schedule={schedule} />,
            Silence:
              maxSilence === 'off' ? 'Not checked' : `Fails the run after ${maxSilence ?? '1h, if the log is live'}`,
          }}
        />
      </div>
      <Section title="Runs">
        <Replays key={schedule.lastRun?.id} filter={{ scheduleId: id }} />
      </Section>
    </>
  );
}

export function SchedulePage({ id }: { id: string }): VNode {
  const resource = useResource<ScheduleView>(path`/schedules/${id}`, () => REFRESH_MS);
  return <Loaded from={resource}>{(schedule) => <Schedule schedule={schedule} reload={resource.reload} />}</Loaded>;
}
