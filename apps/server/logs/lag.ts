import { limits } from '#limits';

/** How far behind a very large log's pages may be, while the log grows. */
export const MAX_LAG_MS = 60_000;

/** Ordering a log takes time in proportion to its size, and a webhook changes the log every few seconds. */
export function mayLag({ records }: { records: number }): boolean {
  return records > limits.freshRecords();
}
