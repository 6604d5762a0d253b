import type { KubeObject } from '#kube';
import { Tree } from './tree.js';

type Labels = KubeObject['metadata']['labels'];

/** The prefix under which the keys of all objects with one label are sorted. */
export const labelTerm = (key: string, value: string): string => `${key}=${value}\0`;

export class LabelIndex {
  constructor(private readonly entries = new Tree<true>()) {}

  fork(): LabelIndex {
    return new LabelIndex(this.entries.fork());
  }

  update(key: string, before: Labels, after: Labels): void {
    if (before === after) return;
    for (const label in before) {
      if (before[label] !== after?.[label]) this.entries.delete(labelTerm(label, before[label]!) + key);
    }
    for (const label in after) {
      if (after[label] !== before?.[label]) this.entries.set(labelTerm(label, after[label]!) + key, true);
    }
  }

  /**
   * Visits, in order and until told to stop, the keys from `from` and below `to` that have every term. Each term in
   * turn leaps to the next key that it has, so the rarest label sets the cost, however common the others are.
   */
  scan(terms: string[], from: string, to: string, visit: (key: string) => boolean): void {
    let key = from;
    let agreeing = 0;
    for (let turn = 0; ; turn++) {
      const term = terms[turn % terms.length]!;
      const entry = this.entries.keyFrom(term + key);
      if (!entry?.startsWith(term)) return;
      const found = entry.slice(term.length);
      if (found >= to) return;
      agreeing = found === key ? agreeing + 1 : 1;
      key = found;
      if (agreeing < terms.length) continue;
      if (!visit(key)) return;
      key += '\0';
      agreeing = 0;
    }
  }
}
