import { equal } from '#kube';
import type { Defaults, KindRules } from './rules.js';
import { validateReplicaStatus, validateWorkload } from './workload.js';

const TEMPLATE_GENERATION = 'deprecated.daemonset.template.generation';

export const daemonSetDefaults: Defaults = {
  'apps.v1.DaemonSet'(daemonSet) {
    const { metadata } = daemonSet;
    if (metadata.annotations?.[TEMPLATE_GENERATION]) return;
    daemonSet['metadata'] = { ...metadata, annotations: { ...metadata.annotations, [TEMPLATE_GENERATION]: '0' } };
  },
  'apps.v1.DaemonSetSpec'(spec) {
    spec['revisionHistoryLimit'] ??= 10;
  },
  'apps.v1.DaemonSetUpdateStrategy'(strategy) {
    strategy['type'] ??= 'RollingUpdate';
    if (strategy['type'] === 'RollingUpdate') strategy['rollingUpdate'] ??= { maxUnavailable: 1, maxSurge: 0 };
  },
  'apps.v1.RollingUpdateDaemonSet'(rolling) {
    rolling['maxUnavailable'] ??= 1;
    rolling['maxSurge'] ??= 0;
  },
};

export const daemonSet: KindRules = {
  generation: 'content',
  needsQualifiedFinalizers: true,
  prepare({ metadata, spec }, old, { isRecorded }) {
    if (isRecorded && metadata.annotations?.[TEMPLATE_GENERATION] !== '0') return;
    const held = Number((old?.metadata ?? metadata).annotations?.[TEMPLATE_GENERATION]) || 1;
    const generation = old && !equal(spec.template, old['spec'].template) ? held + 1 : held;
    metadata.annotations = { ...metadata.annotations, [TEMPLATE_GENERATION]: String(generation) };
  },
  validate: ({ spec }, old, problems) => validateWorkload('daemonset', spec, old?.['spec'], problems),
  validateStatus: validateReplicaStatus,
};
