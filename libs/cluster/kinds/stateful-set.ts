import { dnsLabel, equal } from '#kube';
import type { Struct } from '../types.js';
import type { Defaults, KindRules } from './rules.js';
import { validateReplicaStatus, validateWorkload } from './workload.js';

const FIXED_FIELDS = ['selector', 'serviceName', 'volumeClaimTemplates', 'podManagementPolicy'];

export const statefulSetDefaults: Defaults = {
  'apps.v1.StatefulSetSpec'(spec) {
    spec['replicas'] ??= 1;
    spec['podManagementPolicy'] ??= 'OrderedReady';
    spec['revisionHistoryLimit'] ??= 10;
    spec['persistentVolumeClaimRetentionPolicy'] ??= { whenDeleted: 'Retain', whenScaled: 'Retain' };
    const type = { apiVersion: 'v1', kind: 'PersistentVolumeClaim' };
    if (spec['volumeClaimTemplates'])
      spec['volumeClaimTemplates'] = spec['volumeClaimTemplates'].map((claim: Struct) => ({ ...claim, ...type }));
  },
  'apps.v1.StatefulSetUpdateStrategy'(strategy) {
    if (strategy['type']) return;
    strategy['type'] = 'RollingUpdate';
    strategy['rollingUpdate'] ??= { partition: 0 };
  },
  'apps.v1.RollingUpdateStatefulSetStrategy'(rolling) {
    rolling['partition'] ??= 0;
  },
  'apps.v1.StatefulSetPersistentVolumeClaimRetentionPolicy'(policy) {
    policy['whenDeleted'] ??= 'Retain';
    policy['whenScaled'] ??= 'Retain';
  },
};

export const statefulSet: KindRules = {
  name: dnsLabel,
  generation: 'content',
  needsQualifiedFinalizers: true,
  validate({ spec }, before, problems) {
    const old: Struct | undefined = before?.['spec'];
    if (spec === old) return;
    validateWorkload('statefulset', spec, old, problems);
    const { type, rollingUpdate } = spec.updateStrategy;
    if (type === 'OnDelete' && rollingUpdate) {
      problems.invalid(
        'spec.updateStrategy.rollingUpdate',
        rollingUpdate,
        "only allowed for updateStrategy 'RollingUpdate'",
      );
    }
    if (!['OrderedReady', 'Parallel'].includes(spec.podManagementPolicy)) {
      problems.invalid('spec.podManagementPolicy', spec.podManagementPolicy, "must be 'OrderedReady' or 'Parallel'");
    }
    if (!old) problems.name('spec.serviceName', spec.serviceName || undefined, dnsLabel);
    else if (FIXED_FIELDS.some((key) => !equal(spec[key], old[key]))) {
      problems.forbidden(
        'spec',
        "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', 'updateStrategy', 'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden",
      );
    }
  },
  validateStatus: validateReplicaStatus,
};
