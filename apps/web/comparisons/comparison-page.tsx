import type { VNode } from 'preact';
import type { Comparison, UpgradeStep } from '#replay';
import { formatTime, plural } from '../core/format.js';
import { path } from '../core/router.js';
import { useResource } from '../core/use-resource.js';
import type { ComparisonView } from '../core/views.js';
import { RunStatus, watchRun } from '../replays/run-status.js';
import { tallyOf } from '../replays/verdict.js';
import { Changes } from '../ui/changes.js';
import { Notice, PageHeader, Section } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { Table, type Column } from '../ui/table.js';
import { Bullets, Few, Ref, RefList } from '../ui/text.js';
import { comparisonTitle } from './comparison-list.js';
import { Matrix, versionLabels } from './matrix.js';

function Conclusion({ comparison: { versions, regressed, upgrades } }: { comparison: Comparison }): VNode {
  const labels = versionLabels(versions);
  const [first, last] = [labels[0], labels.at(-1)];
  const unjudged = labels.filter((_, index) => versions[index]!.verdict === 'inconclusive');
  if (regressed) {
    const refused = upgrades?.find((step) => step.refused.length > 0);
    const reason = refused
      ? `The API server refuses a write on the way from ${refused.from} to ${refused.to}.`
      : `${last} has an error that ${first} did not show.`;
    return (
      <Notice tone="bad" title="Regressed">
        {reason}
      </Notice>
    );
  }
  if (unjudged.length > 0)
    return (
      <Notice tone="warn" title="Inconclusive">
        The replay could not judge {unjudged.join(', ')}.
      </Notice>
    );
  const { errors } = tallyOf(versions.at(-1)!);
  if (errors > 0)
    return (
      <Notice tone="warn" title="No regression, but not clean">
        The last version, <code>{last}</code>, still has {plural(errors, 'error')} that {first} had.
      </Notice>
    );
  return (
    <Notice tone="good" title="No regression">
      The last version, <code>{last}</code>, has no errors on these events.
    </Notice>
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
  const caveats = [...new Set(versions.flatMap(({ warnings }) => warnings))].map((warning) => {
    const affected = labels.filter((_, index) => versions[index]!.warnings.includes(warning));
    return affected.length === labels.length ? warning : `${affected.join(', ')}: ${warning}`;
  });
  return (
    <>
      <div class="stack">
        <Conclusion comparison={comparison} />
        {caveats.length > 0 && (
          <Notice tone="warn">
            <Bullets lines={caveats} />
          </Notice>
        )}
      </div>
      <Section
        title="Divergences by version"
        note={`${plural(versions[0]!.trials, 'trial')} each, seed ${versions[0]!.seed}`}
      >
        <Matrix id={id} comparison={comparison} />
      </Section>
      {upgrades && upgrades.length > 0 && (
        <Section title="Upgrades and rollbacks">
          <Table rows={upgrades} columns={UPGRADE_COLUMNS} />
        </Section>
      )}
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

export function ComparisonPage({ id }: { id: string }): VNode {
  const route = path`/comparisons/${id}`;
  return (
    <Loaded from={useResource<ComparisonView>(route, watchRun)}>
      {(view) => (
        <>
          <PageHeader title={comparisonTitle(view)} parent={{ href: '/comparisons', label: 'Comparisons' }}>
            <span>
              On <a href={path`/logs/${view.logId ?? ''}`}>{view.logName}</a> · {formatTime(view.createdAt)}
            </span>
          </PageHeader>
          {view.report ? <Result id={id} comparison={view.report} /> : <RunStatus run={view} route={route} />}
        </>
      )}
    </Loaded>
  );
}
