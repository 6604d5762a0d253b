import type { EntityManager } from 'typeorm';

export const ROWS_PER_STATEMENT = 200;

/** `$1,$2,…`, or from another number on. */
export function placeholders(count: number, first = 1): string {
  return Array.from({ length: count }, (_, index) => `$${first + index}`).join();
}

/** Runs `statement`, given a list for its `VALUES`, as often as the rows need. TypeORM's own insert is far slower. */
export async function insertRows(
  manager: EntityManager,
  rows: unknown[][],
  statement: (values: string) => string,
): Promise<void> {
  for (let start = 0; start < rows.length; start += ROWS_PER_STATEMENT) {
    const some = rows.slice(start, start + ROWS_PER_STATEMENT);
    const values = some.map((row, index) => `(${placeholders(row.length, index * row.length + 1)})`);
    await manager.query(statement(values.join()), some.flat().map(bindable));
  }
}

/** The drivers take bytes only as a Buffer. */
function bindable(value: unknown): unknown {
  return value instanceof Uint8Array ? Buffer.from(value.buffer, value.byteOffset, value.length) : value;
}
