import type { VNode } from 'preact';
import { versionOf } from '../core/format.js';
import { send } from '../core/http.js';
import { fieldError } from '../core/problems.js';
import { navigate, path } from '../core/router.js';
import type { ComparisonView, ReconcilerView } from '../core/views.js';
import {
  LogField,
  ReconcilerField,
  useLogChoice,
  VersionsHint,
  WithChoices,
  type Choices,
} from '../replays/choices.js';
import { WithInitial, type Initial } from '../replays/earlier-run.js';
import { OptionFields } from '../replays/options.js';
import { optionsOf } from '../replays/read-options.js';
import { Check, FieldError } from '../ui/field.js';
import { Form } from '../ui/form.js';
import { PageHeader } from '../ui/page.js';

const MOST_VERSIONS = 20;

async function start(form: FormData): Promise<void> {
  const reconcilers = form.getAll('reconcilers');
  if (reconcilers.length < 2 || reconcilers.length > MOST_VERSIONS)
    throw fieldError('reconcilers', `Choose from 2 to ${MOST_VERSIONS} versions.`);
  const upgrade = form.has('upgrade') || undefined;
  const body = { logId: form.get('logId'), reconcilers, upgrade, ...(await optionsOf(form)) };
  navigate(path`/comparisons/${(await send<ComparisonView>('POST', '/comparisons', body)).id}`);
}

/** Those of an earlier comparison are ticked, or else as many as one can take. */
function Versions({ reconciler, earlier }: { reconciler: ReconcilerView; earlier: string[] }): VNode {
  const references = reconciler.versions.map((version) => `${reconciler.name}@${version}`);
  const kept = references.filter((reference) => earlier.includes(reference));
  const ticked = kept.length > 1 ? kept : references.slice(-MOST_VERSIONS);
  return (
    <fieldset key={reconciler.name} class="versions">
      <legend>Versions, oldest first</legend>
      <FieldError name="reconcilers" />
      {references.map((reference) => (
        <Check name="reconcilers" value={reference} label={versionOf(reference)} on={ticked.includes(reference)} />
      ))}
      <VersionsHint reconciler={reconciler} />
    </fieldset>
  );
}

function ComparisonForm({ logs, reconcilers, initial }: Choices & { initial: Initial }): VNode {
  const [log, setLogId] = useLogChoice(logs, initial.logId);
  return (
    <Form submit="Compare" onSubmit={start}>
      <LogField logs={logs} log={log} onChange={setLogId} />
      <ReconcilerField reconcilers={reconcilers} log={log} initial={initial.reconcilers[0]}>
        {(reconciler) => reconciler && <Versions reconciler={reconciler} earlier={initial.reconcilers} />}
      </ReconcilerField>
      <Check
        name="upgrade"
        label="Rehearse the upgrade and the rollback"
        hint="Each version starts on the state that the one before left, and then hands it back."
        on={initial.options.upgrade}
      />
      <OptionFields options={initial.options} />
    </Form>
  );
}

export function NewComparison(): VNode {
  return (
    <>
      <PageHeader title="New comparison" parent={{ href: '/comparisons', label: 'Comparisons' }}>
        Runs several versions on the same events and seeds.
      </PageHeader>
      <WithInitial>
        {(initial) => (
          <WithChoices logId={initial.logId}>
            {(choices) => <ComparisonForm {...choices} initial={initial} />}
          </WithChoices>
        )}
      </WithInitial>
    </>
  );
}
