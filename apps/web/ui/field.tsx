import { cloneElement, createContext, type ComponentChildren, type VNode } from 'preact';
import { useContext, useId } from 'preact/hooks';

/** What is wrong with the fields of the form around, by their names. */
export const FieldErrors = createContext<Record<string, string>>({});

export function FieldError({ name, id }: { name: string; id?: string }): VNode | null {
  const message = useContext(FieldErrors)[name];
  if (!message) return null;
  return (
    <p class="field-error" id={id} role="alert">
      {message}
    </p>
  );
}

/** Its child is one control. */
export function Field({ label, hint, children }: { label: string; hint?: ComponentChildren; children: VNode }): VNode {
  const id = useId();
  const { name = '' } = children.props as { name?: string };
  const isInvalid = name in useContext(FieldErrors);
  return (
    <div class="field">
      <label class="field-label" for={id}>
        {label}
      </label>
      {cloneElement(children, {
        id,
        'aria-invalid': isInvalid || undefined,
        'aria-describedby': `${id}-error ${id}-hint`,
      })}
      <FieldError name={name} id={`${id}-error`} />
      {hint && (
        <span class="hint" id={`${id}-hint`}>
          {hint}
        </span>
      )}
    </div>
  );
}

export function Check(props: { name: string; value?: string; label: string; hint?: string; on?: boolean }): VNode {
  return (
    <>
      <label class="check">
        <input type="checkbox" name={props.name} value={props.value ?? 'on'} defaultChecked={props.on} />
        <span>
          {props.label}
          {props.hint && <span class="hint">{props.hint}</span>}
        </span>
      </label>
      {props.value === undefined && <FieldError name={props.name} />}
    </>
  );
}

/** The trimmed text of a field, or undefined if it is empty. */
export function textOf(form: FormData, name: string): string | undefined {
  return (form.get(name) as string | null)?.trim() || undefined;
}
