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
  ) {}

  fork(owner: object): Table {
    return new Table(owner, this.objects.fork(), this.labels?.fork());
  }

  write(key: string, before: KubeObject | undefined, after: KubeObject | undefined): void {
    if (after) this.objects.set(key, after);
    else this.objects.delete(key);
    if (this.labels) this.labels.update(key, before?.metadata.labels, after?.metadata.labels);
    else if (this.objects.size > INDEX_THRESHOLD) {
      const labels = (this.labels = new LabelIndex());
      this.objects.scan('', LAST, (object, each) => labels.update(each, undefined, object.metadata.labels));
    }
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
    if (terms.length > 0) this.labels!.scan(terms, from, prefix + LAST, (key) => visit(this.objects.get(key)!));
    else this.objects.scan(from, prefix + LAST, visit);
    return found;
  }
}
