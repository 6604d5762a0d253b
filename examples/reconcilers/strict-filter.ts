// A filter drops the event that matters: a change of labels leaves `generation` as it was.
import { controllerReference, createOrUpdate, equal, type KubeObject, type Reconciler } from 'relist/sdk';

const SITE = { apiVersion: 'example.com/v1', kind: 'Site' };
const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };

type Changed = (object: KubeObject, old: KubeObject) => boolean;

const specChanged: Changed = (object, old) => object.metadata.generation !== old.metadata.generation;
const labelsChanged: Changed = (object, old) => !equal(object.metadata.labels, old.metadata.labels);

function version(name: string, matters: Changed): Reconciler {
  return {
    name: 'strict-filter',
    version: name,
    description: "An example: configures each Site's metrics, unless a label turns them off.",
    for: { ...SITE, filter: ({ object, old }) => !old || matters(object, old) },
    owns: [CONFIG_MAP],

    async reconcile(key, { client, live }) {
      const site = await client.get(SITE, key);
      if (!site) return;
      await createOrUpdate(client, await live.get(CONFIG_MAP, key), {
        ...CONFIG_MAP,
        metadata: { ...key, ownerReferences: [controllerReference(site)] },
        data: { url: site.spec.url, enabled: String(site.metadata.labels?.metrics !== 'disabled') },
      });
    },
  };
}

export default [
  version('faulty', specChanged), // The fault: reconcile also reads a label.
  version('fixed', (object, old) => specChanged(object, old) || labelsChanged(object, old)),
];
