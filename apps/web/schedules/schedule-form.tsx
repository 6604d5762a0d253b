import type { VNode } from 'preact';
import { send } from '../core/http.js';
import { navigate, path } from '../core/router.js';
import { useResource } from '../core/use-resource.js';
import type { ScheduleView } from '../core/views.js';
import { LogAndReconciler, reconcilerOf, VersionField, WithChoices } from '../replays/choices.js';
import { OptionFields, optionsOf } from '../replays/options.js';
import { Field, Form, textOf } from '../ui/form.js';
import { PageHeader } from '../ui/page.js';
import { Loaded } from '../ui/states.js';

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
  const saved = await send<ScheduleView>(id ? 'PATCH' : 'POST', id ? path`/schedules/${id}` : '/schedules', body);
  navigate(path`/schedules/${saved.id}`);
}

function ScheduleForm({ schedule }: { schedule?: ScheduleView }): VNode {
  const { logId, logName, reconciler, ...options } = schedule?.replay ?? ({} as Partial<ScheduleView['replay']>);
  return (
    <WithChoices logId={logId}>
      {(choices) => (
        <Form submit={schedule ? 'Save' : 'Create schedule'} onSubmit={(form) => save(form, schedule?.id)}>
          <Field label="Name">
            <input name="name" required defaultValue={schedule?.name} />
          </Field>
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
          <LogAndReconciler
            {...choices}
            logId={logId}
            reconciler={reconciler}
            versions={({ versions }) => <VersionField versions={versions} initial={reconciler?.split('@')[1]} latest />}
          >
            <Field
              label="Follow a name instead"
              hint="With a pattern such as prod-*, each run takes the newest log that matches, not the one above."
            >
              <input name="logName" defaultValue={logName} />
            </Field>
          </LogAndReconciler>
          <div class="pair">
            <Field label="Window" hint="Such as 24h or 7d">
              <input name="window" placeholder="the whole log" defaultValue={schedule?.window ?? undefined} />
            </Field>
            <Field label="Longest silence" hint="A feed that is quiet for longer fails the run. Or “off”.">
              <input
                name="maxSilence"
                placeholder="1h for a live log"
                defaultValue={schedule?.maxSilence ?? undefined}
              />
            </Field>
          </div>
          <OptionFields options={options} />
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
