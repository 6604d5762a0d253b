import { History } from '#events';
import { Turns } from '../../database/turns.js';
import { MAX_LAG_MS, mayLag } from '../lag.js';
import { blocksOf, type BlockSource, logChanged, type Prefix, type Snapshot } from '../store/blocks.js';
import { StoredRecords } from './stored-records.js';

interface Opened extends Pick<Snapshot, 'generation' | 'revision' | 'version'> {
  history: History;
  atMs: number;
}

/** What a reader remembers of one log. As the log grows, only its new heads are read. */
export class LogIndex {
  private readonly openings = new Turns();
  /** A replay's fixed prefix, and the growing log that someone looks at meanwhile. Only one if the log is large. */
  private opened: Opened[] = [];
  private newest?: Snapshot;
  private current?: { generation: number; stored: StoredRecords };

  constructor(private readonly source: BlockSource) {}

  get size(): number {
    return this.current?.stored.heads.length ?? 0;
  }

  /** Of exactly this snapshot. */
  history(snapshot: Snapshot): Promise<History> {
    const isSame = (known: Opened): boolean =>
      known.version === snapshot.version && known.revision === snapshot.revision;
    return this.openings.take(async () => this.opened.find(isSame)?.history ?? this.open(snapshot));
  }

  /** Of this snapshot or a later one, so that requests which queue behind one another share the work. */
  latest(snapshot: Snapshot): Promise<History> {
    if (snapshot.version >= (this.newest?.version ?? 0)) this.newest = snapshot;
    const isRecent = ({ generation, revision, atMs }: Opened): boolean =>
      generation === snapshot.generation &&
      (revision >= snapshot.revision || (mayLag({ records: revision }) && Date.now() - atMs < MAX_LAG_MS));
    return this.openings.take(async () => {
      const recent = this.opened.filter(isRecent).sort((a, b) => b.revision - a.revision);
      return recent[0]?.history ?? this.open(this.newest!);
    });
  }

  private async open(snapshot: Snapshot): Promise<History> {
    const { generation, revision, version, records, tally } = snapshot;
    this.opened = mayLag(snapshot) ? [] : this.opened.filter((known) => known.generation === generation).slice(-1);
    const history = await History.open((await this.records(snapshot)).prefix(records), tally);
    this.opened.push({ generation, revision, version, history, atMs: Date.now() });
    return history;
  }

  /** Holds at least the prefix. */
  private async records(prefix: Prefix): Promise<StoredRecords> {
    if (this.current?.generation !== prefix.generation)
      this.current = { generation: prefix.generation, stored: new StoredRecords(this.source) };
    const { stored } = this.current;
    if (stored.heads.length < prefix.records)
      for await (const block of blocksOf(this.source, prefix, stored.lastBlock)) stored.add(block);
    if (stored.heads.length >= prefix.records) return stored;
    this.current = undefined;
    throw logChanged();
  }
}
