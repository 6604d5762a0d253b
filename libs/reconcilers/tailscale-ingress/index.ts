// A model of the Ingress reconciler in Tailscale's Kubernetes operator. The versions differ only in the Service handler.
import { hasFinalizer, type Reconciler, type Watch, type WatchEvent } from 'relist/sdk';
import { parentOf } from './children.js';
import { FINALIZER, INGRESS, isHandled, SECRET, SERVICE, STATEFUL_SET } from './ingress.js';
import { reconcile } from './reconcile.js';
import { earlyBreak, earlyReturn, fixed, noBackendWatch } from './service-handlers.js';

function concernsTailscale({ object, old }: WatchEvent): boolean {
  return isHandled(object) || hasFinalizer(object, FINALIZER) || (old !== undefined && isHandled(old));
}

function version(name: string, ingressesUsing: Watch['map']): Reconciler {
  return {
    name: 'tailscale-ingress',
    version: name,
    description: "A model of the Ingress reconciler in Tailscale's operator, not the real program.",
    actor: ['system:serviceaccount:tailscale:operator', 'operator'],
    for: { ...INGRESS, filter: concernsTailscale },
    watches: [
      { ...SERVICE, map: (service, ctx) => parentOf(service) ?? ingressesUsing(service, ctx) },
      { ...STATEFUL_SET, map: parentOf },
      { ...SECRET, map: parentOf },
    ],
    reconcile,
  };
}

export default [
  version('no-backend-watch', noBackendWatch),
  version('early-return', earlyReturn),
  version('early-break', earlyBreak),
  version('fixed', fixed),
];
