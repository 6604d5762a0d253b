import { groupKind, type KubeObject } from '#kube';
import type { Evidence } from '../findings/finding.js';
import { findFindings } from '../findings/index.js';
import type { HistoryEvent, HistorySource, Stretch } from '../history-event.js';
import { namesKind, sameKind } from '../kind-names.js';
import type { KubernetesEvent } from '../kubernetes-events.js';
import type { BodyAdvice } from '../missing-bodies.js';
import { printable } from '../printable.js';
import type { RecordHead, RecordStore } from '../record.js';
import { sequenceAt } from '../state.js';
import {
  adviceOn,
  allWarnings,
  bodyAdviceOf,
  narrowed,
  readingWarnings,
  summarise,
  type LogSummary,
} from '../summary.js';
import type { Tally } from '../tally.js';
import { windowOf, type Bounds, type Window } from '../window.js';
import { withChanges, type EventView } from './changes.js';
import type { Entry } from './entry.js';
import { changingManager, hasWritten, mainManager } from './managers.js';
import { loadObjects, standsAlone } from './objects.js';
import { compareText } from './order.js';
import { buildTimeline, type Timeline } from './timeline.js';

export interface EventFilter {
  /** A kind, its plural or a short name, in any case, with or without its group. */
  kind?: string;
  namespace?: string;
  name?: string;
  actor?: string;
}

/** An event without its bodies. `id` is the object's `objectId`. */
export type OutlineEntry = Readonly<
  Pick<Entry, 'sequence' | 'time' | 'id' | 'ref' | 'action' | 'actor' | 'gone' | 'bodiless' | 'refusal'>
>;

const ENTRIES_PER_LOAD = 500;

/** A fixed log in replay order. It holds an outline of the events, and fetches bodies when they are asked for. */
export class History implements HistorySource {
  private readonly entries: Entry[];
  private readonly secretNumbers = new Map<string, number>();
  private loggedKinds?: string[];
  private advice?: BodyAdvice;
  private summarised?: Promise<LogSummary>;
  /** Kept for the state's next page. */
  private lastState?: { sequence: number; sorted: Entry[] };

  private constructor(
    private readonly store: RecordStore,
    readonly tally: Tally,
    private readonly timeline: Timeline,
    private readonly recordCount: number,
    private readonly reported: readonly KubernetesEvent[],
  ) {
    this.entries = timeline.entries;
    for (const { record } of this.entries) {
      for (const hash of record.head.secrets ?? []) {
        if (!this.secretNumbers.has(hash)) this.secretNumbers.set(hash, this.secretNumbers.size + 1);
      }
    }
  }

  static async open(store: RecordStore, tally: Tally, kubernetesEvents: KubernetesEvent[] = []): Promise<History> {
    const heads = store.heads();
    const load = async (entry: Entry): Promise<KubeObject | undefined> =>
      (await loadObjects([entry], store, new Map())).get(entry);
    const timeline = await buildTimeline(heads, tally, load);
    const history = new History(store, tally, timeline, heads.length, kubernetesEvents);
    await history.inferActors();
    return history;
  }

  /** The event with sequence number n is at index n - 1. */
  get outline(): readonly OutlineEntry[] {
    return this.entries;
  }

  /** What could not be read, or had to be guessed. */
  get warnings(): string[] {
    return readingWarnings(this.timeline, this.tally);
  }

  /** Those, and what cannot be rebuilt. */
  get allWarnings(): string[] {
    return allWarnings(this.timeline, this.tally);
  }

  get bodyAdvice(): BodyAdvice {
    return (this.advice ??= bodyAdviceOf(this.timeline, this.tally));
  }

  adviceForMissingBodies(kind: string): string {
    return adviceOn(this.bodyAdvice, kind);
  }

  /** Says so if a filter names a kind that the log lacks, since an empty answer would not. */
  async filterWarnings({ kind }: EventFilter): Promise<string[]> {
    if (!kind) return [];
    const kinds = await this.kinds();
    if (kinds.some((logged) => this.isKind(kind, logged))) return [];
    return [printable(`The log has no kind named "${kind}". Its kinds: ${kinds.join(', ') || 'none'}.`)];
  }

  async kinds(writers?: readonly string[]): Promise<string[]> {
    const kindsOf = (entries: readonly Entry[]): string[] =>
      [...new Set(entries.map(({ ref }) => groupKind(ref)))].sort();
    if (writers) return kindsOf(writers.flatMap((actor) => this.entries.filter(this.matcher({ actor }))));
    this.loggedKinds ??= kindsOf(this.entries);
    return [...this.loggedKinds];
  }

