import type { VNode } from 'preact';
import type { Part } from '#replay';
import { formatKey, formatRef } from '../core/shared.js';
import { formatTime } from '../core/format.js';
import { send } from '../core/http.js';
import { path } from '../core/router.js';
import { useAction } from '../core/use-action.js';
import type { DivergenceView } from '../core/views.js';
import { Field, textOf } from '../ui/field.js';
import { DialogButton } from '../ui/form.js';
import { Failure } from '../ui/states.js';

interface Props {
  divergence: DivergenceView;
  onChange(): void;
}

const OFFERED_SUBJECTS = 500;

const partName = ({ kind, path }: Part): string => `${kind} ${path}`.trim();

export function MuteButton({ divergence, part, onChange }: Props & { part?: Part }): VNode {
  const { id } = divergence;
  const { subjects } = part ?? divergence;
  const mute = async (form: FormData): Promise<void> => {
    const [index, day] = [textOf(form, 'subject'), textOf(form, 'until')];
    const ref = index === undefined ? undefined : subjects[Number(index)];
    await send('PATCH', path`/divergences/${id}`, {
      state: 'muted',
      part: part?.key,
      note: textOf(form, 'note'),
      subject: ref && { kind: ref.kind, namespace: ref.namespace, name: ref.name },
      until: day && `${day}T23:59:59Z`,
    });
    onChange();
  };
  return (
    <DialogButton
      label={part ? 'Mute this one…' : 'Mute…'}
      title={part ? `Mute the fault in ${partName(part)}` : 'Mute this divergence'}
      small={Boolean(part)}
      submit="Mute"
      onSubmit={mute}
    >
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
        <input type="date" name="until" data-takes="today or a later day" min={new Date().toISOString().slice(0, 10)} />
      </Field>
    </DialogButton>
  );
}

export function Mutes({ divergence: { id, mutes, parts = [] }, onChange }: Props): VNode | null {
  const action = useAction();
  if (mutes.length === 0) return null;
  const nameOf = (key: string): string => {
    const part = parts.find((each) => each.key === key);
    return part ? partName(part) : key;
  };
  return (
    <div class="stack">
      {mutes.map(({ subject, part, until, note }) => (
        <div class="notice plain failure">
          <span>
            <strong>
              Muted{part && ` in ${nameOf(part)}`}
              {subject && ` for ${formatKey(subject)}`}
              {until && ` until ${formatTime(until)}`}.
            </strong>{' '}
            {note}
          </span>
          <button
            type="button"
            onClick={() =>
              action.run(() =>
                send('PATCH', path`/divergences/${id}`, { state: 'open', subject: subject ?? undefined, part }).then(
                  onChange,
                ),
              )
            }
          >
            {!subject && !part && mutes.length > 1 ? 'Unmute all' : 'Unmute'}
          </button>
        </div>
      ))}
      <Failure message={action.error} />
    </div>
  );
}
