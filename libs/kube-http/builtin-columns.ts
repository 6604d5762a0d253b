import type { KubeObject } from '#kube';
import { AGE, ageOf, NAME, type Column } from './column.js';
import { formatSelector } from './selector-text.js';
import { valuesAt } from './json-path.js';

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- as in KubeObject
type Item = Record<string, any>;

const NONE = '<none>';
const column = (name: string, cell: Column['cell']): Column => ({ name, cell });
const wide = (plain: Column): Column => ({ ...plain, priority: 1 });
const text = (name: string, path: string, absent = NONE): Column =>
  column(name, (object) => valuesAt(object, path).join(',') || absent);
const integer = (name: string, cell: Column['cell']): Column => ({ name, type: 'integer', cell });
const count = (name: string, path: string): Column => integer(name, (object) => valuesAt(object, path)[0] ?? 0);
const keys = (map: object | undefined): number => Object.keys(map ?? {}).length;

const selector = (path: string, name = 'Selector'): Column =>
  column(name, (object) => formatSelector(valuesAt(object, path)[0]) || NONE);
const template = (spec = '.spec'): Column[] =>
  [
    text('Containers', `${spec}.template.spec.containers[*].name`),
    text('Images', `${spec}.template.spec.containers[*].image`),
    selector(`${spec}.selector`),
  ].map(wide);
const READY_REPLICAS = column('Ready', ({ spec, status }) => `${status?.readyReplicas ?? 0}/${spec.replicas}`);
const ROLE = column('Role', ({ roleRef }) => `${roleRef.kind}/${roleRef.name}`);

function abridged(items: unknown[], absent: string): string {
  return (items.slice(0, 3).join(',') || absent) + (items.length > 3 ? ` + ${items.length - 3} more...` : '');
}

function balancers({ status }: KubeObject): string[] {
  return (status?.loadBalancer?.ingress ?? []).map(({ ip, hostname }: Item) => ip ?? hostname);
}

function externalAddress(service: KubeObject): string {
  const { type, externalName, externalIPs = [] } = service.spec;
  if (type === 'ExternalName') return externalName;
  return type === 'LoadBalancer'
    ? [...balancers(service), ...externalIPs].join(',') || '<pending>'
    : externalIPs.join(',') || NONE;
}

function servicePorts({ spec }: KubeObject): string {
  const ports = (spec.ports ?? []).map(
    ({ port, nodePort, protocol }: Item) => `${port}${nodePort ? `:${nodePort}` : ''}/${protocol}`,
  );
  return ports.join(',') || NONE;
}

function endpointAddresses({ subsets = [] }: KubeObject): string {
  const addresses = subsets.flatMap(({ addresses = [], ports = [{}] }: Item) =>
    ports.flatMap(({ port }: Item) => addresses.map(({ ip }: Item) => (port ? `${ip}:${port}` : ip))),
  );
  return abridged(addresses, NONE);
}

const isTrue = ({ status }: KubeObject, type: string): boolean =>
  status?.conditions?.some((condition: Item) => condition['type'] === type && condition['status'] === 'True') ?? false;

function podStatus(pod: KubeObject): string {
  const { phase = 'Pending', reason, initContainerStatuses = [], containerStatuses = [] } = pod['status'] ?? {};
  if (pod.metadata.deletionTimestamp && phase !== 'Succeeded' && phase !== 'Failed') return 'Terminating';
  const reasonOf = ({ state }: Item): string | undefined => state?.waiting?.reason ?? state?.terminated?.reason;
  const stuck = initContainerStatuses
    .map(reasonOf)
    .find((why?: string) => why && !['Completed', 'PodInitializing'].includes(why));
  return stuck ? `Init:${stuck}` : (containerStatuses.map(reasonOf).find(Boolean) ?? reason ?? phase);
}

function jobStatus(job: KubeObject): string {
  const ending = ['Complete', 'Failed'].find((type) => isTrue(job, type));
  return (
    ending ?? (job.metadata.deletionTimestamp ? 'Terminating' : isTrue(job, 'Suspended') ? 'Suspended' : 'Running')
  );
}

function nodeRoles({ metadata }: KubeObject): string {
  const roles = Object.keys(metadata.labels ?? {}).flatMap(
    (label) => /^node-role\.kubernetes\.io\/(.+)/.exec(label)?.[1] ?? [],
  );
  return roles.join(',') || NONE;
}

