import type { ComponentChildren, VNode } from 'preact';

export interface Column<T> {
  title: string;
  cell(row: T): ComponentChildren;
  numeric?: boolean;
}

/** On a narrow screen each row becomes a card, headed by its first cell. */
export function Table<T>({ rows, columns }: { rows: T[]; columns: Column<T>[] }): VNode {
  return (
    <div class="card">
      <table class="rows">
        <thead>
          <tr>
            {columns.map(({ title, numeric }) => (
              <th scope="col" class={numeric ? 'numeric' : undefined}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={(row as { id?: string }).id ?? index}>
              {columns.map(({ title, cell, numeric }) => (
                <td data-title={title} class={numeric ? 'numeric' : undefined}>
                  <div>{cell(row)}</div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