  /** A kind that the log names only by its plural comes back spelled as it was asked for. */
  async events(kinds: readonly string[], stretch?: Stretch): Promise<HistoryEvent[]> {
    const respelled = new Map<string, string>();
    for (const guess of this.timeline.refs.guessed) {
      const asked = kinds.find((kind) => kind !== guess && sameKind(kind, guess));
      if (asked) respelled.set(guess, asked.split('.', 1)[0]!);
    }
    const wanted = new Set([...kinds, ...respelled.keys()]);
    const entries = stretch ? this.entriesOf(stretch) : this.entries;
    const events = await this.load(entries.filter(({ ref }) => wanted.has(groupKind(ref))));
    for (const event of events) {
      const kind = respelled.get(groupKind(event.ref));
      if (kind) event.ref = { ...event.ref, kind };
    }
    return events;
  }

  all(): Promise<HistoryEvent[]> {
    return this.load(this.entries);
  }

  async view(sequences: readonly number[]): Promise<EventView[]> {
    return (await this.load(sequences.flatMap((sequence) => this.entries[sequence - 1] ?? []))).map(withChanges);
  }

  /** Those about the chosen objects that went on within the window, oldest first. A database keeps its own apart. */
  kubernetesEvents(
    { kind, namespace, name }: EventFilter = {},
    { fromTime = '', toTime }: Partial<Window> = {},
  ): KubernetesEvent[] {
    const matches = this.matcher({ kind, namespace, name });
    return this.reported.filter(
      ({ ref, firstTime = '', time = '' }) =>
        time >= fromTime && firstTime <= (toTime ?? firstTime) && matches({ ref }),
    );
  }

  /** Filtered down to one object, this is that object's history as field diffs. */
  async page(
    query: EventFilter & { after?: number; last?: number; limit: number },
  ): Promise<{ items: EventView[]; next?: number }> {
    const matches = this.matcher(query);
    const found: number[] = [];
    const end = Math.min(query.last ?? Infinity, this.entries.length);
    for (let index = query.after ?? 0; index < end && found.length <= query.limit; index++) {
      if (matches(this.entries[index]!)) found.push(index + 1);
    }
    const items = await this.view(found.slice(0, query.limit));
    return found.length > query.limit ? { items, next: items.at(-1)?.sequence } : { items };
  }

  /** Sorted by `objectId`, from the one that follows `after`. An `actor` selects the objects that it wrote last. */
  async state(
    query: EventFilter & { at?: number | string; after?: string; limit?: number } = {},
  ): Promise<KubeObject[]> {
    const matches = this.matcher(query);
    const sequence = this.sequenceAt(query.at);
    if (this.lastState?.sequence !== sequence) {
      const sorted = [...this.latestAt(sequence).values()].sort((a, b) => compareText(a.id, b.id));
      this.lastState = { sequence, sorted };
    }
    const entries = this.lastState.sorted
      .filter((entry) => entry.id > (query.after ?? '') && matches(entry))
      .slice(0, query.limit);
    const objects = await loadObjects(entries, this.store, this.secretNumbers);
    return entries.map((entry) => objects.get(entry)!);
  }

  sequenceAt(at?: number | string): number {
    return sequenceAt(this.entries, at);
  }

  windowOf(bounds: Bounds): Window {
    return windowOf(this.entries, bounds);
  }

  /** Whether what a user typed names this `groupKind`. */
  isKind(typed: string, kind: string): boolean {
    return namesKind(typed, kind, this.timeline.refs.otherNames.get(kind));
  }

  matcher({ kind, namespace, name, actor }: EventFilter): (entry: Pick<OutlineEntry, 'ref' | 'actor'>) => boolean {
    const verdicts = new Map<string, boolean>();
    const isKind = (type: string): boolean =>
      verdicts.get(type) ?? verdicts.set(type, this.isKind(kind!, type)).get(type)!;
    return (entry) =>
      (!name || entry.ref.name === name) &&
      (!namespace || entry.ref.namespace === namespace) &&
      (!actor || entry.actor === actor || requestOf(entry as Entry).manager === actor) &&
      (!kind || isKind(groupKind(entry.ref)));
  }

  /** With a window, the events, objects and findings are those of that stretch. */
  summary(window?: Window): Promise<LogSummary> {
    return window ? this.summarise(window) : (this.summarised ??= this.summarise());
  }

  /** The positions of the records that the state at this time, and all that follows it, is built from. */
  neededFrom(time: string): number[] {
    const cut = this.entries.some((entry) => entry.time) ? this.sequenceAt(time) : 0;
    const positions = new Set<number>();
    const need = ({ record }: Entry): void => {
      positions.add(record.position);
      if (record.request) positions.add(record.request.position);
    };
    this.entries.slice(cut).forEach(need);
    for (const latest of this.latestAt(cut).values()) {
      for (let entry: Entry | undefined = latest; entry; entry = standsAlone(entry) ? undefined : entry.previous) {
        need(entry);
      }
    }
    return [...positions].sort((a, b) => a - b);
  }

