import type { ComponentChildren, VNode } from 'preact';
import { here, navigate, useLocation, type Query } from '../core/router.js';
import { Field, FieldErrors } from './field.js';

interface Props {
  /** The parameters that a new filter makes void. */
  resets: string[];
  errors?: Record<string, string>;
  children: ComponentChildren;
}

/** Fields that write themselves into the page's URL. */
export function Filters({ resets, errors = {}, children }: Props): VNode {
  const apply = (event: Event): void => {
    event.preventDefault();
    const values = [...new FormData(event.currentTarget as HTMLFormElement)].map(([name, value]) => [
      name,
      String(value).trim(),
    ]);
    const url = here(Object.fromEntries([...resets.map((name) => [name, undefined]), ...values]) as Query);
    if (url !== here({})) navigate(url);
  };
  return (
    <form class="filters" role="search" onSubmit={apply} onChange={apply}>
      <FieldErrors.Provider value={errors}>{children}</FieldErrors.Provider>
      <button hidden />
    </form>
  );
}

export function TextFilter(props: { name: string; label: string; placeholder?: string }): VNode {
  const value = useLocation().query[props.name] ?? '';
  return (
    <Field label={props.label}>
      <input
        name={props.name}
        placeholder={props.placeholder}
        autocomplete="off"
        ref={(input) => {
          // Only a change of the URL may replace what is being typed.
          if (input && input.dataset.applied !== value) input.value = input.dataset.applied = value;
        }}
      />
    </Field>
  );
}

interface ChoiceProps {
  name: string;
  label: string;
  options: string[];
  /** For the options that are not shown as they are. */
  labels?: Record<string, string>;
}

export function ChoiceFilter({ name, label, options, labels = {} }: ChoiceProps): VNode {
  const value = useLocation().query[name] ?? '';
  return (
    <Field label={label}>
      <select name={name} value={value}>
        <option value="">All</option>
        {[...new Set(value ? [...options, value] : options)].map((option) => (
          <option value={option}>{Object.hasOwn(labels, option) ? labels[option] : option}</option>
        ))}
      </select>
    </Field>
  );
}

export function Tabs({
  label,
  tabs,
}: {
  label: string;
  tabs: { label: string; href: string; current: boolean }[];
}): VNode {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map((tab) => (
        <a href={tab.href} aria-current={tab.current ? 'page' : undefined}>
          {tab.label}
        </a>
      ))}
    </nav>
  );
}
