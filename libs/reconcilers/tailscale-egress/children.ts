import { createOrUpdate, type Context, type KubeObject, type ObjectKey, type ObjectType } from 'relist/sdk';
import { entriesOf, leaveOtherGroups, writeEntry } from './config.js';
import { ENDPOINT_SLICE, OPERATOR_NAMESPACE as namespace, SERVICE, type Egress } from './egress.js';
import { forwardedPorts, healthPort, type Port, type PortRules } from './ports.js';

const GROUP_LABEL = 'tailscale.com/proxy-group';
const TYPE_LABEL = 'tailscale.com/svc-type';

// Owner references cannot cross namespaces, so labels name the parent.
function labelsFor(parent: ObjectKey): Record<string, string> {
  return {
    'tailscale.com/managed': 'true',
    'tailscale.com/parent-resource': parent.name,
    'tailscale.com/parent-resource-ns': parent.namespace ?? '',
    'tailscale.com/parent-resource-type': 'svc',
    [TYPE_LABEL]: 'egress',
  };
}

export function parentOf({ metadata: { labels } }: KubeObject): ObjectKey[] | undefined {
  if (labels?.['tailscale.com/managed'] !== 'true' || labels[TYPE_LABEL] !== 'egress') return;
  const name = labels['tailscale.com/parent-resource'];
  return name ? [{ namespace: labels['tailscale.com/parent-resource-ns'], name }] : undefined;
}

/** Returns the first child that fits, and deletes the others. Reads live: a cache may lack what was just created. */
async function keepOne(
  { client, live }: Context,
  type: ObjectType,
  parent: ObjectKey,
  fits: (child: KubeObject) => boolean,
): Promise<KubeObject | undefined> {
  let kept: KubeObject | undefined;
  for (const child of await live.list(type, { namespace, labels: labelsFor(parent) })) {
    if (!kept && fits(child)) kept = child;
    else await client.delete(type, child.metadata);
  }
  return kept;
}

/** A port is taken as soon as a child has it: a restart may have come before its entry was written. */
async function usedTargetPorts({ live }: Context, group: string, config: KubeObject): Promise<Set<number>> {
  const children = await live.list(SERVICE, { namespace, labels: { [GROUP_LABEL]: group, [TYPE_LABEL]: 'egress' } });
  return new Set([
    ...children.flatMap(({ spec }) => (spec.ports ?? []).map((port: Port) => port.targetPort)),
    ...Object.values(entriesOf(config)).flatMap(({ ports = [] }) => ports.map((port) => port.matchPort)),
  ]);
}

/** Returns the name of the ClusterIP Service. */
export async function ensureChildren(
  ctx: Context,
  { metadata: parent, spec }: KubeObject,
  { group, tailnetTarget }: Egress,
  rules: PortRules,
): Promise<string> {
  const config = await leaveOtherGroups(ctx, parent, group);
  if (!config) throw new Error(`ProxyGroup ${group} has no ConfigMap ${namespace}/${group}-egress-config yet`);

  // Target ports are unique only within a group, so a Service that moves to another starts afresh.
  const old = await keepOne(ctx, SERVICE, parent, (child) => child.metadata.labels?.[GROUP_LABEL] === group);
  const used = await usedTargetPorts(ctx, group, config);
  const forwarded = forwardedPorts(spec.ports ?? [], old?.spec.ports ?? [], used, rules, ctx.random);
  const ports = rules.hasHealthPort ? [...forwarded, healthPort(forwarded)] : forwarded;
  const labels = { ...labelsFor(parent), [GROUP_LABEL]: group };
  const service = await createOrUpdate(ctx.client, old, {
    ...SERVICE,
    metadata: { generateName: `ts-${parent.name}-`, namespace, labels },
    spec: { type: 'ClusterIP', ports },
  });

  await writeEntry(ctx, config, parent, {
    tailnetTarget,
    ports: forwarded.map(({ protocol, port, targetPort }) => ({ protocol, matchPort: targetPort, targetPort: port })),
  });

  const { name } = service.metadata;
  const slice = await keepOne(ctx, ENDPOINT_SLICE, parent, (child) => child.metadata.name === `${name}-ipv4`);
  await createOrUpdate(ctx.client, slice, {
    ...ENDPOINT_SLICE,
    metadata: {
      name: `${name}-ipv4`,
      namespace,
      labels: {
        ...labels,
        'endpointslice.kubernetes.io/managed-by': 'tailscale.com',
        'kubernetes.io/service-name': name,
      },
    },
    addressType: 'IPv4',
    ports: ports.map((port) => ({ name: port.name ?? '', protocol: port.protocol, port: port.targetPort })),
  });
  return name;
}

export async function removeChildren(ctx: Context, parent: ObjectKey): Promise<void> {
  await leaveOtherGroups(ctx, parent);
  for (const type of [SERVICE, ENDPOINT_SLICE]) await keepOne(ctx, type, parent, () => false);
}
