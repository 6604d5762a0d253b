import { groupKind, type JsonMap, type KubeObject } from '#kube';
import { BUILTIN_COLUMNS } from './builtin-columns.js';
import { AGE, ageOf, NAME, type Column } from './column.js';
import { valuesAt } from './json-path.js';
import { storedTypeOf, type PrinterColumn, type Resource } from './resource.js';

/** What `kubectl get` prints for a kind. The cells are worked out from the stored object. */
export function columnsOf(resource: Resource): Column[] {
  if (resource.columns?.length) return [NAME, ...resource.columns.map(printerColumn)];
  return BUILTIN_COLUMNS.get(groupKind(storedTypeOf(resource))) ?? [NAME, AGE];
}

export function columnDefinition({
  name,
  type = 'string',
  format = '',
  description = '',
  priority = 0,
}: Column): JsonMap {
  return { name, type, format, description, priority };
}

export function cellsOf(columns: Column[], object: KubeObject, nowMs: number): unknown[] {
  return columns.map(({ cell }) => {
    try {
      return cell(object, nowMs) ?? null;
    } catch {
      // A recorded object is stored whatever its shape, and one odd object must not hide the others.
      return '<unknown>';
    }
  });
}

function printerColumn(column: PrinterColumn): Column {
  return {
    ...column,
    cell(object, nowMs) {
      const [value] = valuesAt(object, column.jsonPath);
      if (value === undefined) return null;
      if (column.type === 'string') return typeof value === 'string' ? value : JSON.stringify(value);
      if (column.type === 'date') return typeof value === 'string' ? ageOf(value, nowMs) : null;
      if (column.type === 'integer') return typeof value === 'number' ? Math.trunc(value) : null;
      return typeof value === column.type ? value : null;
    },
  };
}
