import { definition, object, widget } from '../../cluster/objects.js';
import type { Story, Twin } from './twin.js';
import type { Draft } from '#cluster';

const STATUS = { subresource: 'status' };
const anything = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

export async function define(twin: Twin, crd: Draft): Promise<void> {
  await twin.unchecked('POST', twin.pathOf(crd), crd);
  await twin.settle(crd, ({ spec, status }) => [
    spec,
    status.acceptedNames,
    status.storedVersions,
    status.conditions?.map(({ type, status }: Draft) => `${type}=${status}`),
  ]);
  // A kind is served a moment after its CRD is established. Its list then appears at the path without a name.
  const { group, names } = crd['spec'];
  await twin.settle({ apiVersion: `${group}/v1`, kind: names.kind, metadata: {} }, ({ items }) => items);
}

export const customKinds: Record<string, Story> = {
  'a custom object is pruned and defaulted, and keeps its empty fields': async (twin) => {
    const embedded = { apiVersion: 'v1', kind: 'Thing', metadata: { name: 'a', other: 1 }, spec: { a: 1 }, other: 1 };
    const spec = {
      size: 1,
      other: 1,
      note: null,
      code: null,
      args: [],
      env: {},
      ratio: 1,
      extra: { a: [null, {}], b: null },
      embedded,
      parts: [{ name: 'a', other: 1 }],
    };
    const created = await twin.create(
      widget('a', { spec, other: 1, status: { phase: 'Up' } }, { other: 1, labels: {} }),
    );
    await twin.patch(created, { spec: { colour: null, tuning: null, other: 2 } });
  },
  'a custom object is checked against its schema': async (twin) => {
    for (const spec of [
      {},
      { size: 0, colour: 'green', code: 'A1' },
      { size: 11, code: 'toolong', tags: ['a', 'b', 'c', 'd'] },
      { size: '1', code: 5, env: { a: 1 }, args: 'a', tuning: [] },
      { size: 1, code: 'a', args: [null] },
      { size: 1, tags: ['a', 'a'], parts: [{ name: 'a' }, { name: 'a' }] },
      { size: 1, parts: [{}] },
      { size: 1, port: 'http', ratio: 0.5 },
    ]) {
      await twin.create(widget('a', { spec }));
    }
  },
  'a custom object needs a resourceVersion, and its status endpoint changes nothing else': async (twin) => {
    const created = await twin.create(widget('a', { spec: { size: 1 } }));
    await twin.update(widget('a', { spec: { size: 2 } }));
    const labelled = { ...created.metadata, labels: { a: 'b' } };
    const next = await twin.update(
      { ...created, metadata: labelled, spec: { size: 2 }, status: { phase: 'Up' } },
      STATUS,
    );
    await twin.update({ ...next, spec: { size: 2 }, status: undefined });
    await twin.patch(
      created,
      { status: { conditions: [{ type: 'Ready', status: 'Yes', reason: '', lastTransitionTime: 'now' }] } },
      'merge',
      STATUS,
    );
    await twin.patch(created, { status: { conditions: [{ type: 'Ready' }] } }, 'merge', STATUS);
  },
  'an apply that empties a list or map of a custom object, or sends a null, leaves a null to be refused': async (
    twin,
  ) => {
    const full = { size: 1, tags: ['a'], env: { a: 'b' }, tuning: { mode: 'a' }, parts: [{ name: 'a', maker: 'b' }] };
    const changes = [
      { tags: [] },
      { env: {} },
      { tuning: {} },
      { parts: [] },
      { parts: undefined },
      { env: undefined },
    ];
    const nulls = [{ code: null }, { note: null }, { colour: null }, { parts: [{ name: 'a', maker: null }] }];
    for (const [index, change] of [...changes, ...nulls].entries()) {
      await twin.apply(widget(`old-${index}`, { spec: full }), 'one');
      await twin.apply(widget(`old-${index}`, { spec: { ...full, ...change } }), 'one');
      await twin.apply(widget(`new-${index}`, { spec: { ...full, ...change } }), 'one');
    }
    const conditions = [{ type: 'Ready', status: 'True', reason: 'Up', lastTransitionTime: '2026-01-01T00:00:00Z' }];
    for (const status of [{ phase: 'Up', conditions }, { phase: 'Up', conditions: [] }, {}, { phase: 'Down' }])
      await twin.apply(widget('old-0', { spec: undefined, status }), 'two', STATUS);
  },
  'without a status subresource, status is content like any other': async (twin) => {
    const crd = definition('Gadget', { spec: anything, status: anything }, { subresources: undefined }, 'Cluster');
    await define(twin, crd);
    const gadget = await twin.create(
      object('example.com/v1', 'Gadget', 'a', { status: { a: 1 } }, { namespace: undefined }),
    );
    await twin.patch(gadget, { status: { a: 2 } });

    await twin.patch(gadget, { metadata: { finalizers: ['example.com/hold'] } });
    await twin.unchecked('DELETE', twin.pathOf(crd, crd.metadata.name));
    await twin.settle(gadget);
    await twin.settle(crd);
    await twin.unchecked('PATCH', twin.pathOf(gadget, 'a'), { metadata: { finalizers: null } });
    await twin.settle(crd);
  },
};
