import type { VNode } from 'preact';
import { send } from '../core/http.js';
import { navigate, path } from '../core/router.js';
import { useAction } from '../core/use-action.js';
import { useResource } from '../core/use-resource.js';
import type { ScheduleView } from '../core/views.js';
import { optionsLine } from '../replays/options-shown.js';
import { Replays } from '../replays/replay-list.js';
import { ActionButton } from '../ui/action-button.js';
import { DialogButton } from '../ui/form.js';
import { Facts, Notice, PageHeader, Section } from '../ui/page.js';
import { Empty, Failure, Loaded } from '../ui/states.js';
import { Bullets } from '../ui/text.js';
import { NextRun, REFRESH_MS } from './schedule-list.js';

function ScheduledLog({ schedule: { replay, log } }: { schedule: ScheduleView }): VNode {
  const link = log && <a href={path`/logs/${log.id}`}>{log.name}</a>;
  if (replay.logName === undefined) return link ?? <>It was deleted</>;
  return (
    <>
      The newest named <code>{replay.logName}</code>, which {link ? <>is now {link}</> : 'no log is now'}
    </>
  );
}

function Schedule({ schedule, reload }: { schedule: ScheduleView; reload(): void }): VNode {
  const { id, name, paused, replay, maxSilence, timezone, lastRun, warnings } = schedule;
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
      <ActionButton action={action} work={() => send('PATCH', route, { paused: !paused }).then(reload)}>
        {paused ? 'Resume' : 'Pause'}
      </ActionButton>
      <ActionButton action={action} work={() => send('POST', `${route}/run`).then(reload)} look="primary">
        Run now
      </ActionButton>
    </>
  );
  return (
    <>
      <PageHeader title={name} parent={{ href: '/schedules', label: 'Schedules' }} actions={actions} />
      <Failure message={action.error} />
      {warnings.length > 0 && (
        <Notice tone="warn" title="A run would fail now">
          <Bullets lines={warnings.map(({ message }) => message)} />
        </Notice>
      )}
      <div class="columns">
        <Facts
          rows={{
            Reconciler: replay.reconciler ? <code>{replay.reconciler}</code> : 'None: it checks the log by itself',
            Log: <ScheduledLog schedule={schedule} />,
            Window: schedule.window ? `The last ${schedule.window}` : 'The whole log',
            Options: optionsLine(replay),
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
        <Replays
          filter={{ scheduleId: id }}
          zone={timezone}
          revision={lastRun?.id}
          empty={<Empty title="This schedule has not run yet" />}
        />
      </Section>
    </>
  );
}

export function SchedulePage({ id }: { id: string }): VNode {
  const resource = useResource<ScheduleView>(path`/schedules/${id}`, () => REFRESH_MS);
  return <Loaded from={resource}>{(schedule) => <Schedule schedule={schedule} reload={resource.reload} />}</Loaded>;
}
