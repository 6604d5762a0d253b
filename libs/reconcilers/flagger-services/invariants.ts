// No general oracle can know what a sidecar is, or that a user's port matters, so the module says so.
import { controllerOf, type Invariant } from 'relist/sdk';
import { CANARY, isInCharge, SERVICE, serviceNamesOf, targetTypeOf } from './canary.js';
import { containersOf, type Container, type ServicePort } from './ports.js';

const MESH_SIDECARS = ['istio-proxy', 'envoy', 'linkerd-proxy'];

function portNumbers(containers: Container[]): number[] {
  return containers.flatMap(({ ports = [] }) => ports.map((port) => port.containerPort));
}

export const noSidecarPorts: Invariant = {
  name: 'no-sidecar-ports',
  for: SERVICE,
  check({ metadata: { namespace, name }, spec }, { cluster }) {
    const canaries = cluster.list(CANARY.apiVersion, CANARY.kind, namespace);
    const canary = canaries.find((other) => serviceNamesOf(other).includes(name) && isInCharge(other, canaries));
    const type = canary && targetTypeOf(canary);
    const workload = type && cluster.get(type.apiVersion, type.kind, namespace, canary.spec.targetRef.name);
    if (!workload) return undefined;

    const containers = containersOf(workload);
    const ofSidecars = portNumbers(containers.filter((container) => MESH_SIDECARS.includes(container.name)));
    const ofOthers = portNumbers(containers.filter((container) => !MESH_SIDECARS.includes(container.name)));
    const leaked = (spec.ports ?? [])
      .map(({ port }: ServicePort) => port)
      .filter((port: number) => ofSidecars.includes(port) && !ofOthers.includes(port))
      .filter((port: number) => port !== canary.spec.service?.port); // The user asked for that one.
    return leaked.length > 0 ? `exposes a mesh sidecar on ${describe(leaked)}` : undefined;
  },
};

export const keepsExistingPorts: Invariant = {
  name: 'keeps-existing-ports',
  for: SERVICE,
  check(service, { input }) {
    if (!input || controllerOf(service)?.kind === CANARY.kind) return undefined;
    const ports: ServicePort[] = service.spec.ports ?? [];
    const lost = (input.spec?.ports ?? [])
      .filter(
        ({ port, protocol = 'TCP' }: ServicePort) => !ports.some((p) => p.port === port && p.protocol === protocol),
      )
      .map(({ port }: ServicePort) => port);
    return lost.length > 0 ? `lost the user's ${describe(lost)}` : undefined;
  },
};

function describe(ports: number[]): string {
  return `${ports.length === 1 ? 'port' : 'ports'} ${ports.join(', ')}`;
}
