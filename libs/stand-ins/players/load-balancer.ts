import { objectId, type KubeObject } from '#kube';
import { loadBalancerAddress } from '../names.js';
import { CLOUD_CONTROLLER, type Stage } from '../stage.js';

/** A Service with a `loadBalancerClass` is another controller's, which may be the one under test. */
export function playLoadBalancer(stage: Stage, service: KubeObject): void {
  const { spec, status } = service;
  if (spec.type !== 'LoadBalancer' || spec.loadBalancerClass || status.loadBalancer.ingress) return;
  const ip = spec.loadBalancerIP ?? loadBalancerAddress(objectId(service));
  stage.setStatus(service, { ...status, loadBalancer: { ingress: [{ ip, ipMode: 'VIP' }] } }, CLOUD_CONTROLLER);
}
