import { type BodyAdvice, emptyTally, type EventFilter, type History, type LogSummary, type Window } from '#events';
import type { Remote } from '#processes';
import type { DiffQuery, EventsQuery, KubernetesEventsQuery, StateQuery, TimelineQuery } from '../schemas.js';
import { Appender } from './appender.js';
import { Draft } from './draft.js';
import { chunksOf } from './event-chunks.js';
import type { Finished, Host, Remarks } from './host.js';
import { LogIndex, type Snapshot } from './log-index.js';
import { diffPage, eventsPage, statePage } from './queries.js';
import { receive, type Received, type Reading } from './receive.js';
import { timelineOf } from './timeline.js';

interface Asked<Query, Position> {
  snapshot: Snapshot;
  query: Query;
  after?: Position;
}

interface Created extends Remarks {
  segment: Finished;
  summary: LogSummary;
  firstFile?: string;
}

/** `segment` replaces the log's segments up to `revision`. */
interface Trimmed {
  segment: Finished;
  revision: number;
  dropped: number;
}

async function encoded(answer: object, history: History, filter: EventFilter): Promise<Uint8Array> {
  const warnings = await history.filterWarnings(filter);
  return new TextEncoder().encode(JSON.stringify(warnings.length > 0 ? { ...answer, warnings } : answer));
}

/** What a thread does for the one log that it serves. */
export class Tasks {
  private readonly index = new LogIndex();
  private readonly appender = new Appender();

  static heldRecords({ index, appender }: Tasks): number {
    return index.size + appender.size;
  }

  /** The summary is made before the log is published, so a log that cannot be indexed is never stored. */
  async create(input: Reading & { logId: string; empty: boolean }, host: Remote<Host>): Promise<Created> {
    const nothing = (): Received => ({ draft: new Draft(host), tally: emptyTally(), kubernetesEvents: [] });
    const { draft, tally, kubernetesEvents, firstFile } = input.empty ? nothing() : await receive(host, input);
    await draft.flush();
    const segment = await draft.finish();
    const { records } = segment;
    this.index.adopt(draft.stored);
    const snapshot = { logId: input.logId, generation: 0, version: 0, revision: records, records, tally };
    return { segment, tally, kubernetesEvents, firstFile, summary: await this.summary(snapshot, host) };
  }

  async append(reading: Reading, host: Remote<Host>): Promise<number> {
    const { draft, tally, kubernetesEvents } = await receive(host, reading, true);
    return this.appender.append(host, draft, { tally, kubernetesEvents });
  }

  /** Rewrites the segments as far as the last one that loses a record. */
  async trim(
    { snapshot, before }: { snapshot: Snapshot; before: string },
    host: Remote<Host>,
  ): Promise<Trimmed | undefined> {
    const stored = await this.index.records(host, snapshot);
    const needed = (await this.index.history(host, snapshot)).neededFrom(before);
    const dropped = snapshot.records - needed.length;
    if (dropped === 0) return undefined;
    let lastDropped = snapshot.records - 1;
    for (let i = needed.length - 1; needed[i] === lastDropped; i--) lastDropped--;
    const { revision } = stored.blockOf(lastDropped);
    const kept = needed.filter((position) => stored.blockOf(position).revision <= revision);
    return { segment: await (await Draft.copy(host, stored, kept)).finish(), revision, dropped };
  }

  async summary(snapshot: Snapshot, host: Remote<Host>): Promise<LogSummary> {
    return (await this.index.history(host, snapshot)).summary();
  }

  async kinds(snapshot: Snapshot, host: Remote<Host>): Promise<string[]> {
    return (await this.index.history(host, snapshot)).kinds();
  }

  async notes(snapshot: Snapshot, host: Remote<Host>): Promise<{ warnings: string[]; bodyAdvice: BodyAdvice }> {
    const { warnings, bodyAdvice } = await this.index.history(host, snapshot);
    return { warnings, bodyAdvice };
  }

  async send({ snapshot, kinds }: { snapshot: Snapshot; kinds: readonly string[] }, host: Remote<Host>): Promise<void> {
    const history = await this.index.history(host, snapshot);
    for (const chunk of chunksOf(await history.events(kinds))) await host.deliver(chunk);
  }

  async events(
    { snapshot, query, after, kubernetesEvents }: Asked<EventsQuery, number> & Partial<Remarks>,
    host: Remote<Host>,
  ): Promise<Uint8Array> {
    const history = await this.index.latest(host, snapshot);
    return encoded({ ...(await eventsPage(history, query, after)), kubernetesEvents }, history, query);
  }

  async state({ snapshot, query, after }: Asked<StateQuery, string>, host: Remote<Host>): Promise<Uint8Array> {
    const history = await this.index.latest(host, snapshot);
    return encoded(await statePage(history, query, after), history, query);
  }

  async diff({ snapshot, query, after }: Asked<DiffQuery, string>, host: Remote<Host>): Promise<Uint8Array> {
    return new TextEncoder().encode(await diffPage(await this.index.latest(host, snapshot), query, after));
  }

  /** What only the history knows of a query for Kubernetes Events: the times of its points, and its CRDs' short names. */
  async resolve(
    { snapshot, query, kinds }: { snapshot: Snapshot; query: KubernetesEventsQuery; kinds: string[] },
    host: Remote<Host>,
  ): Promise<Window & { kinds?: string[] }> {
    const history = await this.index.latest(host, snapshot);
    const { kind: typed } = query;
    return {
      ...history.windowOf(query),
      kinds: typed ? kinds.filter((kind) => history.isKind(typed, kind)) : undefined,
    };
  }

  async timeline({ snapshot, query, after }: Asked<TimelineQuery, number>, host: Remote<Host>): Promise<Uint8Array> {
    const history = await this.index.latest(host, snapshot);
    return encoded(timelineOf(history, query, after), history, query);
  }
}
