import fc from 'fast-check';
import type { Draft } from '#cluster';
import type { KubeObject } from '#kube';
import { configMap, deployment, service, widget } from '../../cluster/objects.js';
import type { Twin } from './twin.js';

const some = <T extends Record<string, fc.Arbitrary<unknown>>>(fields: T): fc.Arbitrary<Record<string, unknown>> =>
  fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const one = fc.constantFrom;
const strings = some({ a: one('1', '2'), b: one('1', '') });
const keyed = (item: (key: string) => fc.Arbitrary<object>, minLength = 0): fc.Arbitrary<object[]> =>
  fc.shuffledSubarray(['a', 'b', 'c'], { minLength }).chain((keys) => fc.tuple(...keys.map(item)));
const withName =
  (fields: fc.Arbitrary<object>, fixed: (name: string) => object = () => ({})) =>
  (name: string) =>
    fields.map((rest) => ({ name, ...fixed(name), ...rest }));

const metadata = some({
  labels: strings,
  annotations: strings,
  finalizers: fc.shuffledSubarray(['example.com/a', 'example.com/b']),
});
const port = withName(some({ targetPort: one<unknown[]>(8080, 'http'), appProtocol: one('http') }), (name) => ({
  port: name.charCodeAt(0),
}));
const container = withName(
  some({ args: fc.subarray(['x', 'y']), env: keyed(withName(some({ value: one('1', '2') }))) }),
  () => ({ image: 'app:1' }),
);

const DRAFTS: Record<string, fc.Arbitrary<Draft>> = {
  ConfigMap: some({ data: strings }).map((fields) => configMap('a', fields)),
  Service: fc
    .tuple(
      keyed(port),
      some({
        type: one('ClusterIP', 'NodePort', 'LoadBalancer', 'ExternalName'),
        selector: strings,
        sessionAffinity: one('None', 'ClientIP'),
      }),
      one(undefined, undefined, undefined, 'None'),
    )
    .map(([ports, spec, clusterIP]) => service('a', { ports, clusterIP, externalName: 'a.example.com', ...spec })),
  Deployment: fc
    .tuple(
      some({ replicas: one(0, 1, 2), paused: fc.boolean() }),
      keyed(container, 1),
      some({ replicas: one(0, 1), readyReplicas: one(0, 1) }),
    )
    .map(([spec, containers, status]) => ({ ...deployment('a', spec, { containers }), status })),
  Widget: fc
    .tuple(
      one(1, 2, 2, 2, 99),
      some({
        colour: one('red', 'blue'),
        tags: fc.shuffledSubarray(['a', 'b']),
        args: fc.subarray(['x', 'y']),
        env: strings,
        parts: keyed(withName(some({ count: one(1, 2) }))),
      }),
      some({ phase: one('Up', 'Down') }),
    )
    .map(([size, spec, status]) => widget('a', { spec: { size, ...spec }, status })),
};

export const RANDOM_KINDS = Object.keys(DRAFTS);
const VERBS = [
  'create',
  'update',
  'stale update',
  'update status',
  'merge',
  'strategic',
  'apply',
  'apply',
  'force',
  'delete',
  'get',
] as const;

export interface Step {
  verb: (typeof VERBS)[number];
  manager: string;
  draft: Draft;
}

/** Requests by two managers that contend for one object. */
export function sequences(kind: string): fc.Arbitrary<Step[]> {
  const draft = fc
    .tuple(DRAFTS[kind]!, metadata)
    .map(([body, extra]) => ({ ...body, metadata: { ...body.metadata, ...extra } }));
  return fc.array(fc.record({ verb: one(...VERBS), manager: one('one', 'two'), draft }), {
    minLength: 1,
    maxLength: 20,
    size: 'max',
  });
}

export async function play(twin: Twin, steps: Step[]): Promise<void> {
  const versions: (string | undefined)[] = [];
  let seen: Draft['metadata'] | undefined;
  for (const { verb, manager, draft } of steps) {
    // kube-apiserver would create the Service, without an address, which is not modelled.
    if (verb === 'update status' && draft.kind === 'Service' && !seen) continue;
    const query = { fieldManager: manager };
    const based = (age: number): Draft => ({
      ...draft,
      metadata: { ...draft.metadata, resourceVersion: versions.at(-age) },
    });
    const patch = { ...draft, metadata: { ...draft.metadata, namespace: undefined } };
    const requests: Record<Step['verb'], () => Promise<KubeObject>> = {
      create: () => twin.create(draft, { query }),
      update: () => twin.update(based(1), { query }),
      'stale update': () => twin.update(based(2), { query }),
      'update status': () =>
        twin.update({ ...draft, metadata: seen ?? draft.metadata }, { query, subresource: 'status' }),
      merge: () => twin.patch(draft, patch, 'merge', { query }),
      strategic: () => twin.patch(draft, patch, 'strategic', { query }),
      apply: () => twin.apply(draft, manager),
      force: () => twin.apply(draft, manager, { query: { force: 'true' } }),
      delete: () => twin.delete(draft),
      get: () => twin.get(draft),
    };
    const { metadata: answered, spec } = await requests[verb]();
    const version = answered?.resourceVersion;
    if (version) seen = answered;
    if (version && version !== versions.at(-1)) versions.push(version);
    if (twin.disagreements.length > 0) return;
    // kube-apiserver has stored a Service that breaks its own rules, and what it makes of that is not modelled.
    if (spec?.type === 'ExternalName' && spec.clusterIP) return;
  }
}
