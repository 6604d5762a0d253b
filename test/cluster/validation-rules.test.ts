import { Cluster } from '#cluster';
import { definition, object } from './objects.js';

const kiln = (spec: object) => object('example.com/v1', 'Kiln', 'a', { spec });

function clusterWith(...rules: object[]) {
  const cluster = new Cluster({ nowMs: () => 0, seed: 1 });
  const properties = { heat: { type: 'integer' }, note: { type: 'string' } };
  cluster.create(definition('Kiln', { spec: { type: 'object', properties, 'x-kubernetes-validations': rules } }));
  return cluster;
}

test('a rule refuses a request, with its computed message', () => {
  const cluster = clusterWith({ rule: 'self.heat < 300', messageExpression: "'%d is too hot'.format([self.heat])" });
  expect(() => cluster.create(kiln({ heat: 500 }))).toThrow('spec: Invalid value: "object": 500 is too hot');
  expect(cluster.create(kiln({ heat: 200 })).spec).toEqual({ heat: 200 });
});

test('a recorded write may break any rule, and whoever updates it is not to blame', () => {
  const cluster = clusterWith({ rule: 'self.heat < 300' }, { rule: 'self.heat >= oldSelf.heat' });
  cluster.put(kiln({ heat: 900 }));
  const recorded = cluster.put(kiln({ heat: 500 }));
  expect(cluster.patch(recorded, recorded.metadata, { spec: { note: 'seen' } }).spec.note).toBe('seen');
  expect(() => cluster.patch(recorded, recorded.metadata, { spec: { heat: 400 } })).toThrow('oldSelf.heat');
});

test('a rule that cannot be run here refuses nothing', () => {
  const cluster = clusterWith({ rule: 'self.heat.fromALaterRelease()' }, { rule: "self.heat.startsWith('a')" });
  expect(cluster.create(kiln({ heat: 1 })).spec).toEqual({ heat: 1 });
});
