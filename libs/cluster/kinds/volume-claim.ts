import { equal, quantityNanos } from '#kube';
import type { Struct } from '../types.js';
import type { Defaults, KindRules } from './rules.js';

export const CLAIM_PROTECTION = 'kubernetes.io/pvc-protection';

/** The claims that a Pod keeps from going. One that is not on a node yet keeps none. */
export function claimsInUse(pod: Struct | undefined): string[] {
  const volumes: Struct[] = (pod?.['apiVersion'] === 'v1' && pod['spec'].nodeName && pod['spec'].volumes) || [];
  return volumes.flatMap(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName ?? []);
}

export const volumeDefaults: Defaults = {
  'core.v1.PersistentVolumeClaimSpec'(spec) {
    spec['volumeMode'] ??= 'Filesystem';
  },
  'core.v1.PersistentVolumeClaimStatus'(status) {
    status['phase'] ??= 'Pending';
  },
  'core.v1.PersistentVolumeSpec'(spec) {
    spec['persistentVolumeReclaimPolicy'] ??= 'Retain';
    spec['volumeMode'] ??= 'Filesystem';
  },
  'core.v1.PersistentVolumeStatus'(status) {
    status['phase'] ??= 'Pending';
  },
};

/** Nothing binds a claim here, so one may grow although it is not bound, which the real server refuses. */
export const volumeClaim: KindRules = {
  needsQualifiedFinalizers: true,
  prepare({ metadata }, old, { isRecorded }) {
    if (old || isRecorded || metadata.finalizers?.includes(CLAIM_PROTECTION)) return;
    metadata.finalizers = [...(metadata.finalizers ?? []), CLAIM_PROTECTION];
  },
  validate({ spec }, before, problems) {
    const old: Struct | undefined = before?.['spec'];
    const storage = spec.resources.requests?.storage;
    if (!spec.accessModes) problems.required('spec.accessModes', 'at least 1 access mode is required');
    if (storage === undefined) problems.required('spec.resources[storage]');
    if (!old) return;
    const settled = ['accessModes', 'selector', 'volumeMode', 'volumeName', 'storageClassName'].filter(
      (key) => old[key],
    );
    if (settled.some((key) => !equal(spec[key], old[key]))) {
      problems.forbidden(
        'spec',
        'spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims',
      );
    }
    const nanos = (amount: string | undefined): bigint => quantityNanos(amount ?? '0') ?? 0n;
    if (
      nanos(storage) < nanos(old['resources'].requests?.storage) &&
      nanos(storage) <= nanos(before!['status'].capacity?.storage)
    ) {
      problems.forbidden('spec.resources.requests.storage', 'field can not be less than status.capacity');
    }
  },
};
