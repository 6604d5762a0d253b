// Builds one shared ConfigMap from the rules of the triggering namespace alone.
// The shape of ory/oathkeeper-maester#36.
import { createOrUpdate, type ListOptions, type ObjectKey, type Reconciler } from 'relist/sdk';

const RULE = { apiVersion: 'example.com/v1', kind: 'Rule' };
const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };
const TABLE = { namespace: 'proxy', name: 'rules' };

function version(name: string, scopeOf: (key: ObjectKey) => ListOptions): Reconciler {
  return {
    name: 'shared-table',
    version: name,
    description: "An example: writes every Rule's path into the proxy's ConfigMap.",
    for: RULE,

    async reconcile(key, { client, live }) {
      const paths = (await client.list(RULE, scopeOf(key))).map(({ spec }) => spec.path).sort();
      await createOrUpdate(client, await live.get(CONFIG_MAP, TABLE), {
        ...CONFIG_MAP,
        metadata: TABLE,
        data: { paths: paths.join('\n') },
      });
    },
  };
}

export default [
  version('faulty', ({ namespace }) => ({ namespace })), // The fault: the table is for all namespaces.
  version('fixed', () => ({})),
];
