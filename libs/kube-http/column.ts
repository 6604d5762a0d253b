import type { KubeObject } from '#kube';

export interface Column {
  name: string;
  type?: string;
  format?: string;
  description?: string;
  /** Above 0, shown only with `-o wide`. */
  priority?: number;
  cell(object: KubeObject, nowMs: number): unknown;
}

export const NAME: Column = { name: 'Name', format: 'name', cell: ({ metadata }) => metadata.name };
export const AGE: Column = { name: 'Age', cell: ({ metadata }, nowMs) => ageOf(metadata.creationTimestamp, nowMs) };

const UNIT_SECONDS = { s: 1, m: 60, h: 3600, d: 86_400, y: 365 * 86_400 };
type Unit = keyof typeof UNIT_SECONDS;

/** Below so many of the first unit, an age is given in the second, and its remainder in the third. */
const PRECISIONS: [number, Unit, Unit, Unit?][] = [
  [2, 'm', 's'],
  [10, 'm', 'm', 's'],
  [3, 'h', 'm'],
  [8, 'h', 'h', 'm'],
  [2, 'd', 'h'],
  [8, 'd', 'd', 'h'],
  [2, 'y', 'd'],
  [8, 'y', 'y', 'd'],
  [Infinity, 'y', 'y'],
];

/** `45s`, `3m20s`, `5d2h`, as kubectl shows ages. */
export function ageOf(time: string | undefined, nowMs: number): string {
  if (!time) return '<unknown>';
  const seconds = Math.trunc((nowMs - Date.parse(time)) / 1000);
  if (!(seconds >= -1)) return '<invalid>';
  const [, , unit, smaller] = PRECISIONS.find(([count, of]) => seconds < count * UNIT_SECONDS[of])!;
  const remainder = smaller ? Math.floor((seconds % UNIT_SECONDS[unit]) / UNIT_SECONDS[smaller]) : 0;
  return `${Math.max(0, Math.floor(seconds / UNIT_SECONDS[unit]))}${unit}${remainder ? `${remainder}${smaller}` : ''}`;
}
