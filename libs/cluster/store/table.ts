import {
  fieldMatcher,
  fieldRequirements,
  isPlainSelector,
  labelRequirements,
  matchesLabels,
  meetsAll,
  type KubeObject,
  type ObjectKey,
} from '#kube';
import type { ListOptions } from '../types.js';
import { LabelIndex, labelTerm } from './label-index.js';
import { LayeredMap } from './layered-map.js';
import { LAST, Tree } from './tree.js';

/** Up to this many objects of a kind, a scan costs less than the upkeep of an index. */
const INDEX_THRESHOLD = 64;

/** Sorts as etcd's keys do. */
export const tableKey = ({ namespace, name }: ObjectKey): string => `${namespace ?? ''}/${name}`;

/** The objects of one kind. Only the store that holds `owner` may change it; others fork it first. */
export class Table {
  constructor(
    readonly owner: object,
    readonly objects = new Tree<KubeObject>(),
    private labels?: LabelIndex,
    /** Kept beside the labels' index, since a search of a large tree misses the processor's cache at every step. */
    private byKey?: LayeredMap<KubeObject>,
  ) {}

  fork(owner: object): Table {
    return new Table(owner, this.objects.fork(), this.labels?.fork(), this.byKey?.fork());
  }

  get(key: string): KubeObject | undefined {
    return (this.byKey ?? this.objects).get(key);
  }

  write(key: string, before: KubeObject | undefined, after: KubeObject | undefined): void {
    for (const objects of [this.objects, this.byKey]) {
      if (after) objects?.set(key, after);
      else objects?.delete(key);
    }
    if (this.labels) this.labels.update(key, before?.metadata.labels, after?.metadata.labels);
    else if (this.objects.size > INDEX_THRESHOLD) this.index();
  }

  list({ namespace, labels, fields, limit, after }: ListOptions): KubeObject[] {
    // Text is parsed once. Plain labels are compared as they are, unless the index needs their terms.
    const requirements = this.labels || !isPlainSelector(labels) ? labelRequirements(labels) : undefined;
    const matchesFields = fields ? fieldMatcher(fields) : undefined;
    const named =
      fields && fieldRequirements(fields).find(({ field, negated }) => field === 'metadata.name' && !negated);
    const prefix = namespace ? `${namespace}/${named ? named.value : ''}` : '';
    const from = after && tableKey(after) >= prefix ? `${tableKey(after)}\0` : prefix;
    const found: KubeObject[] = [];
    const visit = (object: KubeObject): boolean => {
      const held = object.metadata.labels;
      const isSelected = requirements ? meetsAll(held, requirements) : !labels || matchesLabels(labels, held);
      if (isSelected && (matchesFields?.(object) ?? true)) found.push(object);
      return !limit || found.length < limit;
    };
    const terms = (this.labels ? requirements! : [])
      .filter(({ operator, values }) => operator === 'In' && values?.length === 1)
      .map(({ key, values }) => labelTerm(key, values![0]!));
    const keys = this.labels?.candidates(terms)?.filter((key) => key >= from && key.startsWith(prefix));
    if (keys) keys.sort().every((key) => visit(this.get(key)!));
    else this.objects.scan(from, prefix + LAST, visit);
    return found;
  }

  private index(): void {
    const labels = new LabelIndex();
    const byKey = new LayeredMap<KubeObject>();
    this.objects.scan('', LAST, (object, key) => {
      labels.update(key, undefined, object.metadata.labels);
      byKey.set(key, object);
    });
    this.labels = labels;
    this.byKey = byKey;
  }
}
