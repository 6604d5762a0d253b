import { configKey, equal, type KubeObject } from '#kube';
import type { Problems } from '../problems.js';

export const MAX_DATA_BYTES = 2 ** 20;

export function validateKeys(object: KubeObject, old: KubeObject | undefined, field: string, problems: Problems): void {
  if (object[field] === old?.[field]) return;
  for (const key in object[field]) {
    if (old?.[field]?.[key] !== undefined) continue;
    const path = `${field}[${key}]`;
    problems.name(path, key, configKey);
    if (key === '.' || key === '..') problems.invalid(path, key, `must not be '${key}'`);
    else if (key.startsWith('..')) problems.invalid(path, key, "must not start with '..'");
  }
}

export function sizeBytes(values: Record<string, string> | undefined, encoding: 'utf8' | 'base64'): number {
  let total = 0;
  for (const key in values) total += Buffer.byteLength(values[key]!, encoding);
  return total;
}

export function validateImmutable(
  object: KubeObject,
  old: KubeObject | undefined,
  fields: string[],
  problems: Problems,
): void {
  if (!old?.['immutable']) return;
  for (const field of ['immutable', ...fields]) {
    if (!equal(object[field], old[field])) problems.forbidden(field, 'field is immutable when `immutable` is set');
  }
}
