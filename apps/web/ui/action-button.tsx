import type { ComponentChildren, VNode } from 'preact';
import type { Action } from '../core/use-action.js';

interface Props {
  /** Its owner shows the failure. */
  action: Action;
  work(): Promise<unknown>;
  look?: 'primary' | 'small';
  children: ComponentChildren;
}

export function ActionButton({ action, work, look, children }: Props): VNode {
  return (
    <button type="button" class={look} aria-busy={action.busy} onClick={() => action.run(work)}>
      {children}
    </button>
  );
}
