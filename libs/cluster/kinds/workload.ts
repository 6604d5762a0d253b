import { ApiError, labelMatcher } from '#kube';
import type { Problems } from '../problems.js';
import type { Struct } from '../types.js';
import { validateSelector } from './metadata.js';
import { validateTemplate } from './pod-spec.js';
import type { Validator } from './rules.js';

/** A selector that cannot be read is reported by `validateSelector`, and is not blamed again here. */
export function validateSelectsTemplate({ selector, template }: Struct, problems: Problems): void {
  try {
    if (selector && labelMatcher(selector)(template.metadata.labels)) return;
    problems.invalid(
      'spec.template.metadata.labels',
      template.metadata.labels,
      '`selector` does not match template `labels`',
    );
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
  }
}

/** What Deployments, ReplicaSets, StatefulSets and DaemonSets have in common. */
export function validateWorkload(kind: string, spec: Struct, old: Struct | undefined, problems: Problems): void {
  const { selector, template } = spec;
  for (const key of ['replicas', 'minReadySeconds']) problems.notNegative(`spec.${key}`, spec[key]);
  if (old && kind !== 'statefulset') problems.immutable('spec.selector', selector, old['selector']);
  if (old && selector === old['selector'] && template === old['template']) return;
  if (!selector && kind !== 'daemonset') problems.required('spec.selector');
  else if (selector && !selector.matchLabels && !selector.matchExpressions) {
    problems.invalid('spec.selector', selector, `empty selector is invalid for ${kind}`);
  }
  validateSelector(selector, 'spec.selector', problems);
  validateSelectsTemplate(spec, problems);
  validateTemplate(
    template,
    'spec.template',
    problems,
    spec['volumeClaimTemplates']?.map((claim: Struct) => claim['metadata'].name),
  );
  problems.oneOf('spec.template.spec.restartPolicy', template.spec.restartPolicy, ['Always']);
}

/** No count is negative, and no part of `replicas` is greater than it. */
export const validateReplicaStatus: Validator = ({ status }, _, problems) => {
  for (const key in status) if (typeof status[key] === 'number') problems.notNegative(`status.${key}`, status[key]);
  if (!(
    'replicas' in status ||
    'readyReplicas' in status ||
    'availableReplicas' in status ||
    'updatedReplicas' in status
  ))
    return;
  for (const key of ['updatedReplicas', 'readyReplicas', 'currentReplicas', 'availableReplicas']) {
    if (status[key] > (status.replicas ?? 0))
      problems.invalid(`status.${key}`, status[key], 'cannot be greater than status.replicas');
  }
  if (status.availableReplicas > (status.readyReplicas ?? 0)) {
    problems.invalid('status.availableReplicas', status.availableReplicas, 'cannot be greater than readyReplicas');
  }
};
