import { isWithin, overlaps } from '#kube';
import type { Field } from '../finding.js';
import type { Difference } from './compare-states.js';

/** A set of fields, each standing also for all that it contains and all that contains it. */
export class FieldSet {
  private readonly paths = new Map<string, Set<string>>();

  constructor(fields: readonly Field[] = []) {
    for (const field of fields) this.add(field);
  }

  add({ stableId, path }: Field): void {
    this.paths.set(stableId, (this.paths.get(stableId) ?? new Set<string>()).add(path));
  }

  overlaps({ stableId, path }: Field): boolean {
    for (const known of this.paths.get(stableId) ?? []) if (overlaps(path, known)) return true;
    return false;
  }

  /** The field, or something that contains it, is in the set. */
  covers({ stableId, path }: Field): boolean {
    for (const known of this.paths.get(stableId) ?? []) if (isWithin(path, known)) return true;
    return false;
  }
}

/** The fields of one run that change with the random seed or the clock. */
export class Noise {
  private readonly fields = new FieldSet();
  /** Maps, lists and kinds whose members come and go, as those with a random key or name do. */
  private readonly containers = new Set<string>();

  /** Takes the differences between the run and a rerun of it. */
  learn(differences: readonly Difference[]): void {
    for (const difference of differences) {
      this.fields.add(difference);
      if (difference.before === undefined || difference.after === undefined)
        this.containers.add(containerOf(difference));
    }
  }

  /** `value` is what this run has there. */
  varies(difference: Difference, value: unknown): boolean {
    return this.fields.covers(difference) || (value === undefined && this.containers.has(containerOf(difference)));
  }
}

export function containerOf({ stableId, path, ref }: Difference): string {
  if (path === '') return `${ref.kind}/${ref.namespace ?? ''}`;
  return `${stableId} ${path.replace(/(\["(?:[^"\\]|\\.)*"\]|\[[^[]*\]|\.?[\w-]+)$/, '')}`;
}
