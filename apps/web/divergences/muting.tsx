import type { VNode } from 'preact';
import { formatKey, formatRef } from '../core/shared.js';
import { formatTime } from '../core/format.js';
import { send } from '../core/http.js';
import { path } from '../core/router.js';
import { useAction } from '../core/use-action.js';
import type { DivergenceView } from '../core/views.js';
import { DialogButton, Field, textOf } from '../ui/form.js';
import { Failure } from '../ui/states.js';

interface Props {
  divergence: DivergenceView;
  onChange(): void;
}

const OFFERED_SUBJECTS = 500;

export function MuteButton({ divergence: { id, subjects }, onChange }: Props): VNode {
  const mute = async (form: FormData): Promise<void> => {
    const [index, day] = [textOf(form, 'subject'), textOf(form, 'until')];
    const ref = index === undefined ? undefined : subjects[Number(index)];
    await send('PATCH', path`/divergences/${id}`, {
      state: 'muted',
      note: textOf(form, 'note'),
      subject: ref && { kind: ref.kind, namespace: ref.namespace, name: ref.name },
      until: day && `${day}T23:59:59Z`,
    });
    onChange();
  };
  return (
    <DialogButton label="Mute…" title="Mute this divergence" submit="Mute" onSubmit={mute}>
      <p class="quiet">Replays still report it, but it sends no notification.</p>
      <Field label="Note">
        <textarea name="note" rows={2} required placeholder="Why it can wait, or where it is tracked" />
      </Field>
      <Field label="Applies to">
        <select name="subject">
          <option value="">Every object</option>
          {subjects.slice(0, OFFERED_SUBJECTS).map((ref, index) => (
            <option value={index}>{formatRef(ref)}</option>
          ))}
        </select>
      </Field>
      <Field label="Until" hint="The end of that day in UTC. Leave it empty for no end.">
        <input type="date" name="until" min={new Date().toISOString().slice(0, 10)} />
      </Field>
    </DialogButton>
  );
}

export function Mutes({ divergence: { id, mutes }, onChange }: Props): VNode | null {
  const action = useAction();
  if (mutes.length === 0) return null;
  return (
    <div class="stack">
      {mutes.map(({ subject, until, note }) => (
        <div class="notice plain failure">
          <span>
            <strong>
              Muted{subject && ` for ${formatKey(subject)}`}
              {until && ` until ${formatTime(until)}`}.
            </strong>{' '}
            {note}
          </span>
          <button
            type="button"
            onClick={() =>
              action.run(() =>
                send('PATCH', path`/divergences/${id}`, { state: 'open', subject: subject ?? undefined }).then(
                  onChange,
                ),
              )
            }
          >
            {!subject && mutes.length > 1 ? 'Unmute all' : 'Unmute'}
          </button>
        </div>
      ))}
      <Failure message={action.error} />
    </div>
  );
}
