// A stored divergence of every kind, and of every cause of a miss that a module can have.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { fight, heldDeletion, refused, tick, times } from '../check/logs.js';
import { list } from '../events/builders.js';
import { exampleLog, root, scratchFolder } from '../support/cli.js';
import type { TestServer } from '../support/server.js';
import { finished, uploadObjects } from '../support/service.js';

const EXAMPLES = [
  'missing-watch',
  'strict-filter',
  'fallible-handler',
  'forgotten-timer',
  'unsorted-list',
  'interrupted-resize',
  'deleted-child',
  'tug-of-war',
  'hasty-cleanup',
  'blind-patch',
  'remembered-child',
  'shared-table',
];

const RECORDED = [
  ['ingress-late-backend', 'tailscale-ingress@no-backend-watch'],
  ['egress-port-names', 'tailscale-egress@stale-port-names'],
  ['flagger-linkerd', 'flagger-services@linkerd-leak'],
  ['ingress-foreign-class', 'tailscale-ingress@early-return'],
] as const;

const metadata = { namespace: 'shop', name: 'cart' };
const owner = { apiVersion: 'example.com/v1', kind: 'Widget', name: 'cart', uid: 'cart', controller: true };
const widget = {
  apiVersion: 'example.com/v1',
  kind: 'Widget',
  metadata: { ...metadata, uid: 'cart' },
  spec: { value: 'new' },
};
const staleCopy = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { ...metadata, ownerReferences: [owner] },
  data: { value: 'old' },
};

export function galleryFolder(): string {
  const folder = scratchFolder();
  for (const name of EXAMPLES) cpSync(join(root, `examples/reconcilers/${name}.ts`), join(folder, `${name}.ts`));
  cpSync(join(root, 'test/fixtures/parity/logic.mjs'), join(folder, 'parity.mjs'));
  return folder;
}

/** Gives each one's page, by `KIND`, `missed-reconcile-CAUSE` or `KIND-in-log`. */
export async function fillGallery(server: TestServer): Promise<Record<string, string>> {
  const pages: Record<string, string> = {};
  const add = async (logId: string, reconciler?: string, options = {}) => {
    const request = { logId, reconciler, trials: 4, seed: 1, ...options };
    const { id, report } = await finished(server, await server.post('replays', request));
    for (const { id: found, kind, cause, inLog } of report.divergences) {
      const suffix = inLog ? '-in-log' : kind === 'missed-reconcile' ? `-${cause}` : '';
      pages[kind + suffix] = `/divergences/${found}?replayId=${id}`;
    }
  };
  await add(await uploadObjects(server, [list(widget, staleCopy)], 'snapshot.json'), 'parity@copies', { drift: true });
  const troubles = [
    heldDeletion(0),
    ...fight(1, 60, 1),
    ...times(30, (index) => refused(100 + index * 10, undefined, 'update', 'db')),
    tick(7200),
  ];
  await add(await uploadObjects(server, troubles, 'troubles.audit.jsonl'));
  const lifetime = ['ADDED', 'DELETED'].map((type) => ({ type, object: widget }));
  await add(await uploadObjects(server, lifetime, 'widget.watch.json'), 'parity@keeps-finalizer');
  const widgetLog = await uploadObjects(server, [widget], 'widget.json');
  for (const version of ['throws', 'panics']) await add(widgetLog, `parity@${version}`);
  for (const name of EXAMPLES)
    await add(await server.upload(join(root, `examples/reconcilers/${name}.yaml`)), `${name}@faulty`, { trials: 100 });
  for (const [log, reconciler] of RECORDED)
    await add(await server.upload(exampleLog(`${log}.audit.jsonl`)), reconciler);
  return pages;
}
