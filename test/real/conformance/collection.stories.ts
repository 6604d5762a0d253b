import type { KubeObject } from '#kube';
import { configMap, namespace, ownerOf, secret } from '../../cluster/objects.js';
import type { Story, Twin } from './twin.js';

const HOLD = { finalizers: ['example.com/hold'] };
const RELEASE = { metadata: { finalizers: null } };

const child = (twin: Twin, name: string, owners: KubeObject[], metadata = {}): Promise<KubeObject> =>
  twin.create(
    configMap(
      name,
      {},
      { ownerReferences: owners.map((owner) => ownerOf(owner, { blockOwnerDeletion: true })), ...metadata },
    ),
  );

export const collection: Record<string, Story> = {
  'dependents go with their last owner, however deep or late': async (twin) => {
    const [one, two] = [await twin.create(secret('one')), await twin.create(secret('two'))];
    const own = await child(twin, 'own', [one]);
    const others = [
      await child(twin, 'deep', [own]),
      await child(twin, 'shared', [one, two]),
      await child(twin, 'held', [one], HOLD),
    ];
    await twin.delete(one);
    for (const each of [own, ...others, await child(twin, 'late', [one])]) await twin.settle(each);
  },
  'a foreground deletion waits for blocking dependents': async (twin) => {
    const owner = await twin.create(secret('owner'));
    const middle = await child(twin, 'middle', [owner]);
    const held = await child(twin, 'held', [middle], HOLD);
    await twin.delete(owner, { propagationPolicy: 'Foreground' });
    for (const each of [held, middle, owner]) await twin.settle(each);
    await twin.unchecked('PATCH', twin.pathOf(held, 'held'), RELEASE);
    for (const each of [held, middle, owner]) await twin.settle(each);
  },
  'an orphaning deletion leaves dependents without their owner': async (twin) => {
    const owner = await twin.create(secret('owner'));
    const orphan = await child(twin, 'orphan', [owner]);
    await twin.delete(owner, { propagationPolicy: 'Orphan' });
    for (const each of [owner, orphan]) await twin.settle(each);
  },
  'a deleted namespace empties, takes nothing new, and goes': async (twin) => {
    const home = namespace(twin.namespace);
    const [free, held] = [await twin.create(configMap('free')), await twin.create(configMap('held', {}, HOLD))];
    await twin.patch(home, { metadata: { labels: null }, spec: { finalizers: null } });
    await twin.delete(home);
    for (const each of [free, held]) await twin.settle(each);
    await twin.create(configMap('new'));
    await twin.unchecked('PATCH', twin.pathOf(held, 'held'), RELEASE);
    await twin.settle(home);
    await twin.create(configMap('new'));
    await twin.delete(namespace('default'));
  },
};
