// A model of how Flagger makes a Canary's Services. The versions differ only in which containers count as sidecars.
import { keyOf, type KubeObject, type Reconciler, type Watch } from 'relist/sdk';
import { CANARY, DAEMON_SET, DEPLOYMENT, SERVICE, serviceNamesOf, targetNameOf } from './canary.js';
import { keepsExistingPorts, noSidecarPorts } from './invariants.js';
import { reconcile } from './reconcile.js';

function canariesWhere(matches: (canary: KubeObject, changed: KubeObject) => boolean): Watch['map'] {
  return async (changed, { client }) => {
    const canaries = await client.list(CANARY, { namespace: changed.metadata.namespace });
    return canaries.filter((canary) => matches(canary, changed)).map(keyOf);
  };
}

const byTarget = canariesWhere((canary, workload) => targetNameOf(canary) === workload.metadata.name);

function version(name: string, sidecars: string[]): Reconciler {
  return {
    name: 'flagger-services',
    version: name,
    description: "A model of how Flagger makes a Canary's Services, not the real program.",
    actor: ['system:serviceaccount:flagger-system:flagger', 'flagger'],
    for: CANARY,
    owns: [SERVICE],
    watches: [
      { ...DEPLOYMENT, map: byTarget },
      { ...DAEMON_SET, map: byTarget },
      // A Service that the user made has no owner to map to.
      { ...SERVICE, map: canariesWhere((canary, service) => serviceNamesOf(canary).includes(service.metadata.name)) },
      // Of two Canaries with one target, the second takes over when the first goes.
      { ...CANARY, map: canariesWhere((canary, rival) => targetNameOf(canary) === targetNameOf(rival)) },
    ],
    invariants: [noSidecarPorts, keepsExistingPorts],
    reconcile: (key, ctx) => reconcile(key, ctx, sidecars),
  };
}

export default [
  version('linkerd-leak', ['istio-proxy', 'envoy']), // Before fluxcd/flagger#1955. The fault: no linkerd-proxy.
  version('fixed', ['istio-proxy', 'envoy', 'linkerd-proxy']),
];
