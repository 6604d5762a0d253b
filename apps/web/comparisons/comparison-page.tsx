import type { VNode } from 'preact';
import type { Comparison, Report, UpgradeStep } from '#replay';
import { capitalized, plural } from '../core/format.js';
import { path, withQuery } from '../core/router.js';
import { conclusion } from '../core/shared.js';
import { useAction } from '../core/use-action.js';
import { useResource } from '../core/use-resource.js';
import type { ComparisonView } from '../core/views.js';
import { LogLink } from '../logs/log-link.js';
import { AcceptedDifferences, Grounds } from '../replays/grounds.js';
import { OptionFacts } from '../replays/options-shown.js';
import { RunActions } from '../replays/run-actions.js';
import { RunStatus, watchRun } from '../replays/run-status.js';
import { Caveats, tallyOf } from '../replays/verdict.js';
import { Changes } from '../ui/changes.js';
import { Notice, PageHeader, Section } from '../ui/page.js';
import { Failure, Loaded } from '../ui/states.js';
import { Table, type Column } from '../ui/table.js';
import { Bullets, Few, Ref, RefList, Time } from '../ui/text.js';
import { comparisonTitle } from './comparison-list.js';
import { Matrix, versionLabels } from './matrix.js';

/** In the command's own words. Green also takes a last version that has no error at all. */
function Conclusion({ comparison, first, last }: { comparison: Comparison; first: Report; last: Report }): VNode {
  const [[colour, word], reason] = conclusion(comparison, first, last);
  const { errors } = tallyOf(last);
  const isUnclean = colour === 'green' && errors > 0;
  const tone = colour === 'red' ? 'bad' : colour === 'green' && !isUnclean ? 'good' : 'warn';
  return (
    <div class="verdict">
      <Notice tone={tone} title={capitalized(isUnclean ? `${word}, but not clean` : word)}>
        {reason.replace(/^: /, '')}.{isUnclean && ` It still has ${plural(errors, 'error')}.`}
      </Notice>
      <Grounds report={last} version={last.reconciler.version} />
    </div>
  );
}

const NOTHING = <span class="quiet">nothing</span>;

function Refusals({ refused }: UpgradeStep): VNode {
  return (
    <Few of={refused} first={5}>
      {(shown) =>
        shown.map(({ object, message }) => (
          <div>
            <Ref to={object} />
            <p class="refusal">{message}</p>
          </div>
        ))
      }
    </Few>
  );
}

const UPGRADE_COLUMNS: Column<UpgradeStep>[] = [
  {
    title: 'Step',
    cell: ({ from, to }) => (
      <code class="whole">
        {from} → {to}
      </code>
    ),
  },
  {
    title: 'Outcome',
    cell: ({ failures = [], notRehearsed }) =>
      failures.length > 0 ? (
        <Bullets lines={failures.map(({ summary }) => summary)} />
      ) : notRehearsed ? (
        `Nothing was rehearsed, as ${notRehearsed}.`
      ) : (
        'Started'
      ),
  },
  { title: 'Refused', cell: (step) => (step.refused.length > 0 ? <Refusals {...step} /> : NOTHING) },
  { title: 'Deleted', cell: ({ deleted }) => (deleted.length > 0 ? <RefList refs={deleted} /> : NOTHING) },
  { title: 'Restarted', cell: ({ restarted }) => (restarted.length > 0 ? <RefList refs={restarted} /> : NOTHING) },
];

function Result({ id, comparison }: { id: string; comparison: Comparison }): VNode {
  const { versions, changes, upgrades } = comparison;
  const labels = versionLabels(versions);
  const [first, last] = [labels[0]!, labels.at(-1)!];
  const [firstReport, lastReport] = [versions[0]!, versions.at(-1)!];
  const caveats = [...new Set(versions.flatMap(({ warnings }) => warnings))].map((warning) => {
    const affected = labels.filter((_, index) => versions[index]!.warnings.includes(warning));
    return affected.length === labels.length ? warning : `${affected.join(', ')}: ${warning}`;
  });
  return (
    <>
      <div class="stack">
        <Conclusion comparison={comparison} first={firstReport} last={lastReport} />
        <Caveats lines={caveats} />
      </div>
      <Section title="Divergences by version" note={`${plural(firstReport.trials, 'trial')} each`}>
        <Matrix id={id} comparison={comparison} />
      </Section>
      {upgrades && upgrades.length > 0 && (
        <Section title="Upgrades and rollbacks">
          <Table rows={upgrades} columns={UPGRADE_COLUMNS} />
        </Section>
      )}
      <AcceptedDifferences report={lastReport} />
      <Section title="How the final objects differ" note={`${first} against ${last}`}>
        <div class="card padded version-changes">
          {changes.length === 0 ? (
            <p class="quiet">No difference was found.</p>
          ) : (
            <Changes
              changes={changes}
              sides={[
                { label: first, tone: 'plain' },
                { label: last, tone: 'info' },
              ]}
            />
          )}
        </div>
      </Section>
    </>
  );
}

function Shown({ view }: { view: ComparisonView }): VNode {
  const { id, report } = view;
  const action = useAction();
  const actions = (
    <>
      <RunActions run={view} noun="comparison" action={action} />
      <a class="button" href={withQuery('/comparisons/new', { comparisonId: id })}>
        New comparison
      </a>
    </>
  );
  return (
    <>
      <PageHeader
        title={comparisonTitle(view)}
        parent={{ href: '/comparisons', label: 'Comparisons' }}
        actions={actions}
      >
        <span>
          On <LogLink of={view} /> · <Time time={view.createdAt} />
        </span>
      </PageHeader>
      <Failure message={action.error} />
      {report ? <Result id={id} comparison={report} /> : <RunStatus run={view} route={path`/comparisons/${id}`} />}
      <Section title="Options">
        <OptionFacts options={view.options} />
      </Section>
    </>
  );
}

export function ComparisonPage({ id }: { id: string }): VNode {
  const resource = useResource<ComparisonView>(path`/comparisons/${id}`, watchRun);
  return <Loaded from={resource}>{(view) => <Shown view={view} />}</Loaded>;
}
