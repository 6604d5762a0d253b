import type { ComponentChildren, VNode } from 'preact';
import { useEffect } from 'preact/hooks';

interface HeaderProps {
  title: string;
  parent?: { href: string; label: string };
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export function PageHeader({ title, parent, actions, children }: HeaderProps): VNode {
  useEffect(() => void (document.title = `${title} · Relist`), [title]);
  return (
    <header class="page-header">
      <div class="page-title">
        {parent && (
          <a class="parent" href={parent.href}>
            {parent.label}
          </a>
        )}
        <h1>{title}</h1>
        {children && <div class="byline">{children}</div>}
      </div>
      {actions && <div class="actions">{actions}</div>}
    </header>
  );
}

export function Section(props: { title: string; note?: ComponentChildren; children: ComponentChildren }): VNode {
  return (
    <section aria-label={props.title}>
      <div class="section-title">
        <h2>{props.title}</h2>
        {props.note && <div class="quiet">{props.note}</div>}
      </div>
      {props.children}
    </section>
  );
}

/** Rows without a value are left out. */
export function Facts({ rows }: { rows: Record<string, ComponentChildren> }): VNode {
  const known = Object.entries(rows).filter(([, value]) => value || value === 0);
  return (
    <dl class="facts">
      {known.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export type Tone = 'good' | 'bad' | 'warn' | 'info' | 'plain';

export function Badge({ tone = 'plain', children }: { tone?: Tone; children: ComponentChildren }): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Notice({ tone, title, children }: { tone: Tone; title?: string; children?: ComponentChildren }): VNode {
  return (
    <div class={`notice ${tone}`} role="status">
      {title && <strong class="notice-title">{title}</strong>}
      {children && <div>{children}</div>}
    </div>
  );
}
