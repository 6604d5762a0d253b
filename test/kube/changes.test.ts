import fc from 'fast-check';
import { applyChange, builtinKind, diff } from '#kube';

const { schema } = builtinKind({ apiVersion: 'v1', kind: 'Service' });

test('a user’s edit does not bring back what the recorded controller had added', () => {
  const before = { metadata: { finalizers: ['old'] }, spec: { ports: [{ port: 80 }] }, status: { a: 1 } };
  const after = {
    ...before,
    metadata: { finalizers: ['old', 'mine'] },
    spec: { ports: [{ port: 80, name: 'web' }, { port: 81 }] },
  };
  const current = {
    metadata: {},
    spec: {
      ports: [
        { port: 80, protocol: 'TCP' },
        { port: 99, protocol: 'TCP' },
      ],
    },
  };
  expect(applyChange(current, before, after, schema)).toEqual({
    metadata: { finalizers: ['mine'] },
    spec: { ports: [{ port: 80, protocol: 'TCP', name: 'web' }, { port: 81 }, { port: 99, protocol: 'TCP' }] },
  });
});

test('keyed lists are compared by key, and other lists by position', () => {
  const [a, b] = [{ port: 80 }, { port: 81 }];
  expect(
    diff(
      { spec: { ports: [a, b], externalIPs: ['x', 'y'] } },
      { spec: { ports: [{ ...b, name: 'b' }, a], externalIPs: ['y', 'x'] } },
      schema,
    ),
  ).toEqual([
    { path: 'spec.ports[port=81,protocol=TCP].name', before: undefined, after: 'b' },
    { path: 'spec.externalIPs', before: ['x', 'y'], after: ['y', 'x'], reordered: true },
  ]);
});

test('a change leaves alone the fields that it never had', () => {
  const fields = fc.dictionary(fc.constantFrom('a', 'b', 'c'), fc.jsonValue({ maxDepth: 2 }));
  fc.assert(
    fc.property(
      fields,
      fields,
      (before, after) => diff(applyChange({ ...before, other: 1 }, before, after), { ...after, other: 1 }).length === 0,
    ),
    { seed: 1 },
  );
});
