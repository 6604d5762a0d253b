// Patches a whole list that it read a moment ago, and so wipes what somebody has added since.
import type { KubeObject, Reconciler } from 'relist/sdk';

const ACCOUNT = { apiVersion: 'v1', kind: 'ServiceAccount' };
const PULL_SECRET = 'registry';

function version(name: string, lockOf: (account: KubeObject) => object): Reconciler {
  return {
    name: 'blind-patch',
    version: name,
    description: 'An example: adds a pull secret to each ServiceAccount.',
    for: ACCOUNT,

    async reconcile(key, { client }) {
      const account = await client.get(ACCOUNT, key);
      const secrets: { name: string }[] = account?.imagePullSecrets ?? [];
      if (!account || secrets.some((secret) => secret.name === PULL_SECRET)) return;
      await client.patch(ACCOUNT, key, {
        metadata: lockOf(account),
        imagePullSecrets: [...secrets, { name: PULL_SECRET }],
      });
    },
  };
}

export default [
  version('faulty', () => ({})), // The fault: a merge patch replaces a list, whatever it holds by then.
  version('fixed', ({ metadata }) => ({ resourceVersion: metadata.resourceVersion })),
];
