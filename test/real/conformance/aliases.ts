import { isMap } from '#kube';

const KIND_OF_FIELD = new Map([
  ['uid', 'uid'],
  ['resourceVersion', 'version'],
  ['clusterIP', 'ip'],
  ['nodePort', 'port'],
  ['healthCheckNodePort', 'port'],
]);
const TIMES = ['creationTimestamp', 'deletionTimestamp'];

function mapLeaves(value: unknown, change: (leaf: unknown, key: string) => unknown, key = ''): unknown {
  if (Array.isArray(value)) return value.map((item) => mapLeaves(item, change, key));
  if (!isMap(value)) return change(value, key);
  const entries = Object.entries(value);
  return Object.fromEntries(entries.map(([name, item]) => [change(name, ''), mapLeaves(item, change, name)]));
}

/**
 * Two servers choose different UIDs, resourceVersions, addresses and generated names. Values that first appear in the
 * same place get one alias, so answers agree only if each server keeps and changes such a value when the other does.
 */
export class Aliases {
  private readonly sides = [new Map<unknown, string>(), new Map<unknown, string>()] as const;

  learn(real: unknown, ours: unknown): void {
    if (typeof real !== 'object' || typeof ours !== 'object' || !real || !ours) return;
    for (const [key, value] of Object.entries(real)) {
      const other = (ours as Record<string, unknown>)[key];
      const kind = key === 'name' && 'generateName' in real ? 'name' : KIND_OF_FIELD.get(key);
      const isNew = value && other && !this.sides[0].has(value) && !this.sides[1].has(other);
      if (kind && isNew && (value !== other || kind === 'version')) {
        const alias = `«${kind} ${this.sides[0].size}»`;
        this.sides[0].set(value, alias);
        this.sides[1].set(other, alias);
      } else this.learn(value, other);
    }
  }

  /** One side's answer, with aliases for its own values, also within messages. */
  hide(side: 0 | 1, answer: unknown): unknown {
    const known = this.sides[side];
    return mapLeaves(answer, (leaf, key) => {
      if (TIMES.includes(key)) return '«time»';
      if (typeof leaf !== 'string' || /^\d+$/.test(leaf)) return (KIND_OF_FIELD.has(key) && known.get(leaf)) || leaf;
      return known.get(leaf) ?? leaf.replace(/[\da-f-]{36}|\d+\.\d+\.\d+\.\d+/g, (word) => known.get(word) ?? word);
    });
  }

  /** A request, with one side's own values for the aliases. */
  reveal(side: 0 | 1, request: unknown): unknown {
    const values = new Map([...this.sides[side]].map(([value, alias]) => [alias, value]));
    return mapLeaves(request, (leaf) => {
      if (leaf === '«time»') return null;
      if (typeof leaf !== 'string') return leaf;
      return values.get(leaf) ?? leaf.replace(/«.*?»/g, (alias) => String(values.get(alias)));
    });
  }
}
