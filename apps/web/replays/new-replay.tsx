import type { VNode } from 'preact';
import { send } from '../core/http.js';
import { navigate, path } from '../core/router.js';
import type { ReplayView } from '../core/views.js';
import { Form } from '../ui/form.js';
import { PageHeader } from '../ui/page.js';
import {
  LogField,
  ReconcilerField,
  reconcilerOf,
  useLogChoice,
  VersionField,
  WithChoices,
  type Choices,
} from './choices.js';
import { WithInitial, type Initial } from './earlier-run.js';
import { CheckFields, OptionFields } from './options.js';
import { optionsOf } from './read-options.js';

async function start(form: FormData): Promise<void> {
  const body = { logId: form.get('logId'), reconciler: reconcilerOf(form), ...(await optionsOf(form)) };
  navigate(path`/replays/${(await send<ReplayView>('POST', '/replays', body)).id}`);
}

function ReplayForm({ logs, reconcilers, initial }: Choices & { initial: Initial }): VNode {
  const [log, setLogId] = useLogChoice(logs, initial.logId);
  const [reference] = initial.reconcilers;
  return (
    <Form submit="Start replay" onSubmit={start}>
      <LogField logs={logs} log={log} onChange={setLogId} />
      <ReconcilerField reconcilers={reconcilers} log={log} initial={reference} mayBeNone>
        {(reconciler) =>
          reconciler ? (
            <>
              <VersionField reconciler={reconciler} initial={reference} />
              <OptionFields options={initial.options} />
            </>
          ) : (
            <CheckFields options={initial.options} />
          )
        }
      </ReconcilerField>
    </Form>
  );
}

export function NewReplay(): VNode {
  return (
    <>
      <PageHeader title="New replay" parent={{ href: '/replays', label: 'Replays' }}>
        Runs a reconciler through a log many times, under everything that Kubernetes is allowed to do.
      </PageHeader>
      <WithInitial>
        {(initial) => (
          <WithChoices logId={initial.logId}>{(choices) => <ReplayForm {...choices} initial={initial} />}</WithChoices>
        )}
      </WithInitial>
    </>
  );
}
