// Reads a kind that it does not watch. The shape of the bug that kubernetes-sigs/cluster-api#2432 fixed.
import { defineReconciler, keyOf } from 'relist/sdk';

const MACHINE = { apiVersion: 'example.com/v1', kind: 'Machine' };
const CLUSTER = { apiVersion: 'example.com/v1', kind: 'Cluster' };

// The fault: nothing wakes a Machine when its Cluster is unpaused.
const faulty = defineReconciler({
  name: 'missing-watch',
  version: 'faulty',
  description: 'An example: runs each Machine unless its Cluster is paused.',
  for: MACHINE,

  async reconcile(key, { client }) {
    const machine = await client.get(MACHINE, key);
    if (!machine) return;
    const cluster = await client.get(CLUSTER, { namespace: key.namespace, name: machine.spec.clusterName });
    const phase = cluster && !cluster.spec?.paused ? 'Running' : 'Waiting';
    if (machine.status?.phase !== phase) await client.updateStatus({ ...machine, status: { phase } });
  },
});

const fixed = defineReconciler({
  ...faulty,
  version: 'fixed',
  watches: [
    {
      ...CLUSTER,
      async map({ metadata: { namespace, name } }, { client }) {
        const machines = await client.list(MACHINE, { namespace });
        return machines.filter((machine) => machine.spec.clusterName === name).map(keyOf);
      },
    },
  ],
});

export default [faulty, fixed];
