import { listOf, mapOf, textOf, type Format } from './format.js';

/** A table in the answer to a Log Analytics query. */
export const readQueryTable: Format = ({ columns, rows }, sink) => {
  if (!Array.isArray(columns) || !Array.isArray(rows)) return false;
  const names = columns.map((column, index) => textOf(mapOf(column).name) ?? index);
  for (const row of rows) sink.item(Object.fromEntries(names.map((name, index) => [name, listOf(row)[index]])));
  return true;
};
