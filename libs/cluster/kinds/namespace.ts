import { dnsLabel } from '#kube';
import type { Struct } from '../types.js';
import type { Defaults, KindRules } from './rules.js';

function labelWithName({ metadata }: Struct): Struct {
  const labels = { ...metadata.labels, 'kubernetes.io/metadata.name': metadata.name };
  return metadata.name ? { ...metadata, labels } : metadata;
}

export const namespaceDefaults: Defaults = {
  'core.v1.Namespace'(namespace) {
    namespace['metadata'] = labelWithName(namespace);
  },
  'core.v1.NamespaceStatus'(status) {
    status['phase'] ??= 'Active';
  },
};

export const namespace: KindRules = {
  name: dnsLabel,
  needsQualifiedFinalizers: true,
  prepare(object, old, { isRecorded }) {
    object.metadata.labels = labelWithName(object)['labels'];
    const finalizers: string[] = object['spec'].finalizers ?? [];
    if (isRecorded && object.metadata.deletionTimestamp) return;
    // Only the `finalize` subresource changes the spec.
    if (old && (!isRecorded || finalizers.length === 0)) object['spec'] = old['spec'];
    else if (!finalizers.includes('kubernetes')) object['spec'] = { finalizers: [...finalizers, 'kubernetes'] };
  },
};
