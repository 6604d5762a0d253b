import type { VNode } from 'preact';
import { send } from '../core/http.js';
import { navigate, path } from '../core/router.js';
import type { Action } from '../core/use-action.js';
import type { RunView } from '../core/views.js';
import { ActionButton } from '../ui/action-button.js';
import { DialogButton } from '../ui/form.js';
import { isUnfinished } from './run-status.js';

/** Delete and run again, for a replay or a comparison. */
export function RunActions({
  run,
  noun,
  action,
}: {
  run: RunView;
  noun: 'replay' | 'comparison';
  action: Action;
}): VNode {
  const route = path`/${noun}s/${run.id}`;
  const rerun = async (): Promise<void> => {
    const { id } = await send<RunView>('POST', `${route}/rerun`);
    navigate(path`/${noun}s/${id}`);
  };
  return (
    <>
      <DialogButton
        label="Delete…"
        title={`Delete this ${noun}?`}
        submit="Delete"
        danger
        onSubmit={() => send('DELETE', route).then(() => navigate(`/${noun}s`))}
      >
        <p>Its report goes for good. The divergences that it found stay, with their history.</p>
      </DialogButton>
      {run.logId && !run.logDeleted && !isUnfinished(run) && (
        <ActionButton action={action} work={rerun}>
          Run again
        </ActionButton>
      )}
    </>
  );
}
