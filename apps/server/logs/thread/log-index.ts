import { History, type Tally } from '#events';
import { Turns } from '../../database/turns.js';
import { logChanged, type Prefix } from '../store/prefix.js';
import type { Remote } from './channel.js';
import type { Host } from './host.js';
import { blocksOf, StoredRecords } from './stored-records.js';

export interface Snapshot extends Prefix {
  version: number;
  tally: Tally;
}

/** One for a replay's fixed prefix, and one for whoever looks at the growing log meanwhile. */
const HISTORIES_KEPT = 2;

/** What a thread remembers of one log. As the log grows, only its new heads are read. */
export class LogIndex {
  private readonly turns = new Turns();
  private readonly histories = new Map<string, History>();
  private current?: { generation: number; stored: StoredRecords };

  get size(): number {
    return this.current?.stored.heads.length ?? 0;
  }

  /** Takes over the heads of an upload, which are in memory already. */
  adopt(stored: StoredRecords): void {
    for (const block of stored.blocks) block.revision = stored.heads.length;
    this.current = { generation: 0, stored };
  }

  /** Holds at least the prefix. */
  records(host: Remote<Host>, prefix: Prefix): Promise<StoredRecords> {
    return this.turns.take(async () => {
      if (this.current?.generation !== prefix.generation) {
        this.histories.clear();
        this.current = { generation: prefix.generation, stored: new StoredRecords(host.bodies) };
      }
      const { stored } = this.current;
      if (stored.heads.length < prefix.records)
        for await (const { heads, ...place } of blocksOf(host, prefix, stored.blocks.at(-1))) stored.add(place, heads);
      if (stored.heads.length >= prefix.records) return stored;
      this.current = undefined;
      throw logChanged();
    });
  }

  async history(host: Remote<Host>, snapshot: Snapshot): Promise<History> {
    const stored = await this.records(host, snapshot);
    return this.turns.take(async () => {
      const name = `${snapshot.version}/${snapshot.revision}`;
      const known = this.histories.get(name);
      this.histories.delete(name);
      for (const old of [...this.histories.keys()].reverse().slice(HISTORIES_KEPT - 1)) this.histories.delete(old);
      const history = known ?? (await History.open(stored.prefix(snapshot.records), snapshot.tally));
      this.histories.set(name, history);
      return history;
    });
  }
}
