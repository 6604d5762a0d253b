import type { VNode } from 'preact';
import { send } from '../core/http.js';
import { navigate, path, useLocation } from '../core/router.js';
import type { ReplayView } from '../core/views.js';
import { Form } from '../ui/form.js';
import { PageHeader } from '../ui/page.js';
import { LogAndReconciler, reconcilerOf, VersionField, WithChoices } from './choices.js';
import { OptionFields, optionsOf } from './options.js';

async function start(form: FormData): Promise<void> {
  const body = { logId: form.get('logId'), reconciler: reconcilerOf(form), ...(await optionsOf(form)) };
  navigate(path`/replays/${(await send<ReplayView>('POST', '/replays', body)).id}`);
}

export function NewReplay(): VNode {
  const { logId, reconciler } = useLocation().query;
  return (
    <>
      <PageHeader title="New replay" parent={{ href: '/replays', label: 'Replays' }}>
        Runs a reconciler through a log many times, under everything that Kubernetes is allowed to do.
      </PageHeader>
      <WithChoices logId={logId}>
        {(choices) => (
          <Form submit="Start replay" onSubmit={start}>
            <LogAndReconciler
              {...choices}
              logId={logId}
              reconciler={reconciler}
              versions={({ versions }) => <VersionField versions={versions} initial={reconciler?.split('@')[1]} />}
            />
            <OptionFields />
          </Form>
        )}
      </WithChoices>
    </>
  );
}
