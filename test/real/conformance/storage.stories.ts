import { configMap, deployment, object, service, widget } from '../../cluster/objects.js';
import type { Story } from './twin.js';

const HOLD = { finalizers: ['example.com/hold'] };
const STATUS = { subresource: 'status' };
const DRY = { query: { dryRun: 'All' } };

export const storage: Record<string, Story> = {
  'a stale write conflicts, and one that changes nothing keeps its resourceVersion': async (twin) => {
    const first = await twin.create(configMap('a', { data: { k: '1' } }));
    await twin.create(configMap('a'));
    const second = await twin.update({ ...first, data: { k: '2' } });
    await twin.update({ ...first, data: { k: '3' } });
    await twin.update(second);
    await twin.update(configMap('a', { data: { k: '2' } }));
    await twin.patch(first, { metadata: { resourceVersion: first.metadata.resourceVersion }, data: { k: '4' } });
    await twin.patch(first, { data: { k: '2' } });
    await twin.update(configMap('a', {}, { uid: 'another' }));
    await twin.patch(first, { metadata: { uid: 'another' } });
    await twin.patch(first, { metadata: { name: 'b' } });
    await twin.create(configMap('b', {}, { resourceVersion: first.metadata.resourceVersion }));
  },
  'an absent object is not found, unless its kind is created by an update': async (twin) => {
    await twin.get(configMap('a'));
    await twin.update(configMap('a'));
    await twin.update(configMap('a', {}, { uid: 'old' }));
    await twin.patch(configMap('a'), {});
    await twin.delete(configMap('a'));
    await twin.update(deployment('a'), STATUS);
    await twin.update(service('a', {}, { uid: 'old' }));

    await twin.update(service('a'));
    const lease = object('coordination.k8s.io/v1', 'Lease', 'a', {
      spec: { renewTime: '2025-01-01T01:00:00.123456+01:00' },
    });
    await twin.update(lease);
    await twin.update(lease);
  },
  'the server owns uid, generation and timestamps': async (twin) => {
    const forged = {
      uid: 'mine',
      generation: 7,
      creationTimestamp: '2020-01-01T00:00:00Z',
      deletionTimestamp: '2020-01-01T00:00:00Z',
    };
    await twin.create(widget('a', { spec: { size: 1 } }, forged));
    await twin.patch(widget('a'), { metadata: { generation: 9, creationTimestamp: '2021-01-01T00:00:00Z' } });
    await twin.patch(widget('a'), { metadata: { deletionTimestamp: '2021-01-01T00:00:00Z' } });
    await twin.create(configMap('', {}, { generateName: 'a-' }));
    await twin.create(service('', {}, { generateName: `${'a'.repeat(60)}-` }));
  },
  'generation follows the spec, and status has its own endpoint': async (twin) => {
    const created = await twin.create({ ...deployment('a'), status: { replicas: 5 } });
    await twin.patch(created, { metadata: { labels: { a: 'b' } } });
    await twin.patch(created, { metadata: { annotations: { a: 'b' } } });
    await twin.patch(created, { spec: { replicas: 3 }, status: { replicas: 3 } });
    await twin.patch(created, { status: { replicas: 3 } });
    await twin.patch(created, { spec: { replicas: 4 }, status: { replicas: 2 } }, 'merge', STATUS);
    await twin.patch(created, { metadata: { labels: { c: 'd' }, annotations: { c: 'd' } } }, 'merge', STATUS);
    await twin.patch(created, { status: { readyReplicas: 9 } }, 'merge', STATUS);
    await twin.patch(await twin.create(configMap('a')), {}, 'merge', STATUS);
  },
  'finalizers hold a deleted object until the last is removed': async (twin) => {
    for (const held of [configMap('a', {}, HOLD), widget('a', { spec: { size: 1 } }, HOLD), service('a', {}, HOLD)]) {
      await twin.create(held);
      await twin.delete(held);
      await twin.delete(held);
      await twin.create(held);
      await twin.patch(held, { metadata: { finalizers: [...HOLD.finalizers, 'example.com/late'] } });
      await twin.patch(held, { metadata: { deletionTimestamp: null, labels: { a: 'b' } } });
      await twin.patch(held, { metadata: { finalizers: null } });
      await twin.get(held);
    }
  },
  'a delete checks its preconditions': async (twin) => {
    const created = await twin.create(deployment('a'));
    const { uid, resourceVersion } = created.metadata;
    await twin.patch(created, { spec: { replicas: 2 } });
    await twin.delete(created, { preconditions: { uid: 'another' } });
    await twin.delete(created, { preconditions: { resourceVersion } });
    await twin.delete(created, { propagationPolicy: 'Sideways' as 'Orphan' });
    await twin.delete(created, { preconditions: { uid } });
  },
  'a dry run answers in full and stores nothing': async (twin) => {
    await twin.create(deployment('a'), DRY);
    await twin.apply(configMap('a', { data: { k: 'v' } }), 'one', DRY);
    await twin.create(configMap('A'), DRY);
    await twin.create(configMap('a', {}, HOLD));
    await twin.patch(configMap('a'), { data: { k: 'v' } }, 'merge', DRY);
    await twin.delete(configMap('a'), { dryRun: ['All'] });
    await twin.list(configMap('a'));
    await twin.list(deployment('a'));
  },
  'unknown and empty fields are dropped, and wrong types refused': async (twin) => {
    await twin.create(
      configMap('a', { data: {}, extra: 1, immutable: false }, { labels: {}, finalizers: [], colour: 'red' }),
    );
    await twin.create(configMap('b', { data: { k: null, e: '' }, binaryData: null }, { annotations: { a: '' } }));
    await twin.create(
      service('a', { publishNotReadyAddresses: false, selector: {}, externalIPs: [], loadBalancerIP: '' }),
    );
    await twin.create(configMap('c', { data: { k: 1 } }));
    await twin.create(configMap('c', { data: [] }));
    await twin.create(configMap('c', {}, { labels: { k: true } }));
    await twin.create(service('c', { ports: [{ port: '80' }] }));
    await twin.create(service('c', { ports: [{ port: 80.5 }] }));
    await twin.create(deployment('c', { replicas: 2 ** 31 }));
    await twin.patch(configMap('a'), { data: { k: 1 } });
    await twin.patch(configMap('a'), { data: { k: 1 } }, 'strategic');
    await twin.patch(widget('a', await twin.create(widget('a', { spec: { size: 1 } }))), {
      metadata: { labels: { k: 1 } },
    });
  },
  'metadata is validated': async (twin) => {
    const owner = { apiVersion: 'v1', kind: 'Secret', name: 'a', uid: 'a', controller: true };
    for (const metadata of [
      { name: '' },
      { name: 'Upper' },
      { name: 'a'.repeat(254) },
      { generateName: 'Upper-' },
      { labels: { 'a b': 'c', d: 'e f', '/g': '', 'h/i/j': '', 'UP.com/k': '', l: 'm'.repeat(64) } },
      { annotations: { 'a b': 'c' } },
      { annotations: { big: 'é'.repeat(140_000) } },
      { finalizers: ['a b'] },
      { finalizers: ['orphan', 'foregroundDeletion'] },
      { ownerReferences: [{}] },
      { ownerReferences: [owner, { ...owner, name: 'b', uid: 'b' }] },
      { finalizers: ['plain'], annotations: { 'UP.com/k': '' } },
    ]) {
      await twin.create(configMap('a', {}, metadata), DRY);
      await twin.create(widget('a', { spec: { size: 1 } }, metadata), DRY);
    }
  },
  'lists are sorted, selected and paged': async (twin) => {
    const labelled = { b: { tier: 'web', n: '1' }, 'a-b': { tier: 'db', n: '5' }, a: undefined, 'a.c': { tier: '' } };
    for (const [name, labels] of Object.entries(labelled)) await twin.create(configMap(name, {}, { labels }));
    const good = [
      '',
      'tier=web',
      'tier==db',
      'tier!=web',
      'tier',
      '!tier',
      'tier=',
      'tier in (web, db)',
      'tier notin (web),n',
      'n>2',
      'n<2',
      ' tier = web ',
      'tier in ()',
    ];
    for (const labelSelector of [...good, 'tier in web', 'a b', '=a', 'a,', 'n>x', '!a=b', 'a=b c'])
      await twin.list(configMap(''), { labelSelector });
    for (const fieldSelector of ['metadata.name=a', 'metadata.name!=a,metadata.name!=b', 'data.k=v', 'metadata.name']) {
      await twin.list(configMap(''), { fieldSelector });
    }
    await twin.list(configMap(''), { limit: '3' });
    await twin.create(service('a'));
    for (const fieldSelector of ['spec.type=ClusterIP', 'spec.type!=ClusterIP'])
      await twin.list(service(''), { fieldSelector });
  },
};
