import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { fieldProblemsOf } from '../core/problems.js';
import { useAction } from '../core/use-action.js';
import { FieldErrors } from './field.js';
import { controlsOf, errorsByControl, unmetConstraints } from './form-errors.js';
import { Failure } from './states.js';

interface FormProps {
  submit: string;
  onSubmit(form: FormData): Promise<unknown>;
  onCancel?: () => void;
  danger?: boolean;
  children: ComponentChildren;
}

function showFirst(form: HTMLFormElement, errors: Record<string, string>): void {
  const wrong = controlsOf(form).filter(({ name }) => name in errors);
  for (const control of wrong) control.closest('details')?.setAttribute('open', '');
  wrong[0]?.focus({ preventScroll: true });
  (wrong[0] ?? form.querySelector(':scope > [role=alert]'))?.scrollIntoView({ block: 'center' });
}

/** Keeps what was typed when it is refused, and says why beside the field at fault. */
export function Form({ submit, onSubmit, onCancel, danger, children }: FormProps): VNode {
  const action = useAction();
  const element = useRef<HTMLFormElement>(null);
  const [errors, setErrors] = useState<Record<string, string>>({});
  useLayoutEffect(() => showFirst(element.current!, errors), [errors, action.error]);

  const send = async (form: HTMLFormElement): Promise<void> => {
    const unmet = unmetConstraints(form);
    setErrors(unmet);
    if (Object.keys(unmet).length > 0) return;
    try {
      await onSubmit(new FormData(form));
    } catch (error) {
      const refused = errorsByControl(form, fieldProblemsOf(error));
      if (!refused) throw error;
      setErrors(refused);
    }
  };
  return (
    <form
      class="form"
      noValidate
      ref={element}
      onSubmit={(event) => {
        event.preventDefault();
        const form = event.currentTarget;
        action.run(() => send(form));
      }}
    >
      <FieldErrors.Provider value={errors}>{children}</FieldErrors.Provider>
      <Failure message={action.error} />
      <div class="actions">
        <button class={danger ? 'danger' : 'primary'} aria-busy={action.busy}>
          {submit}
        </button>
        {onCancel && (
          // A second press of Enter must not destroy anything.
          <button type="button" autofocus={danger} onClick={onCancel}>
            Cancel
          </button>
        )}
      </div>
    </form>
  );
}

interface DialogProps extends FormProps {
  label: string;
  title: string;
  small?: boolean;
}

function Dialog({ title, onClose, ...form }: FormProps & { title: string; onClose(): void }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const close = (): void => dialog.current?.close();
  useLayoutEffect(() => dialog.current!.showModal(), []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <h2>{title}</h2>
      <Form {...form} onCancel={close} onSubmit={(data) => form.onSubmit(data).then(close)} />
    </dialog>
  );
}

/** A button that opens a fresh form in a modal dialog, which closes once the form is accepted. */
export function DialogButton({ label, small, ...dialog }: DialogProps): VNode {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <>
      <button type="button" class={small ? 'small' : undefined} onClick={() => setIsOpen(true)}>
        {label}
      </button>
      {isOpen && <Dialog {...dialog} onClose={() => setIsOpen(false)} />}
    </>
  );
}
