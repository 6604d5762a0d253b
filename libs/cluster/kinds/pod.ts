import { equal } from '#kube';
import type { Struct } from '../types.js';
import { validatePodSpec } from './pod-spec.js';
import type { KindRules } from './rules.js';

const NODE_TAINTS = ['node.kubernetes.io/not-ready', 'node.kubernetes.io/unreachable'];
const MUTABLE_FIELDS = ['activeDeadlineSeconds', 'tolerations', 'terminationGracePeriodSeconds', 'schedulingGates'];

function qosClass(spec: Struct): string {
  const containers: Struct[] = [...(spec['containers'] ?? []), ...(spec['initContainers'] ?? [])];
  const amounts = containers.flatMap(({ resources: { requests, limits } }) =>
    ['cpu', 'memory'].map((key) => [requests?.[key] ?? '0', limits?.[key] ?? '0']),
  );
  if (amounts.flat().every((amount) => amount === '0')) return 'BestEffort';
  return amounts.every(([request, limit]) => limit !== '0' && request === limit) ? 'Guaranteed' : 'Burstable';
}

/** What the admission plugins that are on by default add. */
function admitted(spec: Struct, old: Struct | undefined): Struct {
  const tolerations: Struct[] = spec['tolerations'] ?? [];
  const missing = NODE_TAINTS.filter(
    (taint) => !tolerations.some(({ key = taint, effect = 'NoExecute' }) => key === taint && effect === 'NoExecute'),
  ).map((key) => ({ key, operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 300 }));
  if (old) return { ...pick(old, ['priority', 'preemptionPolicy']), ...spec };
  return { priority: 0, preemptionPolicy: 'PreemptLowerPriority', ...spec, tolerations: [...tolerations, ...missing] };
}

function pick(struct: Struct, keys: string[]): Struct {
  return Object.fromEntries(Object.entries(struct).filter(([key]) => keys.includes(key)));
}

function fixedPart(spec: Struct, isGated: boolean): Struct {
  const mutable = isGated ? [...MUTABLE_FIELDS, 'nodeSelector', 'affinity'] : MUTABLE_FIELDS;
  const fixed = pick(
    spec,
    Object.keys(spec).filter((key) => !mutable.includes(key)),
  );
  for (const key of ['containers', 'initContainers'])
    fixed[key] = spec[key]?.map((each: Struct) => ({ ...each, image: '' }));
  return fixed;
}

export const pod: KindRules = {
  generation: 'content',
  needsQualifiedFinalizers: true,
  keptInStatus: ['ownerReferences'],
  prepare(object, old, { isRecorded }) {
    if (isRecorded) return;
    object['spec'] = admitted(object['spec'], old?.['spec']);
    if (!old) object['status'] = { phase: 'Pending', qosClass: qosClass(object['spec']) };
  },
  validate({ spec }, before, problems) {
    const old: Struct | undefined = before?.['spec'];
    if (equal(spec, old)) return;
    validatePodSpec(spec, 'spec', problems);
    if (!old) return;
    const isGated = old['schedulingGates'] !== undefined;
    if (spec.containers?.length !== old['containers']?.length) {
      problems.forbidden('spec.containers', 'pod updates may not add or remove containers');
    } else if (!equal(fixedPart(spec, isGated), fixedPart(old, isGated))) {
      problems.forbidden(
        'spec',
        'pod updates may not change fields other than `spec.containers[*].image`,`spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing tolerations),`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)',
      );
    }
  },
};
