import { clone, contains, controllerOf, controllerReference, equal } from 'relist/sdk';
import type { Context, KubeObject, ObjectKey } from 'relist/sdk';
import { CANARY, isInCharge, SERVICE, serviceNamesOf, targetTypeOf } from './canary.js';
import { servicePorts, type ServicePort } from './ports.js';

/** The labels by which a workload may select its Pods, most preferred first. */
const SELECTOR_LABELS = ['app', 'name', 'app.kubernetes.io/name'];

interface WantedService {
  name: string;
  label: string;
  selector: Record<string, string>;
  ports: ServicePort[];
}

export async function reconcile(key: ObjectKey, ctx: Context, sidecars: string[]): Promise<void> {
  const canary = await ctx.client.get(CANARY, key);
  if (!canary || canary.metadata.deletionTimestamp) return; // Its Services are garbage collected.

  const wanted = await wantedServices(ctx, canary, sidecars);
  const existing = await ctx.live.list(SERVICE, { namespace: key.namespace });
  for (const service of existing) {
    const isOwn = controllerOf(service)?.uid === canary.metadata.uid;
    if (isOwn && !wanted.some(({ name }) => name === service.metadata.name)) {
      await ctx.client.delete(SERVICE, service.metadata);
    }
  }
  for (const service of wanted) {
    const old = existing.find(({ metadata }) => metadata.name === service.name);
    await (old ? update(ctx, canary, old, service) : create(ctx, canary, service));
  }
}

async function wantedServices({ client }: Context, canary: KubeObject, sidecars: string[]): Promise<WantedService[]> {
  const { namespace } = canary.metadata;
  const type = targetTypeOf(canary);
  if (!type || !canary.spec.service?.port || !isInCharge(canary, await client.list(CANARY, { namespace }))) return [];
  const workload = await client.get(type, { namespace, name: canary.spec.targetRef.name });
  if (!workload) return [];

  const matchLabels: Record<string, string> = workload.spec?.selector?.matchLabels ?? {};
  const label = SELECTOR_LABELS.find((candidate) => candidate in matchLabels) ?? 'app';
  const value = matchLabels[label] ?? workload.metadata.name;
  const ports = servicePorts(canary, workload, sidecars);
  return serviceNamesOf(canary).map((name) => {
    const selectsCanary = name === `${workload.metadata.name}-canary`;
    return { name, label, selector: { [label]: selectsCanary ? value : `${value}-primary` }, ports };
  });
}

async function create(
  ctx: Context,
  canary: KubeObject,
  { name, label, selector, ports }: WantedService,
): Promise<void> {
  const { namespace } = canary.metadata;
  await ctx.client.create({
    ...SERVICE,
    metadata: { name, namespace, labels: { [label]: name }, ownerReferences: [controllerReference(canary)] },
    spec: { type: 'ClusterIP', selector, ports },
  });
}

async function update(ctx: Context, canary: KubeObject, service: KubeObject, wanted: WantedService): Promise<void> {
  const owner = controllerOf(service);
  const isOwn = owner?.uid === canary.metadata.uid;
  if (owner?.kind === CANARY.kind && !isOwn) return; // Its deletion will wake this Canary.

  const stored = clone(service);
  service.spec.selector = wanted.selector;
  // Replaces the ports whole, even in a Service that the user made: fluxcd/flagger#1345.
  if (!contains(service.spec.ports, wanted.ports)) service.spec.ports = wanted.ports;
  if (isOwn) {
    const others = Object.entries(service.metadata.labels ?? {}).filter(([label]) => !SELECTOR_LABELS.includes(label));
    service.metadata.labels = { ...Object.fromEntries(others), [wanted.label]: wanted.name };
  }
  if (!equal(service, stored)) await ctx.client.update(service);
}
