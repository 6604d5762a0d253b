import { configMap, deployment, podSpec, service, widget } from '../../cluster/objects.js';
import type { Story } from './twin.js';

const FORCE = { query: { force: 'true' } };
const STATUS = { subresource: 'status' };
const named = (...names: string[]): object[] => names.map((name) => ({ name, image: `${name}:1` }));

export const patches: Record<string, Story> = {
  'a merge patch replaces lists, and null removes': async (twin) => {
    const web = await twin.create(service('web', { selector: { a: '1', b: '2' } }));
    await twin.patch(web, { spec: { selector: { a: null, c: '3' }, ports: [{ port: 81 }] } });
    await twin.patch(web, { spec: { selector: null, type: null }, metadata: { labels: { gone: null } } });
    await twin.patch(web, []);
  },
  'a JSON patch is all or nothing': async (twin) => {
    const target = await twin.create(
      configMap('a', { data: { k: '1' } }, { finalizers: ['a.io/a', 'a.io/b'], labels: { 'a.io/b': 'c' } }),
    );
    for (const operations of [
      [{ op: 'add', path: '/metadata/finalizers/-', value: 'a.io/c' }],
      [{ op: 'add', path: '/metadata/finalizers/1', value: 'a.io/d' }],
      [{ op: 'remove', path: '/metadata/finalizers/-1' }],
      [{ op: 'remove', path: '/metadata/finalizers/9' }],
      [{ op: 'replace', path: '/metadata/labels/a.io~1b', value: 'd' }],
      [{ op: 'replace', path: '/data/new', value: '2' }],
      [{ op: 'remove', path: '/data/absent' }],
      [{ op: 'add', path: '/metadata/annotations/a', value: 'b' }],
      [
        { op: 'copy', from: '/data/k', path: '/data/copy' },
        { op: 'move', from: '/data/k', path: '/data/moved' },
      ],
      [{ op: 'move', from: '/data/absent', path: '/data/moved' }],
      [{ op: 'copy', from: '/data/absent', path: '/data/other' }],
      [
        { op: 'add', path: '/data/z', value: '1' },
        { op: 'test', path: '/data/z', value: '2' },
      ],
      [{ op: 'test', path: '/data/absent', value: null }],
      [{ op: 'shuffle', path: '/data' }],
      { op: 'add' },
    ]) {
      await twin.patch(target, operations, 'json');
    }
    await twin.get(target);
  },
  'a strategic patch merges lists by key, and obeys its directives': async (twin) => {
    const web = await twin.create(deployment('web', {}, { containers: named('a', 'b', 'c') }));
    const pods = (spec: object): object => ({ spec: { template: { spec } } });
    for (const patch of [
      pods({ containers: [{ name: 'b', image: 'b:2', env: [{ name: 'X', value: '1' }] }] }),
      pods({ containers: named('d') }),
      pods({ containers: named('c', 'e', 'a') }),
      pods({ containers: [{ name: 'd', $patch: 'delete' }] }),
      pods({ '$setElementOrder/containers': [{ name: 'b' }, { name: 'f' }, { name: 'a' }], containers: named('f') }),
      pods({ containers: [...named('z'), { $patch: 'replace' }] }),
      pods({ containers: [{ image: 'nameless' }] }),
      pods({ tolerations: [{ key: 'a', operator: 'Exists' }] }),
      pods({ tolerations: [{ key: 'b', operator: 'Exists' }], nodeSelector: { a: 'b', c: null } }),
      pods({ nodeSelector: { $patch: 'replace', d: 'e' } }),
      pods({ nodeSelector: { $patch: 'delete' } }),
      { spec: { strategy: { type: 'Recreate' } } },
      { spec: { strategy: { $retainKeys: ['type'], type: 'Recreate' } } },
      { metadata: { finalizers: ['a.io/a', 'a.io/b'] } },
      { metadata: { finalizers: ['a.io/c'] } },
      { metadata: { '$deleteFromPrimitiveList/finalizers': ['a.io/a'] } },
    ]) {
      await twin.patch(web, patch, 'strategic');
    }
    await twin.patch(await twin.create(widget('a', { spec: { size: 1 } })), {}, 'strategic');
  },
  'appliers share, contest and give up fields': async (twin) => {
    await twin.apply(configMap('a', { data: { k: '1', l: '1' } }, { labels: { a: 'b' } }), 'one');
    await twin.apply(configMap('a', { data: { k: '1', l: '1' } }, { labels: { a: 'b' } }), 'one');
    await twin.apply(configMap('a', { data: { k: '2' } }), 'two');
    await twin.apply(configMap('a', { data: { k: '2', l: '2' } }), 'two');
    await twin.apply(configMap('a', { data: { k: '1' } }), 'two');
    await twin.apply(configMap('a'), 'one');
    await twin.patch(configMap('a'), { data: { k: '3' } });
    await twin.apply(configMap('a', { data: { k: '1' } }), 'two');
    await twin.apply(configMap('a', { data: { k: '1' } }), 'two', FORCE);
    await twin.apply(configMap('a'), 'two');
  },
  'an apply merges keyed lists, and leaves defaults and allocations alone': async (twin) => {
    const ports = (...numbers: number[]): object[] => numbers.map((port) => ({ name: `p${port}`, port }));
    await twin.apply(service('a', { ports: ports(1, 2), selector: { a: 'b' } }), 'one');
    await twin.apply(service('a', { ports: ports(3) }), 'two');
    await twin.apply(service('a', { ports: ports(3), selector: { c: 'd' } }), 'two');
    await twin.apply(service('a', { ports: ports(4, 2) }), 'one');
    await twin.apply(service('a', { ports: ports(4, 2), type: 'NodePort' }), 'one');
    await twin.apply(service('a', { ports: ports(4, 2) }), 'one');
    await twin.apply(
      deployment('a', { replicas: 2 }, podSpec({ args: ['a'], resources: { limits: { cpu: 0.5 } } })),
      'one',
    );
    await twin.apply(
      deployment('a', { replicas: 2 }, podSpec({ args: ['a'], resources: { limits: { cpu: '500m' } } })),
      'one',
    );
    await twin.apply(deployment('a'), 'one');
    await twin.apply(deployment('a'), 'one');
  },
  'an apply takes over what an update made': async (twin) => {
    await twin.create(deployment('a', { replicas: 2 }));
    await twin.apply(deployment('a', { replicas: 3 }), 'one');
    await twin.apply(deployment('a', { replicas: 3 }), 'one', FORCE);
    await twin.patch(deployment('a'), { metadata: { managedFields: [{}] } });
    await twin.patch(deployment('a'), { spec: { replicas: 4 } });
    await twin.apply(deployment('a', { replicas: 5 }), 'one');
  },
  'an apply of a custom object follows its CRD, and status is applied apart': async (twin) => {
    const ready = { type: 'Ready', status: 'True', reason: 'Fine', lastTransitionTime: '2025-01-01T00:00:00Z' };
    await twin.apply(widget('a', { status: { phase: 'Up' } }), 'one', STATUS);
    const spec = {
      size: 1,
      tags: ['a'],
      args: ['a'],
      env: { a: 'b' },
      parts: [{ name: 'a' }],
      extra: { a: { b: 1 }, c: [1] },
    };
    await twin.apply(widget('a', { spec, status: { phase: 'Ignored' } }), 'one');
    await twin.apply(
      widget('a', { spec: { tags: ['b'], env: { c: 'd' }, parts: [{ name: 'b' }, { name: 'a', maker: 'x' }] } }),
      'two',
    );
    await twin.apply(widget('a', { spec: { args: ['b'] } }), 'three');
    await twin.apply(widget('a', { spec: { size: 9 }, status: { phase: 'Up', conditions: [ready] } }), 'one', STATUS);
    await twin.apply(widget('a', { status: { conditions: [{ ...ready, type: 'Synced' }] } }), 'two', STATUS);
    await twin.apply(widget('a', { status: { phase: 'Up' } }), 'one', STATUS);
    await twin.apply(widget('a', { spec: { size: 1 } }), 'one');
  },
  'an apply refuses what does not fit the schema': async (twin) => {
    await twin.apply(configMap('a', { extra: 1 }), 'one');
    await twin.apply(configMap('a', { data: { k: 1 } }), 'one');
    await twin.apply(configMap('a', {}, { uid: 'gone' }), 'one');
    await twin.apply(service('a', { ports: [{ port: 1 }, { port: 1 }] }), 'one');
    await twin.apply(widget('a', { spec: { size: 1, extra2: 1 } }), 'one');
    await twin.apply(widget('a', { spec: { size: 99 } }), 'one');
    await twin.apply(configMap('a', { data: null }, { creationTimestamp: null, labels: {} }), 'one');
  },
};
