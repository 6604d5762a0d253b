// A stored divergence of every kind, and of every cause of a miss that a module can have.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { exampleLog, root, scratchFolder } from '../support/cli.js';
import type { TestServer } from '../support/server.js';
import { replayed, uploadObjects } from '../support/service.js';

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
  ['ingress-late-backend', 'tailscale-ingress@no-backend-watch', {}],
  ['egress-port-names', 'tailscale-egress@stale-port-names', {}],
  ['flagger-linkerd', 'flagger-services@linkerd-leak', {}],
  ['ingress-foreign-class', 'tailscale-ingress@early-return', { drift: true }],
] as const;

const widget = { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { namespace: 'shop', name: 'cart' }, spec: {} };

export function galleryFolder(): string {
  const folder = scratchFolder();
  for (const name of EXAMPLES) cpSync(join(root, `examples/reconcilers/${name}.ts`), join(folder, `${name}.ts`));
  cpSync(join(root, 'test/fixtures/parity/logic.mjs'), join(folder, 'parity.mjs'));
  return folder;
}

/** Gives each one's page, by `kind` or `missed-reconcile-CAUSE`. */
export async function fillGallery(server: TestServer): Promise<Record<string, string>> {
  const pages: Record<string, string> = {};
  const add = async (logId: string, reconciler: string, options = {}) => {
    const { id, report } = await replayed(server, logId, reconciler, { seed: 1, ...options });
    for (const { id: found, kind, cause } of report.divergences)
      pages[kind === 'missed-reconcile' ? `${kind}-${cause}` : kind] = `/divergences/${found}?replayId=${id}`;
  };
  const lifetime = ['ADDED', 'DELETED'].map((type) => ({ type, object: widget }));
  await add(await uploadObjects(server, lifetime, 'widget.watch.json'), 'parity@keeps-finalizer');
  const widgetLog = await uploadObjects(server, [widget], 'widget.json');
  for (const version of ['throws', 'panics']) await add(widgetLog, `parity@${version}`);
  for (const name of EXAMPLES)
    await add(await server.upload(join(root, `examples/reconcilers/${name}.yaml`)), `${name}@faulty`, { trials: 100 });
  for (const [log, reconciler, options] of RECORDED)
    await add(await server.upload(exampleLog(`${log}.audit.jsonl`)), reconciler, options);
  return pages;
}
