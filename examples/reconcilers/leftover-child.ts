// Leaves a child behind when a feature is turned off. The shape of kubermatic/kubermatic#11573.
import { controllerReference, createOrUpdate, type KubeObject, type NewObject, type Reconciler } from 'relist/sdk';

const WORKSPACE = { apiVersion: 'example.com/v1', kind: 'Workspace' };
const DEPLOYMENT = { apiVersion: 'apps/v1', kind: 'Deployment' };
const COMPONENTS = ['dashboard', 'metrics-scraper'];

function deploymentOf(workspace: KubeObject, name: string, component: string): NewObject {
  const labels = { app: name };
  const containers = [{ name: component, image: `example.com/${component}:1` }];
  return {
    ...DEPLOYMENT,
    metadata: { namespace: workspace.metadata.namespace, name, ownerReferences: [controllerReference(workspace)] },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } },
  };
}

function version(name: string, removable: string[]): Reconciler {
  return {
    name: 'leftover-child',
    version: name,
    description: 'An example: runs a dashboard and its metrics scraper for each Workspace that asks for them.',
    for: WORKSPACE,
    owns: [DEPLOYMENT],

    async reconcile(key, { client, live }) {
      const workspace = await client.get(WORKSPACE, key);
      if (!workspace) return;
      for (const component of COMPONENTS) {
        const child = { namespace: key.namespace, name: `${key.name}-${component}` };
        const existing = await live.get(DEPLOYMENT, child);
        if (workspace.spec.dashboard) {
          await createOrUpdate(client, existing, deploymentOf(workspace, child.name, component));
        } else if (existing && removable.includes(component)) {
          await client.delete(DEPLOYMENT, child);
        }
      }
    },
  };
}

export default [
  version('faulty', ['dashboard']), // The fault: the list to remove is shorter than the list to create.
  version('fixed', COMPONENTS),
];
