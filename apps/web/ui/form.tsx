import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { useAction } from '../core/use-action.js';
import { Failure } from './states.js';

export function Field({ label, hint, children }: { label: string; hint?: string; children: ComponentChildren }): VNode {
  return (
    <label class="field">
      <span class="field-label">{label}</span>
      {children}
      {hint && <span class="hint">{hint}</span>}
    </label>
  );
}

export function Check(props: { name: string; value?: string; label: string; hint?: string; on?: boolean }): VNode {
  return (
    <label class="check">
      <input type="checkbox" name={props.name} value={props.value ?? 'on'} defaultChecked={props.on} />
      <span>
        {props.label}
        {props.hint && <span class="hint">{props.hint}</span>}
      </span>
    </label>
  );
}

/** The trimmed text of a field, or undefined if it is empty. */
export function textOf(form: FormData, name: string): string | undefined {
  return (form.get(name) as string | null)?.trim() || undefined;
}

interface FormProps {
  submit: string;
  onSubmit(form: FormData): Promise<unknown>;
  onCancel?: () => void;
  danger?: boolean;
  children: ComponentChildren;
}

/** Keeps what was typed when the server refuses it. */
export function Form({ submit, onSubmit, onCancel, danger, children }: FormProps): VNode {
  const action = useAction();
  return (
    <form
      class="form"
      onSubmit={(event) => {
        event.preventDefault();
        const form = new FormData(event.currentTarget);
        action.run(() => onSubmit(form));
      }}
    >
      {children}
      <Failure message={action.error} />
      <div class="actions">
        <button class={danger ? 'danger' : 'primary'} aria-busy={action.busy}>
          {submit}
        </button>
        {onCancel && (
          <button type="button" onClick={onCancel}>
            Cancel
          </button>
        )}
      </div>
    </form>
  );
}

/** A button that opens a form in a modal dialog, which closes once the form is accepted. */
export function DialogButton({ label, title, ...form }: FormProps & { label: string; title: string }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const close = (): void => dialog.current?.close();
  useEffect(() => close, []);
  return (
    <>
      <button type="button" onClick={() => dialog.current!.showModal()}>
        {label}
      </button>
      <dialog ref={dialog} aria-label={title}>
        <h2>{title}</h2>
        <Form {...form} onCancel={close} onSubmit={(data) => form.onSubmit(data).then(close)} />
      </dialog>
    </>
  );
}
