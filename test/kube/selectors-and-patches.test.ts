import { expect, test } from '@jest/globals';
import {
  builtinKind,
  builtinKindOfResource,
  fieldMatcher,
  jsonPatch,
  labelMatcher,
  mergePatch,
  strategicPatch,
} from '#kube';

test.each([
  [{ tier: 'web' }, true],
  ['tier in (db, web),!canary', true],
  ['canary!=yes,n>1', true],
  ['tier notin (web)', false],
  [{ matchLabels: { tier: 'web' }, matchExpressions: [{ key: 'n', operator: 'DoesNotExist' }] }, false],
])('the label selector %j gives %s', (selector, matches) => {
  expect(labelMatcher(selector)({ tier: 'web', n: '2' })).toBe(matches);
});

test.each(['a b', 'a in b', 'a,', '=a', 'a>x'])('the label selector "%s" is a bad request', (selector) => {
  expect(() => labelMatcher(selector)).toThrow(expect.objectContaining({ code: 400 }));
});

test('a field selector reads an absent field as empty, and honours escapes', () => {
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a,b' } };
  expect(fieldMatcher('metadata.name=a\\,b,spec.nodeName=')(pod)).toBe(true);
  expect(fieldMatcher('spec.nodeName!=')(pod)).toBe(false);
});

test('each kind of patch treats a keyed list in its own way, and leaves its target alone', () => {
  const target = { spec: { ports: [{ port: 1 }] }, gone: 1 };
  const patch = { spec: { ports: [{ port: 2 }] }, gone: null };
  const { schema } = builtinKind({ apiVersion: 'v1', kind: 'Service' })!;
  expect(mergePatch(target, patch)).toEqual({ spec: { ports: [{ port: 2 }] } });
  expect(strategicPatch(target, patch, schema)).toEqual({ spec: { ports: [{ port: 2 }, { port: 1 }] } });
  expect(jsonPatch(target, [{ op: 'add', path: '/spec/ports/-', value: { port: 2 } }]).spec.ports).toEqual([
    { port: 1 },
    { port: 2 },
  ]);
  expect(target).toEqual({ spec: { ports: [{ port: 1 }] }, gone: 1 });
});

test('a JSON patch cannot double a document without end', () => {
  const doubling = Array.from({ length: 50 }, (_, i) => ({ op: 'copy', from: '', path: `/k${i}` }));
  expect(() => jsonPatch({ a: 1 }, doubling)).toThrow(/copies more than/);
});

test('a resource names its kind, in the preferred version unless another is served', () => {
  expect(builtinKindOfResource('autoscaling', 'horizontalpodautoscalers')?.apiVersion).toBe('autoscaling/v2');
  expect(builtinKindOfResource('autoscaling', 'horizontalpodautoscalers', 'v1')?.apiVersion).toBe('autoscaling/v1');
  expect(builtinKind({ apiVersion: 'batch/v1beta1', kind: 'CronJob' })?.schema).toBeUndefined();
});
