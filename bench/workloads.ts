function service(namespace: string, name: string): object {
  return { apiVersion: 'v1', kind: 'Service', metadata: { namespace, name }, spec: { ports: [{ port: 80 }] } };
}

function ingress(namespace: string, name: string, ingressClassName: string, backend: string): object {
  const spec = { ingressClassName, defaultBackend: { service: { name: backend, port: { number: 80 } } } };
  return { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', metadata: { namespace, name }, spec };
}

function recreated(object: object): object[] {
  return [{ type: 'DELETED', object }, object];
}

function logOf(events: object[]): string {
  return events.map((event) => JSON.stringify(event)).join('\n');
}

/** A Service, three Ingresses, and the Service deleted and made again. */
export function smallLog(): string {
  const web = service('shop', 'web');
  const ingresses = [
    ['nginx', 'nginx'],
    ['first', 'tailscale'],
    ['second', 'tailscale'],
  ] as const;
  return logOf([
    web,
    ...ingresses.map(([name, className]) => ingress('shop', name, className, 'web')),
    ...recreated(web),
  ]);
}

/** Ingresses and their Services over 100 namespaces. Then one Service in ten is deleted and made again. */
export function largeLog(ingresses: number): string {
  const places = Array.from(
    { length: ingresses },
    (_, index) => [`team-${index % 100}`, `app-${Math.floor(index / 100)}`] as const,
  );
  return logOf([
    ...places.flatMap(([namespace, name]) => [service(namespace, name), ingress(namespace, name, 'tailscale', name)]),
    ...places
      .filter((_, index) => Math.floor(index / 100) % 10 === 0)
      .flatMap(([namespace, name]) => recreated(service(namespace, name))),
  ]);
}
