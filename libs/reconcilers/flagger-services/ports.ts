import type { KubeObject } from 'relist/sdk';

export interface ServicePort {
  name: string;
  protocol: string;
  port: number;
  targetPort: number | string;
}

export interface Container {
  name: string;
  ports?: { name?: string; containerPort: number; protocol?: string }[];
}

export function containersOf(workload: KubeObject): Container[] {
  return workload.spec?.template?.spec?.containers ?? [];
}

/** The Canary's own port, and then with `portDiscovery` every other port of the containers that are not sidecars. */
export function servicePorts(canary: KubeObject, workload: KubeObject, sidecars: string[]): ServicePort[] {
  const { port, targetPort = port, portDiscovery } = canary.spec.service;
  const ports: ServicePort[] = [{ name: 'http', protocol: 'TCP', port, targetPort }];
  if (!portDiscovery) return ports;

  for (const container of containersOf(workload)) {
    if (sidecars.includes(container.name)) continue;
    for (const [index, { name, containerPort, protocol = 'TCP' }] of (container.ports ?? []).entries()) {
      if (protocol === 'TCP' && (containerPort === targetPort || name === targetPort)) continue;
      // A Pod may repeat a number or a name across containers, but a Service may not.
      if (ports.some((other) => other.port === containerPort && other.protocol === protocol)) continue;
      const isNameFree = name && !ports.some((other) => other.name === name);
      const portName = isNameFree ? name : `tcp-${container.name}-${index}`;
      ports.push({ name: portName, protocol, port: containerPort, targetPort: containerPort });
    }
  }
  return ports;
}
