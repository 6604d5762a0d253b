import type { KubeObject } from '#kube';
import { LayeredMap } from './layered-map.js';

type Labels = KubeObject['metadata']['labels'];

/** A label that more objects have had selects too little to be worth its list. */
const MOST_KEYS = 1024;

export const labelTerm = (key: string, value: string): string => `${key}=${value}`;

/** The keys of the objects that have each label. A list is replaced, never changed, so forks share it. */
export class LabelIndex {
  constructor(private readonly keys = new LayeredMap<readonly string[] | 'common'>()) {}

  fork(): LabelIndex {
    return new LabelIndex(this.keys.fork());
  }

  update(key: string, before: Labels, after: Labels): void {
    if (before === after) return;
    for (const label in before)
      if (before[label] !== after?.[label]) this.remove(labelTerm(label, before[label]!), key);
    for (const label in after) if (after[label] !== before?.[label]) this.add(labelTerm(label, after[label]!), key);
  }

  /** The keys that have the rarest of the terms, in no order. Nothing if all of them are common. */
  candidates(terms: readonly string[]): readonly string[] | undefined {
    let rarest: readonly string[] | undefined;
    for (const term of terms) {
      const keys = this.keys.get(term) ?? [];
      if (keys !== 'common' && keys.length < (rarest?.length ?? Infinity)) rarest = keys;
    }
    return rarest;
  }

  private add(term: string, key: string): void {
    const keys = this.keys.get(term) ?? [];
    if (keys !== 'common') this.keys.set(term, keys.length < MOST_KEYS ? [...keys, key] : 'common');
  }

  private remove(term: string, key: string): void {
    const keys = this.keys.get(term) ?? [];
    if (keys !== 'common')
      this.keys.set(
        term,
        keys.filter((other) => other !== key),
      );
  }
}
