import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { send } from '../core/http.js';
import { fieldError } from '../core/problems.js';
import { navigate, path, withQuery } from '../core/router.js';
import { NO_RECONCILER } from '../core/shared.js';
import { useResource } from '../core/use-resource.js';
import type { LogView, ScheduleView } from '../core/views.js';
import {
  LogField,
  ReconcilerField,
  reconcilerOf,
  useLogChoice,
  VersionField,
  WithChoices,
  type Choices,
} from '../replays/choices.js';
import { CheckFields, OptionFields } from '../replays/options.js';
import { optionsOf } from '../replays/read-options.js';
import { Field, textOf } from '../ui/field.js';
import { Form } from '../ui/form.js';
import { PageHeader } from '../ui/page.js';
import type { Page } from '../ui/paged.js';
import { Loaded } from '../ui/states.js';

const DURATION = '[1-9]\\d{0,4}[smhd]';

async function save(form: FormData, id?: string): Promise<void> {
  const logName = textOf(form, 'logName');
  const log = logName ? { logName } : { logId: form.get('logId') };
  // An emptied field clears a stored value, and leaves a new schedule its default.
  const empty = id ? null : undefined;
  const body = {
    name: textOf(form, 'name'),
    cron: textOf(form, 'cron'),
    timezone: textOf(form, 'timezone'),
    window: textOf(form, 'window') ?? empty,
    maxSilence: textOf(form, 'maxSilence') ?? empty,
    replay: { ...log, reconciler: reconcilerOf(form), ...(await optionsOf(form)) },
  };
  if (body.window && (body.replay.from ?? body.replay.to))
    throw fieldError('window', 'Give either a window, or From and To.');
  const saved = await send<ScheduleView>(id ? 'PATCH' : 'POST', id ? path`/schedules/${id}` : '/schedules', body);
  navigate(path`/schedules/${saved.id}`);
}

function TimingFields({ schedule }: { schedule?: ScheduleView }): VNode {
  return (
    <div class="pair">
      <Field label="Cron" hint="Five fields, or six with seconds first">
        <input class="mono" name="cron" required defaultValue={schedule?.cron ?? '0 6 * * *'} />
      </Field>
      <Field label="Time zone">
        <input
          name="timezone"
          required
          list="zones"
          defaultValue={schedule?.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone}
        />
      </Field>
      <datalist id="zones">
        {Intl.supportedValuesOf('timeZone').map((zone) => (
          <option value={zone} />
        ))}
      </datalist>
    </div>
  );
}

function FeedFields({ schedule }: { schedule?: ScheduleView }): VNode {
  return (
    <div class="pair">
      <Field label="Window" hint="Such as 24h or 7d">
        <input
          name="window"
          pattern={`\\s*${DURATION}\\s*`}
          data-takes="a number and s, m, h or d, such as 24h"
          placeholder="the whole log"
          defaultValue={schedule?.window ?? undefined}
        />
      </Field>
      <Field label="Longest silence" hint="A feed that is quiet for longer fails the run. Or “off”.">
        <input
          name="maxSilence"
          pattern={`\\s*(${DURATION}|off)\\s*`}
          data-takes="“off”, or a number and s, m, h or d, such as 1h"
          placeholder="1h for a live log"
          defaultValue={schedule?.maxSilence ?? undefined}
        />
      </Field>
    </div>
  );
}

function followingHint(pattern: string, matches?: Page<LogView>): string {
  if (!pattern) return 'With a pattern such as prod-*, each run takes the newest log that matches.';
  if (!matches) return 'Looking for a log that matches…';
  const [newest] = matches.items;
  return newest ? `A run would now take ${newest.name}.` : 'No log matches yet, so a run would fail now.';
}

function ScheduleFields({ logs, reconcilers, schedule }: Choices & { schedule?: ScheduleView }): VNode {
  const { logId, logName = '', reconciler: pinned, ...options } = schedule?.replay ?? {};
  const reference = schedule && (pinned ?? NO_RECONCILER.name);
  const [chosen, setLogId] = useLogChoice(logs, logId);
  const [pattern, setPattern] = useState(logName);
  const matches = useResource<Page<LogView>>(
    pattern ? withQuery('/logs', { matches: pattern, limit: 1 }) : undefined,
  ).data;
  const log = pattern ? matches?.items[0] : chosen;
  return (
    <>
      <Field label="Name">
        <input name="name" required maxLength={200} defaultValue={schedule?.name} />
      </Field>
      <TimingFields schedule={schedule} />
      <Field label="Follow a name" hint={followingHint(pattern, matches)}>
        <input
          name="logName"
          maxLength={300}
          placeholder="no, take the log below"
          defaultValue={logName}
          onInput={(event) => setPattern(event.currentTarget.value.trim())}
        />
      </Field>
      {pattern ? (
        <input type="hidden" name="logId" value={log?.id ?? ''} />
      ) : (
        <LogField logs={logs} log={log} onChange={setLogId} />
      )}
      <FeedFields schedule={schedule} />
      <ReconcilerField reconcilers={reconcilers} log={log} initial={reference} mayBeNone>
        {(reconciler) =>
          reconciler ? (
            <>
              <VersionField reconciler={reconciler} initial={reference} latest />
              <OptionFields options={options} />
            </>
          ) : (
            <CheckFields options={options} />
          )
        }
      </ReconcilerField>
    </>
  );
}

function ScheduleForm({ schedule }: { schedule?: ScheduleView }): VNode {
  return (
    <WithChoices logId={schedule?.replay.logId} logIsOptional>
      {(choices) => (
        <Form submit={schedule ? 'Save' : 'Create schedule'} onSubmit={(form) => save(form, schedule?.id)}>
          <ScheduleFields {...choices} schedule={schedule} />
        </Form>
      )}
    </WithChoices>
  );
}

export function NewSchedule(): VNode {
  return (
    <>
      <PageHeader title="New schedule" parent={{ href: '/schedules', label: 'Schedules' }} />
      <ScheduleForm />
    </>
  );
}

export function EditSchedule({ id }: { id: string }): VNode {
  const route = path`/schedules/${id}`;
  return (
    <Loaded from={useResource<ScheduleView>(route)}>
      {(schedule) => (
        <>
          <PageHeader title="Edit schedule" parent={{ href: route, label: schedule.name }} />
          <ScheduleForm schedule={schedule} />
        </>
      )}
    </Loaded>
  );
}
