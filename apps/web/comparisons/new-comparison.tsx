import type { VNode } from 'preact';
import { send } from '../core/http.js';
import { navigate, path, useLocation } from '../core/router.js';
import type { ComparisonView, ReconcilerView } from '../core/views.js';
import { LogAndReconciler, WithChoices } from '../replays/choices.js';
import { OptionFields, optionsOf } from '../replays/options.js';
import { Check, Form } from '../ui/form.js';
import { PageHeader } from '../ui/page.js';

async function start(form: FormData): Promise<void> {
  const reconcilers = form.getAll('version').map((version) => `${form.get('reconciler')}@${version}`);
  if (reconcilers.length < 2) throw new Error('Choose at least two versions to compare.');
  const body = { logId: form.get('logId'), reconcilers, upgrade: form.has('upgrade'), ...(await optionsOf(form)) };
  navigate(path`/comparisons/${(await send<ComparisonView>('POST', '/comparisons', body)).id}`);
}

const PRESELECTED_VERSIONS = 4;

function Versions({ versions }: ReconcilerView): VNode {
  return (
    <fieldset>
      <legend>Versions, oldest first</legend>
      {versions.map((version, index) => (
        <Check name="version" value={version} label={version} on={index >= versions.length - PRESELECTED_VERSIONS} />
      ))}
    </fieldset>
  );
}

export function NewComparison(): VNode {
  const { logId, reconciler } = useLocation().query;
  return (
    <>
      <PageHeader title="New comparison" parent={{ href: '/comparisons', label: 'Comparisons' }}>
        Runs several versions on the same events and seeds.
      </PageHeader>
      <WithChoices logId={logId}>
        {(choices) => (
          <Form submit="Compare" onSubmit={start}>
            <LogAndReconciler {...choices} logId={logId} reconciler={reconciler} versions={Versions} />
            <Check
              name="upgrade"
              label="Rehearse the upgrade and the rollback"
              hint="Each version starts on the state that the one before left, and then hands it back."
            />
            <OptionFields />
          </Form>
        )}
      </WithChoices>
    </>
  );
}
