import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import type { Cluster, Draft } from '#cluster';
import { ApiError, builtinKinds, clone, labelMatcher, type Schema } from '#kube';
import { configMap, service, widgetDefinition } from './objects.js';
import { newCluster } from './support.js';

const TYPE = configMap('');

test('indexed lists agree with a scan, in a cluster and in its fork', () => {
  const labels = fc.dictionary(fc.constantFrom('a', 'b', 'c'), fc.constantFrom('1', '12', ''), { maxKeys: 3 });
  const key = fc.record({ namespace: fc.constantFrom('x', 'x-y', 'y'), name: fc.nat(60).map(String) });
  const writes = fc.array(fc.tuple(key, fc.option(labels)), { minLength: 150, maxLength: 200 });
  const check = (
    before: [Draft['metadata'], object | null][],
    after: typeof before,
    wanted: Record<string, string>,
  ): void => {
    const write = (cluster: Cluster, list: typeof before): void =>
      list.forEach(([key, labels]) =>
        labels ? cluster.put(configMap('', {}, { ...key, labels })) : cluster.remove(TYPE, { name: '', ...key }),
      );
    const cluster = newCluster();
    write(cluster, before);
    const [fork, frozen] = [cluster.fork(), cluster.all()];
    write(cluster, after);
    expect(fork.all()).toEqual(frozen);
    write(fork, before.toReversed());
    for (const side of [cluster, fork]) {
      const matching = side.all().filter(({ metadata }) => labelMatcher(wanted)(metadata.labels));
      expect(side.list(TYPE, { labels: wanted })).toEqual(matching);
      expect(side.list(TYPE, { labels: wanted, namespace: 'x' })).toEqual(
        matching.filter((o) => o.metadata.namespace === 'x'),
      );
      expect(side.list(TYPE, { labels: wanted, after: matching[0]?.metadata, limit: 2 })).toEqual(matching.slice(1, 3));
    }
  };
  fc.assert(fc.property(writes, writes, labels, check), { seed: 1, numRuns: 15 });
});

test('the seed alone decides names, UIDs and addresses', () => {
  const made = (seed: number): unknown =>
    newCluster({ seed }).create(service('', { type: 'NodePort' }, { generateName: 'a-' }));
  expect(made(1)).toEqual(made(1));
  expect(made(1)).not.toEqual(made(2));
});

/** Data that follows a schema most of the way, and is nonsense here and there. */
function nearly(schema: Schema | undefined, pick: () => number, depth = 0): unknown {
  const junk = [null, '', 'a', 'None', 0, 1, -1, true, [], {}, [null], [{}], { a: 1 }];
  if (!schema || depth > 7 || pick() % 25 === 0) return junk[pick() % junk.length];
  if (schema.items) return Array.from({ length: pick() % 3 }, () => nearly(schema.items, pick, depth + 1));
  if (schema.additionalProperties) return { a: nearly(schema.additionalProperties, pick, depth + 1) };
  if (!schema.properties)
    return { integer: pick() % 3, boolean: pick() % 2 === 0 }[schema.type as string] ?? (schema.format ? null : 'a');
  const fields = Object.entries(schema.properties);
  const chosen = fields.filter(() => pick() % fields.length < 4);
  return Object.fromEntries(chosen.map(([key, field]) => [key, nearly(field, pick, depth + 1)]));
}

function deepFreeze<T>(value: T): T {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}

test('a malformed object of any kind is stored if recorded, at worst refused otherwise, and nothing is mutated', () => {
  const base = newCluster();
  base.create(widgetDefinition);
  const kinds = [...base.kinds(), { ...builtinKinds[0]!, apiVersion: 'example.com/v1', kind: 'Unknown' }];
  const numbers = fc.sample(fc.noBias(fc.nat(9999)), { seed: 1, numRuns: 10_007 });
  let turn = 0;
  const pick = (): number => numbers[turn++ % numbers.length]! + Math.floor(turn / numbers.length) * turn;
  let refusals = 0;
  for (const { apiVersion, kind, schema } of kinds) {
    for (let round = 0; round < Number(process.env['MALFORMED_ROUNDS'] ?? 8); round++) {
      const cluster = base.fork();
      cluster.onChange = ({ after }) => deepFreeze(after);
      const key = { namespace: 'shop', name: 'a' };
      const draft = (): Draft => {
        const body = Object(nearly(schema, pick));
        return deepFreeze(
          clone({
            ...body,
            apiVersion,
            kind,
            metadata: { ...body.metadata, ...key, resourceVersion: undefined, uid: undefined },
          }),
        );
      };
      const type = { apiVersion, kind };
      const requests = [
        () => cluster.create({ ...draft(), metadata: nearly(undefined, pick) as object }),
        () => cluster.create(draft()),
        () => cluster.update(draft()),
        () => cluster.patch(type, key, draft()),
        () => cluster.patch(type, key, draft(), { type: 'strategic' }),
        () => cluster.patch(type, key, draft(), { subresource: 'status' }),
        () => cluster.apply(draft(), { manager: 'm', force: true }),
        () => cluster.apply(draft(), { manager: 'm', force: true }),
        () => cluster.withManagedFields(cluster.delete(type, key)),
      ];
      for (const [index, request] of requests.entries()) {
        if (index >= 2) expect(cluster.put(draft()).metadata.name).toBe('a');
        try {
          request();
        } catch (error) {
          if (!(error instanceof ApiError)) throw error;
          refusals++;
        }
      }
    }
  }
  expect(refusals).toBeGreaterThan(kinds.length);
});
