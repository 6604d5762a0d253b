import { History, type Tally } from '#events';
import type { Remote } from '#processes';
import { Turns } from '../../database/turns.js';
import { MAX_LAG_MS, mayLag } from '../lag.js';
import { logChanged, type Prefix } from '../store/prefix.js';
import type { Host } from './host.js';
import { blocksOf, StoredRecords } from './stored-records.js';

export interface Snapshot extends Prefix {
  version: number;
  tally: Tally;
}

interface Opened extends Pick<Snapshot, 'generation' | 'revision' | 'version'> {
  history: History;
  atMs: number;
}

/** What a thread remembers of one log. As the log grows, only its new heads are read. */
export class LogIndex {
  private readonly turns = new Turns();
  private readonly openings = new Turns();
  /** A replay's fixed prefix, and the growing log that someone looks at meanwhile. Only one if the log is large. */
  private opened: Opened[] = [];
  private newest?: Snapshot;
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

  /** Of exactly this snapshot. */
  history(host: Remote<Host>, snapshot: Snapshot): Promise<History> {
    const isSame = (known: Opened): boolean =>
      known.version === snapshot.version && known.revision === snapshot.revision;
    return this.openings.take(async () => this.opened.find(isSame)?.history ?? this.open(host, snapshot));
  }

  /** Of this snapshot or a later one, so that requests which queue behind one another share the work. */
  latest(host: Remote<Host>, snapshot: Snapshot): Promise<History> {
    if (snapshot.version >= (this.newest?.version ?? 0)) this.newest = snapshot;
    const isRecent = ({ generation, revision, atMs }: Opened): boolean =>
      generation === snapshot.generation &&
      (revision >= snapshot.revision || (mayLag({ records: revision }) && Date.now() - atMs < MAX_LAG_MS));
    return this.openings.take(async () => {
      const recent = this.opened.filter(isRecent).sort((a, b) => b.revision - a.revision);
      return recent[0]?.history ?? this.open(host, this.newest!);
    });
  }

  private async open(host: Remote<Host>, snapshot: Snapshot): Promise<History> {
    const { generation, revision, version, records, tally } = snapshot;
    this.opened = mayLag(snapshot) ? [] : this.opened.filter((known) => known.generation === generation).slice(-1);
    const history = await History.open((await this.records(host, snapshot)).prefix(records), tally);
    this.opened.push({ generation, revision, version, history, atMs: Date.now() });
    return history;
  }
}
