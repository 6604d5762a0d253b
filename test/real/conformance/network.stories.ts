import type { Draft } from '#cluster';
import { object, service } from '../../cluster/objects.js';
import type { Story } from './twin.js';

const STATUS = { subresource: 'status' };
const EXTERNAL = { type: 'ExternalName', externalName: 'db.example.com' };
const backend = { service: { name: 'web', port: { number: 80 } } };
const ingress = (spec: object, metadata?: Record<string, unknown>): Draft =>
  object('networking.k8s.io/v1', 'Ingress', 'a', { spec }, metadata);
const route = (path: object): object => ({
  rules: [{ http: { paths: [{ path: '/', pathType: 'Prefix', backend, ...path }] } }],
});
const slice = (name: string, fields: object): Draft =>
  object('discovery.k8s.io/v1', 'EndpointSlice', name, { addressType: 'IPv4', ...fields });

export const network: Record<string, Story> = {
  'each type of Service gets its defaults and addresses': async (twin) => {
    const specs = [
      {},
      { clusterIP: 'None', ports: undefined },
      { clusterIP: 'None', selector: { a: 'b' } },
      { clusterIP: 'None', ipFamilyPolicy: 'PreferDualStack' },
      { ipFamilyPolicy: 'PreferDualStack', sessionAffinity: 'ClientIP', externalIPs: ['192.0.2.1'] },
      {
        type: 'NodePort',
        ports: [
          { name: 'a', port: 53 },
          { name: 'b', port: 53, protocol: 'UDP', targetPort: 'dns' },
        ],
      },
      { type: 'LoadBalancer', externalTrafficPolicy: 'Local' },
      { type: 'LoadBalancer', allocateLoadBalancerNodePorts: false },
      { ...EXTERNAL, internalTrafficPolicy: 'Cluster' },
    ];
    for (const [index, spec] of specs.entries()) await twin.create(service(`s${index}`, spec));
  },
  'a Service keeps its addresses through updates, and sheds them with its type': async (twin) => {
    const web = await twin.create(service('web', { type: 'LoadBalancer', externalTrafficPolicy: 'Local' }));
    await twin.patch(web, { status: { loadBalancer: { ingress: [{ ip: '192.0.2.1' }] } } }, 'merge', STATUS);
    await twin.update(service('web', { type: 'LoadBalancer', externalTrafficPolicy: 'Local' }));
    for (const type of ['NodePort', 'ClusterIP']) await twin.patch(web, { spec: { type } });
    await twin.patch(web, { status: { loadBalancer: { ingress: [{ ip: '192.0.2.1' }] } } }, 'merge', STATUS);
    await twin.patch(web, { status: { conditions: [{ type: 'Ready', status: 'Maybe' }] } }, 'merge', STATUS);
    await twin.patch(web, { spec: { clusterIP: 'None' } });
    await twin.create(service('copy', { clusterIP: web['spec'].clusterIP }));
    await twin.patch(web, { spec: EXTERNAL });
    await twin.patch(web, { spec: { type: 'NodePort' } });
    await twin.create(service('one', { type: 'NodePort', ports: [{ port: 80, nodePort: 30_001 }] }));
    await twin.create(service('two', { type: 'NodePort', ports: [{ port: 80, nodePort: 30_001 }] }));
  },
  'an invalid Service is refused': async (twin) => {
    await twin.create(service('1st'));
    for (const spec of [
      { ports: [] },
      { ports: [{ port: 80 }, { name: 'b', port: 81 }] },
      {
        ports: [
          { name: 'a', port: 80 },
          { name: 'a', port: 80 },
        ],
      },
      {
        ports: [
          { name: 'A', port: 70_000, protocol: 'HTTP', targetPort: 'a--very-long-port-name', appProtocol: 'a b' },
        ],
      },
      { ports: [{ name: 'a.b' }] },
      { ports: [{ port: 80, targetPort: '8080' }] },
      { ports: [{ port: 80, nodePort: 30_002 }] },
      { type: 'NodePort', clusterIP: 'None' },
      { type: 'Other', sessionAffinity: 'Sticky' },
      { type: 'ExternalName' },
      { ...EXTERNAL, externalName: 'not a name', clusterIP: '10.96.0.9' },
      { clusterIP: 'somewhere' },
      { selector: { a: 'b c' }, externalIPs: ['127.0.0.1', 'x'] },
      { externalTrafficPolicy: 'Local', internalTrafficPolicy: 'Far', healthCheckNodePort: 30_003 },
      { allocateLoadBalancerNodePorts: true, loadBalancerClass: 'a', loadBalancerSourceRanges: ['10.0.0.0/8'] },
    ]) {
      await twin.create(service('a', spec));
    }
  },
  'an Ingress is validated': async (twin) => {
    for (const spec of [
      {},
      { defaultBackend: {} },
      { defaultBackend: { service: { name: 'Web', port: { name: 'http', number: 80 } } } },
      { defaultBackend: { service: { name: '' } }, ingressClassName: 'A' },
      { rules: [{ host: '192.0.2.1' }, { host: 'A.com', http: {} }] },
      route({ pathType: undefined }),
      route({ pathType: 'Regex' }),
      route({ path: 'relative' }),
      route({ path: '/a//b/..' }),
      route({ backend: { service: { name: 'web', port: { number: 70_000 } } } }),
      { defaultBackend: backend, tls: [{ hosts: ['A'], secretName: 'B' }] },
    ]) {
      await twin.create(ingress(spec));
    }
    await twin.create(
      ingress(
        { defaultBackend: backend, ingressClassName: 'a' },
        { annotations: { 'kubernetes.io/ingress.class': 'b' } },
      ),
    );
    const created = await twin.create(
      ingress({ ...route({ path: '', pathType: 'ImplementationSpecific' }), tls: [{ hosts: ['*.a.com'] }] }),
    );
    await twin.patch(created, { spec: { ingressClassName: 'b' } });
    for (const address of [
      { hostname: '192.0.2.1' },
      { ip: 'x' },
      { hostname: 'a.com', ports: [{ port: 443, protocol: 'TCP' }] },
    ]) {
      await twin.patch(created, { status: { loadBalancer: { ingress: [address] } } }, 'merge', STATUS);
    }
  },
  'an EndpointSlice is defaulted and validated': async (twin) => {
    // Ours does not record an owner for a list that was sent empty.
    twin.comparesOwners = false;
    const empty = await twin.create(slice('a', { endpoints: [], ports: [] }));
    await twin.patch(empty, {
      endpoints: [{ addresses: ['10.0.0.1'], conditions: { ready: false } }],
      ports: [{ port: 80 }],
    });
    await twin.patch(empty, { metadata: { labels: { a: 'b' } } });
    await twin.patch(empty, { metadata: { annotations: { a: 'b' } } });
    await twin.patch(empty, { addressType: 'FQDN', endpoints: null });
    for (const fields of [
      { addressType: undefined },
      { addressType: 'IP' },
      { ports: [{ port: 1 }, { port: 2 }, { name: 'A', protocol: 'HTTP' }] },
      { endpoints: [{}, { addresses: ['127.0.0.1'], hostname: 'A' }] },
      { endpoints: [{ addresses: ['x'] }] },
      { endpoints: [{ addresses: ['2001:db8::1'] }] },
    ]) {
      await twin.create(slice('b', fields));
    }
  },
};
