import { equal, type KubeObject } from '#kube';
import type { Struct } from '../types.js';
import type { Defaults, KindRules } from './rules.js';

export const definitionDefaults: Defaults = {
  'apiextensions.v1.CustomResourceDefinitionSpec'(spec) {
    const { kind } = spec['names'];
    if (kind) spec['names'] = { singular: kind.toLowerCase(), listKind: `${kind}List`, ...spec['names'] };
    spec['conversion'] ??= { strategy: 'None' };
    if (spec['preserveUnknownFields'] === false) delete spec['preserveUnknownFields'];
  },
};

const storageVersions = (spec: Struct): string[] =>
  ((spec['versions'] ?? []) as Struct[]).filter(({ storage }) => storage).map(({ name }) => name);

/** The status that the server's own controllers give a CRD within moments. */
function established({ spec, status }: KubeObject, lastTransitionTime: string): Struct {
  const holds = (type: string, reason: string, message: string): Struct => ({
    type,
    status: 'True',
    lastTransitionTime,
    reason,
    message,
  });
  const isEstablished = status.conditions?.some(
    (each: Struct) => each['type'] === 'Established' && each['status'] === 'True',
  );
  return {
    conditions: isEstablished
      ? status.conditions
      : [
          holds('NamesAccepted', 'NoConflicts', 'no conflicts found'),
          holds('Established', 'InitialNamesAccepted', 'the initial names have been accepted'),
        ],
    acceptedNames: spec.names,
    storedVersions: [...new Set([...(status.storedVersions ?? []), ...storageVersions(spec)])],
  };
}

export const customResourceDefinition: KindRules = {
  generation: 'content',
  needsResourceVersion: true,
  prepare(object, _, { server }) {
    const status = established(object, server.timestamp());
    if (!equal(status, object['status'])) object['status'] = status;
  },
  validate({ spec, metadata: { name } }, old, problems) {
    const { group, names, scope } = spec;
    if (name !== `${names.plural}.${group}`)
      problems.invalid('metadata.name', name, 'must be spec.names.plural+"."+spec.group');
    if (!group) problems.required('spec.group');
    if (!names.kind) problems.required('spec.names.kind');
    if (scope) problems.oneOf('spec.scope', scope, ['Cluster', 'Namespaced']);
    else problems.required('spec.scope');
    if (storageVersions(spec).length !== 1) {
      problems.invalid(
        'spec.versions',
        storageVersions(spec),
        'must have exactly one version marked as storage version',
      );
    }
    if (!old) return;
    problems.immutable('spec.scope', scope, old['spec'].scope);
    problems.immutable('spec.names.kind', names.kind, old['spec'].names?.kind);
  },
};
