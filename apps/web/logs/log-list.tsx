import type { VNode } from 'preact';
import { formatCount } from '../core/format.js';
import { send } from '../core/http.js';
import { navigate, path } from '../core/router.js';
import { useAction } from '../core/use-action.js';
import type { LogView, ReplayView } from '../core/views.js';
import { ActionButton } from '../ui/action-button.js';
import { Badge, PageHeader } from '../ui/page.js';
import { Paged } from '../ui/paged.js';
import { Failure } from '../ui/states.js';
import { Table, type Column } from '../ui/table.js';
import { Ago } from '../ui/text.js';
import { Upload } from './upload.js';

const COLUMNS: Column<LogView>[] = [
  {
    title: 'Log',
    cell: ({ id, name, live }) => (
      <>
        <a class="row-title" href={path`/logs/${id}`}>
          {name}
        </a>{' '}
        {live && <Badge tone="info">live</Badge>}
      </>
    ),
  },
  { title: 'Format', cell: ({ format }) => format },
  { title: 'Events', numeric: true, cell: ({ events }) => formatCount(events) },
  { title: 'Objects', numeric: true, cell: ({ objects }) => formatCount(objects) },
  { title: 'Added', cell: ({ createdAt }) => <Ago time={createdAt} /> },
];

const EXAMPLE_RECONCILER = 'tailscale-ingress@early-return';

function Example(): VNode {
  const action = useAction();
  const store = async (): Promise<string> => (await send<LogView>('POST', '/logs/example')).id;
  const browse = async (): Promise<void> => navigate(path`/logs/${await store()}`);
  const replay = async (): Promise<void> => {
    const body = { logId: await store(), reconciler: EXAMPLE_RECONCILER };
    navigate(path`/replays/${(await send<ReplayView>('POST', '/replays', body)).id}`);
  };
  return (
    <div class="stack">
      <div class="card padded example">
        <div>
          <h2>No log at hand?</h2>
          <p class="quiet">
            Try an audit log from a real API server, in which a Service comes back with a new address and two Ingresses
            go on sending traffic to the old one.
          </p>
        </div>
        <p class="actions">
          <ActionButton action={action} work={browse}>
            Load the example
          </ActionButton>
          <ActionButton action={action} work={replay} look="primary">
            Replay the example
          </ActionButton>
        </p>
      </div>
      <Failure message={action.error} />
    </div>
  );
}

export function LogList(): VNode {
  return (
    <>
      <PageHeader title="Logs">What a cluster really went through, to replay through a reconciler.</PageHeader>
      <Upload />
      <Paged<LogView> route="/logs" empty={<Example />}>
        {(rows) => <Table rows={rows} columns={COLUMNS} />}
      </Paged>
    </>
  );
}