/** The columns of each common kind, by `groupKind`. */
export const BUILTIN_COLUMNS = new Map<string, Column[]>(
  Object.entries({
    ConfigMap: [NAME, column('Data', ({ data, binaryData }) => keys(data) + keys(binaryData)), AGE],
    Secret: [NAME, text('Type', '.type'), column('Data', ({ data }) => keys(data)), AGE],
    Namespace: [NAME, text('Status', '.status.phase', ''), AGE],
    Endpoints: [NAME, column('Endpoints', endpointAddresses), AGE],
    Service: [
      NAME,
      text('Type', '.spec.type'),
      text('Cluster-IP', '.spec.clusterIP'),
      column('External-IP', externalAddress),
      column('Port(s)', servicePorts),
      AGE,
      wide(selector('.spec.selector')),
    ],
    Pod: [
      NAME,
      column(
        'Ready',
        (pod) =>
          `${valuesAt(pod, '.status.containerStatuses[?(@.ready==true)]').length}/${pod['spec'].containers.length}`,
      ),
      column('Status', podStatus),
      column('Restarts', (pod) =>
        String((valuesAt(pod, '.status.containerStatuses[*].restartCount') as number[]).reduce((a, b) => a + b, 0)),
      ),
      AGE,
      ...[text('IP', '.status.podIP'), text('Node', '.spec.nodeName')].map(wide),
    ],
    Node: [
      NAME,
      column(
        'Status',
        (node) =>
          (isTrue(node, 'Ready') ? 'Ready' : 'NotReady') + (node['spec']?.unschedulable ? ',SchedulingDisabled' : ''),
      ),
      column('Roles', nodeRoles),
      AGE,
      text('Version', '.status.nodeInfo.kubeletVersion', ''),
    ],
    PersistentVolumeClaim: [
      NAME,
      column('Status', ({ metadata, status }) => (metadata.deletionTimestamp ? 'Terminating' : status?.phase)),
      text('Volume', '.spec.volumeName', ''),
      text('Capacity', '.status.capacity.storage', ''),
      text('StorageClass', '.spec.storageClassName', ''),
      AGE,
    ],
    Event: [
      column('Last Seen', (event, nowMs) =>
        ageOf(event['series']?.lastObservedTime ?? event['lastTimestamp'] ?? event['eventTime'], nowMs),
      ),
      text('Type', '.type', ''),
      text('Reason', '.reason', ''),
      column('Object', ({ involvedObject: { kind, name } }) => `${kind.toLowerCase()}/${name}`),
      text('Message', '.message', ''),
      wide(NAME),
    ],
    'Deployment.apps': [
      NAME,
      READY_REPLICAS,
      count('Up-to-date', '.status.updatedReplicas'),
      count('Available', '.status.availableReplicas'),
      AGE,
      ...template(),
    ],
    'ReplicaSet.apps': [
      NAME,
      count('Desired', '.spec.replicas'),
      count('Current', '.status.replicas'),
      count('Ready', '.status.readyReplicas'),
      AGE,
      ...template(),
    ],
    'StatefulSet.apps': [NAME, READY_REPLICAS, AGE, ...template().slice(0, 2)],
    'DaemonSet.apps': [
      NAME,
      count('Desired', '.status.desiredNumberScheduled'),
      count('Current', '.status.currentNumberScheduled'),
      count('Ready', '.status.numberReady'),
      count('Up-to-date', '.status.updatedNumberScheduled'),
      count('Available', '.status.numberAvailable'),
      selector('.spec.template.spec.nodeSelector', 'Node Selector'),
      AGE,
      ...template(),
    ],
    'Job.batch': [
      NAME,
      column('Status', jobStatus),
      column('Completions', ({ spec, status }) => `${status?.succeeded ?? 0}/${spec.completions ?? 1}`),
      AGE,
      ...template(),
    ],
    'CronJob.batch': [
      NAME,
      text('Schedule', '.spec.schedule'),
      text('Timezone', '.spec.timeZone'),
      column('Suspend', ({ spec }) => (spec.suspend ? 'True' : 'False')),
      integer('Active', ({ status }) => status?.active?.length ?? 0),
      column('Last Schedule', ({ status }, nowMs) =>
        status?.lastScheduleTime ? ageOf(status.lastScheduleTime, nowMs) : NONE,
      ),
      AGE,
      ...template('.spec.jobTemplate.spec'),
    ],
    'Ingress.networking.k8s.io': [
      NAME,
      text('Class', '.spec.ingressClassName'),
      column('Hosts', (ingress) => abridged(valuesAt(ingress, '.spec.rules[*].host'), '*')),
      column('Address', (ingress) => balancers(ingress).join(',')),
      column('Ports', ({ spec }) => (spec.tls?.length ? '80, 443' : '80')),
      AGE,
    ],
    'EndpointSlice.discovery.k8s.io': [
      NAME,
      text('AddressType', '.addressType'),
      column('Ports', (slice) => abridged(valuesAt(slice, '.ports[*].port'), '<unset>')),
      column('Endpoints', (slice) => abridged(valuesAt(slice, '.endpoints[*].addresses[*]'), '<unset>')),
      AGE,
    ],
    'Lease.coordination.k8s.io': [NAME, text('Holder', '.spec.holderIdentity', ''), AGE],
    'RoleBinding.rbac.authorization.k8s.io': [NAME, ROLE, AGE],
    'ClusterRoleBinding.rbac.authorization.k8s.io': [NAME, ROLE, AGE],
  }),
);
