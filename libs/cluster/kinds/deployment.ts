import { equal } from '#kube';
import type { Problems } from '../problems.js';
import type { Struct } from '../types.js';
import type { Defaults, KindRules } from './rules.js';
import { validateReplicaStatus, validateWorkload } from './workload.js';

export const deploymentDefaults: Defaults = {
  'apps.v1.DeploymentSpec'(spec) {
    spec['replicas'] ??= 1;
    spec['revisionHistoryLimit'] ??= 10;
    spec['progressDeadlineSeconds'] ??= 600;
  },
  'apps.v1.DeploymentStrategy'(strategy) {
    strategy['type'] ??= 'RollingUpdate';
    if (strategy['type'] === 'RollingUpdate') strategy['rollingUpdate'] ??= { maxUnavailable: '25%', maxSurge: '25%' };
  },
  'apps.v1.RollingUpdateDeployment'(rolling) {
    rolling['maxUnavailable'] ??= '25%';
    rolling['maxSurge'] ??= '25%';
  },
  'apps.v1.ReplicaSetSpec'(spec) {
    spec['replicas'] ??= 1;
  },
};

function validateStrategy(strategy: Struct, problems: Problems): void {
  const { type, rollingUpdate } = strategy;
  const path = 'spec.strategy.rollingUpdate';
  if (type !== 'RollingUpdate' && type !== 'Recreate')
    problems.oneOf('spec.strategy', type, ['Recreate', 'RollingUpdate']);
  else if (type === 'Recreate') {
    if (rollingUpdate) problems.forbidden(path, "may not be specified when strategy `type` is 'Recreate'");
  } else if (parseInt(rollingUpdate.maxUnavailable) === 0 && parseInt(rollingUpdate.maxSurge) === 0) {
    problems.invalid(`${path}.maxUnavailable`, rollingUpdate.maxUnavailable, 'may not be 0 when `maxSurge` is 0');
  }
}

export const deployment: KindRules = {
  // Annotations count, because they are copied to the ReplicaSets.
  generation: (object, old) =>
    !equal(object['spec'], old['spec']) || !equal(object.metadata.annotations, old.metadata.annotations),
  needsQualifiedFinalizers: true,
  keptInStatus: ['labels'],
  validate({ spec }, old, problems) {
    if (spec === old?.['spec']) return;
    validateWorkload('deployment', spec, old?.['spec'], problems);
    validateStrategy(spec.strategy, problems);
    problems.notNegative('spec.revisionHistoryLimit', spec.revisionHistoryLimit);
    if (spec.progressDeadlineSeconds <= (spec.minReadySeconds ?? 0)) {
      problems.invalid(
        'spec.progressDeadlineSeconds',
        spec.progressDeadlineSeconds,
        'must be greater than minReadySeconds',
      );
    }
  },
  validateStatus: validateReplicaStatus,
};

export const replicaSet: KindRules = {
  generation: 'content',
  needsQualifiedFinalizers: true,
  validate: ({ spec }, old, problems) => validateWorkload('deployment', spec, old?.['spec'], problems),
  validateStatus: validateReplicaStatus,
};
