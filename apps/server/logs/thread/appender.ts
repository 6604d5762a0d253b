import { countDuplicates, type RecordHead, type Tally } from '#events';
import type { Remote } from '#processes';
import { Turns } from '../../database/turns.js';
import type { Prefix } from '../store/prefix.js';
import { Draft } from './draft.js';
import type { Host, Remarks } from './host.js';
import { blocksOf } from './stored-records.js';

const MAX_ATTEMPTS = 100;

/** Adds drafts to one log, less the records that it already has. Other servers may be appending to it too. */
export class Appender {
  private readonly turns = new Turns();
  private readonly keys = new Set<string>();
  /** When the log first shows each uid. */
  private readonly firstShown = new Map<string, string>();
  private generation = 0;
  private lastBlock?: { revision: number; number: number };

  get size(): number {
    return this.keys.size;
  }

  /** Resolves, with the number of new records, once they are durable. */
  append(host: Remote<Host>, draft: Draft, added: Remarks): Promise<number> {
    return this.turns.take(async () => {
      for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        const base = await host.currentPrefix();
        await this.learnKeys(host, base);
        draft = await this.withoutKnown(host, draft, added.tally);
        const segment = await draft.finish();
        if (await host.commitAppend(base, segment, added)) return segment.records;
      }
      throw new Error(`Other servers changed the log during each of ${MAX_ATTEMPTS} attempts to append.`);
    });
  }

  private async learnKeys(host: Remote<Host>, prefix: Prefix): Promise<void> {
    if (prefix.generation !== this.generation) {
      this.generation = prefix.generation;
      this.lastBlock = undefined;
      this.keys.clear();
      this.firstShown.clear();
    }
    for await (const { revision, number, heads } of blocksOf(host, prefix, this.lastBlock)) {
      for (const head of heads) this.learn(head);
      this.lastBlock = { revision, number };
    }
  }

  private learn({ key, source, form, uid, time }: RecordHead): void {
    this.keys.add(key);
    if (source !== 'audit' || form !== 'object' || !uid || !time) return;
    if (time < (this.firstShown.get(uid) ?? '~')) this.firstShown.set(uid, time);
  }

  /** A read matters only if nothing earlier shows its object. Otherwise every List would be stored again. */
  private isKnown({ key, source, operation, uid = '', time = '' }: RecordHead): boolean {
    return (
      this.keys.has(key) || (source === 'audit' && operation === 'seen' && time >= (this.firstShown.get(uid) ?? '~'))
    );
  }

  private async withoutKnown(host: Remote<Host>, draft: Draft, tally: Tally): Promise<Draft> {
    const { records } = await draft.finish();
    const fresh = draft.stored.heads.flatMap((head, position) => (this.isKnown(head) ? [] : [position]));
    if (fresh.length === records) return draft;
    countDuplicates(tally, records - fresh.length);
    if (fresh.length > 0) await draft.flush();
    return Draft.copy(host, draft.stored, fresh);
  }
}