  /** The first event that the records which arrived last gave rise to. Past the end, if there is none. */
  firstFromLast(records: number): number {
    const oldRecords = this.recordCount - records;
    const first = this.entries.find(({ record, action }) => record.position >= oldRecords && action !== 'exists');
    return first?.sequence ?? this.entries.length + 1;
  }

  /** What the detectors of findings work on. */
  evidence(window?: Window): Evidence {
    const { first = 1, last = this.entries.length, toTime } = window ?? {};
    const lastKnown = [this.tally.to, this.tally.observedAt].sort().findLast(Boolean);
    const isCutShort = toTime ? toTime < (lastKnown ?? '') : last < this.entries.length;
    return {
      entries: first === 1 && last === this.entries.length ? this.entries : this.entries.slice(first - 1, last),
      earlier: this.entries.slice(0, Math.min(first - 1, last)),
      endTime: isCutShort ? toTime : lastKnown,
      load: (clues) => this.load(clues.map(({ sequence }) => this.entries[sequence - 1]!)),
    };
  }

  private async summarise(window?: Window): Promise<LogSummary> {
    const { first = 1, last = this.entries.length } = window ?? {};
    const findings = await findFindings(this.evidence(window));
    const summary = summarise(this.timeline, this.tally, this.latestAt(last).size, findings);
    return window ? narrowed(summary, this.entries.slice(first - 1, last), window) : summary;
  }

  private entriesOf({ first, last }: Stretch): Entry[] {
    const latest = this.latestAt(first - 1);
    const outdates = ({ id, sequence, bodiless }: Entry): boolean =>
      bodiless === true && sequence > (latest.get(id)?.sequence ?? Infinity);
    const state = this.entries.slice(0, first - 1).filter((entry) => latest.get(entry.id) === entry || outdates(entry));
    return state.concat(this.entries.slice(first - 1, last));
  }

  private latestAt(sequence: number): Map<string, Entry> {
    const latest = new Map<string, Entry>();
    for (const entry of sequence >= this.entries.length ? this.entries : this.entries.slice(0, sequence)) {
      if (entry.gone) latest.delete(entry.id);
      else if (entry.result) latest.set(entry.id, entry);
    }
    return latest;
  }

  private async load(entries: readonly Entry[]): Promise<HistoryEvent[]> {
    const wanted = entries.flatMap((entry) => [entry.previous, entry]);
    const objects = await loadObjects(wanted, this.store, this.secretNumbers);
    return entries.map((entry) => eventOf(entry, objects));
  }

  /** A watch stream names no user, but an object's `managedFields` tell who wrote it. */
  private async inferActors(): Promise<void> {
    const managed = this.entries.filter(
      ({ actor, action, result, record }) =>
        record.head.managed && (!actor || record.request) && result && action !== 'delete',
    );
    for (let start = 0; start < managed.length; start += ENTRIES_PER_LOAD) {
      for (const { sequence, before, after } of await this.load(managed.slice(start, start + ENTRIES_PER_LOAD))) {
        const entry = this.entries[sequence - 1]!;
        const manager = before ? changingManager(before, after!) : mainManager(after!);
        if (!entry.actor) entry.actor = manager;
        // GKE logs no `fieldManager`, so the request alone gives only the client's name.
        else if (!before || hasWritten(manager, before, after!)) entry.manager = manager;
      }
    }
  }
}

/** What is inferred from a record shares its place in the file, but not its request. */
function requestOf({ record, actor, action, manager }: Entry): Pick<RecordHead, 'manager' | 'subresource'> {
  const { head } = record.request ?? record;
  if (actor !== head.actor || action === 'exists') return {};
  return { manager: manager ?? head.manager, subresource: head.subresource };
}

function eventOf(entry: Entry, objects: Map<Entry, KubeObject>): HistoryEvent {
  const { sequence, time, actor, action, ref, gone, refusal, bodiless, previous } = entry;
  const { file, line } = entry.record.head;
  const { manager, subresource } = requestOf(entry);
  const [before, after] = [previous && action !== 'create' ? objects.get(previous) : undefined, objects.get(entry)];
  const event = {
    sequence,
    time,
    file,
    line,
    actor,
    manager,
    action,
    ref,
    subresource,
    before,
    after,
    gone,
    refusal,
    bodiless,
  };
  return Object.fromEntries(
    Object.entries(event).filter(([, value]) => value !== undefined),
  ) as unknown as HistoryEvent;
}
