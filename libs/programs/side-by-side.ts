import type { RunContext } from './context.js';

/**
 * Maps items through runs of the program, several at a time, since a run is mostly waiting. After a failure no more are
 * begun, and it is thrown once the others have ended, so that no process is left behind.
 */
export async function sideBySide<Item, Result>(
  { program }: RunContext,
  items: readonly Item[],
  run: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const failures: unknown[] = [];
  const waiting = items.entries();
  async function work(): Promise<void> {
    for (const [index, item] of waiting) {
      if (failures.length > 0) return;
      results[index] = await run(item);
    }
  }
  await Promise.all(Array.from({ length: program.parallel }, () => work().catch((error) => failures.push(error))));
  if (failures.length > 0) throw failures[0];
  return results;
}
