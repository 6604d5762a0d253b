/** Runs work one piece at a time, in the order asked. A failure does not hold up what follows. */
export class Turns {
  private last: Promise<unknown> = Promise.resolve();

  take<T>(work: () => Promise<T>): Promise<T> {
    const result = this.last.then(work);
    this.last = result.then(
      () => {},
      () => {},
    );
    return result;
  }
}

/** The same for each key by itself. */
export class TurnsByKey {
  private readonly busy = new Map<string, { turns: Turns; waiting: number }>();

  async take<T>(key: string, work: () => Promise<T>): Promise<T> {
    const line = this.busy.get(key) ?? { turns: new Turns(), waiting: 0 };
    this.busy.set(key, line);
    line.waiting++;
    try {
      return await line.turns.take(work);
    } finally {
      line.waiting--;
      if (line.waiting === 0) this.busy.delete(key);
    }
  }
}
