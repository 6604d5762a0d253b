import { addFinalizer, clone, equal, removeCondition, removeFinalizer, setCondition } from 'relist/sdk';
import type { Condition, Context, KubeObject, ObjectKey } from 'relist/sdk';
import { ensureChildren, removeChildren } from './children.js';
import { CONFIGURED, egressOf, FINALIZER, isClaimed, PROXY_GROUP, SERVICE, VALID, type Egress } from './egress.js';
import { pointAt, restoreExternalName } from './external-name.js';
import type { Behaviour } from './versions.js';

export async function reconcile(key: ObjectKey, ctx: Context, behaviour: Behaviour): Promise<void> {
  const service = await ctx.client.get(SERVICE, key);
  const egress = service && !service.metadata.deletionTimestamp ? egressOf(service) : undefined;
  if (service && egress && (await ctx.client.get(PROXY_GROUP, { name: egress.group }))) {
    return provision(ctx, service, egress, behaviour);
  }
  await removeChildren(ctx, key);
  if (service && isClaimed(service)) await release(ctx, service);
}

async function provision(ctx: Context, service: KubeObject, egress: Egress, behaviour: Behaviour): Promise<void> {
  const storedStatus = clone(service.status);
  const report = (type: string, status: Condition['status'], reason: string): void =>
    setCondition(service, { type, status, reason, message: reason }, ctx.now());

  report(VALID, 'True', 'EgressSvcValid');
  try {
    if (addFinalizer(service, FINALIZER)) await behaviour.updateParent(ctx.client, service);
    const childName = await ensureChildren(ctx, service, egress, behaviour);
    if (pointAt(service, childName)) await behaviour.updateParent(ctx.client, service);
    report(CONFIGURED, 'True', `ConfiguredFor:ProxyGroup:${reasonPart(egress.group)}`);
  } catch (error) {
    report(CONFIGURED, 'False', `ConfigurationFailed:ProxyGroup:${reasonPart(egress.group)}`);
    throw error;
  } finally {
    if (!equal(service.status, storedStatus)) await ctx.client.updateStatus(service);
  }
}

/** A ProxyGroup's name may hold dashes and dots, which the server refuses in a condition's reason. */
function reasonPart(name: string): string {
  return name.replace(/\W/g, '_');
}

/** Leaves the Service as its user wrote it. */
async function release({ client }: Context, service: KubeObject): Promise<void> {
  const stored = clone(service);
  const isDeleted = service.metadata.deletionTimestamp !== undefined;
  if (!isDeleted) restoreExternalName(service);
  removeFinalizer(service, FINALIZER);
  if (!equal(service, stored)) await client.update(service);
  if (isDeleted) return;
  const removed = [VALID, CONFIGURED].filter((type) => removeCondition(service, type));
  if (removed.length > 0) await client.updateStatus(service);
}
