// The run that renews a token sets no timer, so it is renewed only once.
// The shape of SlinkyProject/slurm-operator#240.
import { controllerReference, createOrUpdate, type Reconciler } from 'relist/sdk';

const TOKEN = { apiVersion: 'example.com/v1', kind: 'Token' };
const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };
const LIFE_MS = 15 * 60_000;

function version(name: string, delayAfterRenewalMs: number): Reconciler {
  return {
    name: 'forgotten-timer',
    version: name,
    description: 'An example: renews each Token every quarter of an hour.',
    for: TOKEN,

    async reconcile(key, { client, live, now }) {
      const token = await client.get(TOKEN, key);
      if (!token) return;
      const issued = await live.get(CONFIG_MAP, key);
      const leftMs = issued ? Date.parse(issued.data.expires) - now().getTime() : 0;
      if (leftMs > 0) return { requeueAfterMs: leftMs };
      await createOrUpdate(client, issued, {
        ...CONFIG_MAP,
        metadata: { ...key, ownerReferences: [controllerReference(token)] },
        data: { expires: new Date(now().getTime() + LIFE_MS).toISOString() },
      });
      return { requeueAfterMs: issued ? delayAfterRenewalMs : LIFE_MS };
    },
  };
}

export default [
  version('faulty', 0), // The fault: a delay of zero asks for no timer at all.
  version('fixed', LIFE_MS),
];
