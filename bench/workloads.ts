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

/** Ten Ingresses to a namespace, and one of another class. Then one Service of each namespace is made again. */
export function ingressesLog(ingresses: number): string {
  const namespaces = Array.from({ length: ingresses / 10 }, (_, index) => `team-${index}`);
  const pairsNamed = (name: string): object[] =>
    namespaces.flatMap((namespace) => [service(namespace, name), ingress(namespace, name, 'tailscale', name)]);
  return logOf([
    ...Array.from({ length: 10 }, (_, index) => pairsNamed(`app-${index}`)).flat(),
    ingress(`team-${Math.floor(namespaces.length / 2)}`, 'nginx', 'nginx', 'app-0'),
    ...namespaces.flatMap((namespace) => recreated(service(namespace, 'app-0'))),
  ]);
}

/** For examples/reconcilers/fallible-handler.ts: of all the Releases, one comes before its Template. */
export function buriedLog(objects: number): string {
  const pair = (namespace: string, name: string): object[] => [
    { apiVersion: 'example.com/v1', kind: 'Template', metadata: { namespace, name }, spec: { chart: 'c-1' } },
    { apiVersion: 'example.com/v1', kind: 'Release', metadata: { namespace, name }, spec: { template: name } },
  ];
  const pairs = Array.from({ length: objects / 2 }, (_, index) => pair(`team-${(2 * index) % 100}`, `app-${index}`));
  return logOf(pairs.toSpliced(objects / 4, 0, pair('shop', 'checkout').reverse()).flat());
}
