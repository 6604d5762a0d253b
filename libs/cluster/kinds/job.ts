import { equal, labelValue, type KubeObject } from '#kube';
import type { Problems } from '../problems.js';
import type { Struct } from '../types.js';
import { validateTemplate } from './pod-spec.js';
import type { Defaults, KindRules } from './rules.js';
import { validateSelectsTemplate } from './workload.js';

const UID_LABEL = 'batch.kubernetes.io/controller-uid';
const MAX_CRON_JOB_NAME_LENGTH = 52;

export const jobDefaults: Defaults = {
  'batch.v1.Job'(job) {
    const spec = (job['spec'] = { ...job['spec'] });
    if (spec.parallelism === undefined) spec.completions ??= 1;
    spec.parallelism ??= 1;
    spec.backoffLimit ??= spec.backoffLimitPerIndex === undefined ? 6 : 2 ** 31 - 1;
    spec.completionMode ??= 'NonIndexed';
    spec.suspend ??= false;
    spec.manualSelector ??= false;
    spec.podReplacementPolicy ??= spec.podFailurePolicy ? 'Failed' : 'TerminatingOrFailed';
  },
  'batch.v1.CronJobSpec'(spec) {
    spec['concurrencyPolicy'] ??= 'Allow';
    spec['suspend'] ??= false;
    spec['successfulJobsHistoryLimit'] ??= 3;
    spec['failedJobsHistoryLimit'] ??= 1;
  },
};

function withGeneratedSelector({ spec, metadata: { name, uid } }: KubeObject): Struct {
  const { template, selector } = spec;
  const generated = { 'job-name': name, 'batch.kubernetes.io/job-name': name, 'controller-uid': uid, [UID_LABEL]: uid };
  return {
    ...spec,
    selector: { ...selector, matchLabels: { [UID_LABEL]: uid, ...selector?.matchLabels } },
    template: {
      ...template,
      metadata: { ...template.metadata, labels: { ...generated, ...template.metadata.labels } },
    },
  };
}

function validateJobSpec(spec: Struct, path: string, problems: Problems): void {
  for (const key of [
    'parallelism',
    'completions',
    'activeDeadlineSeconds',
    'backoffLimit',
    'ttlSecondsAfterFinished',
  ]) {
    problems.notNegative(`${path}.${key}`, spec[key]);
  }
  problems.oneOf(`${path}.completionMode`, spec['completionMode'], ['NonIndexed', 'Indexed']);
  validateTemplate(spec['template'], `${path}.template`, problems);
  if (spec['template'].spec.restartPolicy === 'Always') {
    problems.required(`${path}.template.spec.restartPolicy`, 'valid values: "OnFailure", "Never"');
  }
}

export const job: KindRules = {
  generation: 'content',
  needsQualifiedFinalizers: true,
  orphansByDefault: true,
  prepare(object, old, { isRecorded }) {
    const { manualSelector, selector } = object['spec'];
    if (!old && !manualSelector && object.metadata.name && !(isRecorded && selector))
      object['spec'] = withGeneratedSelector(object);
    const { labels } = object['spec'].template.metadata;
    if (labels && labelValue(labels['job-name'] ?? '').length === 0) object.metadata.labels ??= labels;
  },
  validate({ spec }, before, problems) {
    const old: Struct | undefined = before?.['spec'];
    if (equal(spec, old)) return;
    validateJobSpec(spec, 'spec', problems);
    if (!spec.selector) problems.required('spec.selector');
    validateSelectsTemplate(spec, problems);
    if (!old) return;
    // Where a suspended Job will run may still change, and an indexed Job may be resized.
    const fixed = [
      'selector',
      'completionMode',
      !old['suspend'] && 'template',
      spec.completionMode !== 'Indexed' && 'completions',
    ];
    for (const key of fixed) if (key) problems.immutable(`spec.${key}`, spec[key], old[key]);
  },
};

export const cronJob: KindRules = {
  generation: 'content',
  needsQualifiedFinalizers: true,
  validate({ spec, metadata: { name } }, old, problems) {
    if (spec === old?.['spec']) return;
    if (!spec.schedule) problems.required('spec.schedule');
    problems.oneOf('spec.concurrencyPolicy', spec.concurrencyPolicy, ['Allow', 'Forbid', 'Replace']);
    validateJobSpec(spec.jobTemplate.spec, 'spec.jobTemplate.spec', problems);
    if (!old && name?.length > MAX_CRON_JOB_NAME_LENGTH) {
      problems.invalid('metadata.name', name, `must be no more than ${MAX_CRON_JOB_NAME_LENGTH} characters`);
    }
  },
};
