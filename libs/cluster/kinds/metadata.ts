import { dnsSubdomain, labelValue, pathSegment, qualifiedName, type ObjectMeta, type OwnerReference } from '#kube';
import type { Problems } from '../problems.js';
import type { KindOrigin, KindRules } from './rules.js';
import type { Struct } from '../types.js';

type StringMap = Record<string, string> | undefined;

const MAX_ANNOTATION_BYTES = 256 * 1024;
const STANDARD_FINALIZERS = ['kubernetes', 'orphan', 'foregroundDeletion'];

export function validateLabels(labels: StringMap, path: string, problems: Problems, old?: StringMap): void {
  if (labels === old) return;
  for (const key in labels) {
    if (labels[key] === old?.[key]) continue;
    problems.name(path, key, qualifiedName);
    problems.name(path, labels[key], labelValue);
  }
}

export function validateAnnotations(annotations: StringMap, path: string, problems: Problems): void {
  let length = 0;
  for (const key in annotations) {
    for (const problem of qualifiedName(key.toLowerCase())) problems.invalid(path, key, problem);
    length += key.length + annotations[key]!.length;
  }
  if (exceedsBytes(length, MAX_ANNOTATION_BYTES, () => Object.entries(annotations!).flat()))
    problems.tooLong(path, MAX_ANNOTATION_BYTES);
}

/** Counts bytes only if texts of this total `length` could have too many. */
export function exceedsBytes(length: number, maxBytes: number, texts: () => string[]): boolean {
  return length * 3 > maxBytes && texts().reduce((sum, text) => sum + Buffer.byteLength(text), 0) > maxBytes;
}

export function validateSelector(selector: Struct | null | undefined, path: string, problems: Problems): void {
  validateLabels(selector?.['matchLabels'], `${path}.matchLabels`, problems);
  selector?.['matchExpressions']?.forEach(({ key, operator, values }: Struct, index: number) => {
    const at = `${path}.matchExpressions[${index}]`;
    if (operator === 'In' || operator === 'NotIn') {
      if (!values) problems.required(`${at}.values`, "must be specified when `operator` is 'In' or 'NotIn'");
    } else if (operator === 'Exists' || operator === 'DoesNotExist') {
      if (values)
        problems.forbidden(`${at}.values`, "may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
    } else problems.invalid(`${at}.operator`, operator, 'not a valid selector operator');
    problems.name(`${at}.key`, key, qualifiedName);
  });
}

function validateOwners(owners: OwnerReference[], problems: Problems): void {
  const path = 'metadata.ownerReferences';
  let controller: string | undefined;
  for (const owner of owners) {
    if (!/^([^/]*\/)?[^/]+$/.test(owner.apiVersion))
      problems.invalid(`${path}.apiVersion`, owner.apiVersion, 'version must not be empty');
    for (const key of ['kind', 'name', 'uid'] as const)
      if (!owner[key]) problems.invalid(`${path}.${key}`, '', 'must not be empty');
    if (!owner.controller) continue;
    const name = `${owner.kind}/${owner.name}`;
    if (controller) {
      problems.invalid(
        path,
        owners,
        `Only one reference can have Controller set to true. Found "true" in references for ${controller} and ${name}`,
      );
    }
    controller ??= name;
  }
}

export function validateMetadata(
  model: { origin: KindOrigin; rules: KindRules },
  metadata: ObjectMeta,
  old: ObjectMeta | undefined,
  problems: Problems,
): void {
  const { name, generateName, labels, annotations, ownerReferences, finalizers } = metadata;
  if (!old) {
    const rule = model.rules.name ?? (model.origin === 'unknown' ? pathSegment : dnsSubdomain);
    // A prefix may end in a dash, since letters will follow.
    for (const problem of generateName ? rule(generateName.replace(/.-$/, 'a')) : [])
      problems.invalid('metadata.generateName', generateName, problem);
    if (name) problems.name('metadata.name', name, rule);
    else problems.required('metadata.name', 'name or generateName is required');
  }
  validateLabels(labels, 'metadata.labels', problems, old?.labels);
  if (annotations !== old?.annotations) validateAnnotations(annotations, 'metadata.annotations', problems);
  if (ownerReferences && ownerReferences !== old?.ownerReferences) validateOwners(ownerReferences, problems);
  if (!finalizers || finalizers === old?.finalizers) return;
  finalizers.forEach((finalizer, index) => {
    problems.name('metadata.finalizers', finalizer, qualifiedName);
    if (!model.rules.needsQualifiedFinalizers || finalizer.includes('/') || STANDARD_FINALIZERS.includes(finalizer))
      return;
    problems.invalid(
      `metadata.finalizers[${index}]`,
      finalizer,
      'name is neither a standard finalizer name nor is it fully qualified',
    );
  });
  if (finalizers.includes('orphan') && finalizers.includes('foregroundDeletion')) {
    problems.invalid('metadata.finalizers', finalizers, 'finalizer orphan and foregroundDeletion cannot be both set');
  }
}

export function validateMetadataChange(metadata: ObjectMeta, old: ObjectMeta, problems: Problems): void {
  const added =
    old.deletionTimestamp && metadata.finalizers?.filter((finalizer) => !old.finalizers?.includes(finalizer));
  if (added?.length) {
    const listed = [...added]
      .sort()
      .map((finalizer) => JSON.stringify(finalizer))
      .join(', ');
    problems.forbidden(
      'metadata.finalizers',
      `no new finalizers can be added if the object is being deleted, found new finalizers []string{${listed}}`,
    );
  }
  problems.immutable('metadata.uid', metadata.uid, old.uid);
  problems.immutable('metadata.deletionTimestamp', metadata.deletionTimestamp, old.deletionTimestamp);
  problems.immutable(
    'metadata.deletionGracePeriodSeconds',
    metadata.deletionGracePeriodSeconds,
    old.deletionGracePeriodSeconds,
  );
}
