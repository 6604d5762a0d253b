/** Halves a group that is known to block down to the items that block by themselves, in about `mostTries` tries. */
export async function narrowBlockers<T>(
  group: T[],
  blocks: (items: T[]) => Promise<boolean>,
  mostTries: number,
): Promise<T[]> {
  let tries = 0;
  async function narrow(items: T[]): Promise<T[]> {
    if (items.length <= 1) return items;
    const middle = Math.ceil(items.length / 2);
    const found: T[] = [];
    for (const half of [items.slice(0, middle), items.slice(middle)]) {
      if (tries >= mostTries && found.length > 0) break;
      tries++;
      if (await blocks(half)) found.push(...(await narrow(half)));
    }
    return found;
  }
  return narrow(group);
}
