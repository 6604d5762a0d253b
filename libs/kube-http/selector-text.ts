import { isMap } from '#kube';

interface Requirement {
  key: string;
  operator: string;
  values?: string[];
}

/** A LabelSelector, or a plain map of labels, as it is written in a query. */
export function formatSelector(selector: unknown): string {
  if (!isMap(selector)) return typeof selector === 'string' ? selector : '';
  const isStructured = Object.values(selector).some((value) => typeof value === 'object');
  const labels = (isStructured ? (selector['matchLabels'] ?? {}) : selector) as Record<string, string>;
  const requirements: Requirement[] = [
    ...Object.entries(labels).map(([key, value]) => ({ key, operator: '=', values: [value] })),
    ...(isStructured ? ((selector['matchExpressions'] ?? []) as Requirement[]) : []),
  ];
  return requirements
    .sort((a, b) => (a.key < b.key ? -1 : a.key > b.key ? 1 : 0))
    .map(({ key, operator, values = [] }) => {
      if (operator === '=') return `${key}=${values[0]}`;
      if (operator === 'Exists') return key;
      return operator === 'DoesNotExist'
        ? `!${key}`
        : `${key} ${operator.toLowerCase()} (${values.toSorted().join(',')})`;
    })
    .join(',');
}
