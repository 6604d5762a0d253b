// Which of a history's objects each key depends on. The events of those alone are a history too, and a short one.
import type { HistoryEvent } from '#events';
import { groupKind, objectId, refId, type KubeObject } from '#kube';
import type { QueueKey } from './controller.js';
import { append, groupBy } from './lists.js';
import type { Invocation, Observation, Read } from './observation.js';
import { objectOf } from './queries.js';
import { ReadIndex } from './read-index.js';
import type { Schedule } from './schedule.js';

/** Up to this many events, trials on the whole history are quick and reach every point. */
const MOST_UNSLICED_EVENTS = 80;
/** An object that more keys use, or a handler's List that holds more items, is shared by all, and joins no slices. */
const MOST_USERS = 4;
const MOST_LISTED = 40;
/** How many of those a slice takes along all the same, so that they can get in each other's way. */
const NEIGHBOURS = 2;
const MOST_IDS = 2000;
const CRD = 'CustomResourceDefinition';

/** What some code has read or written: objects by id, and Lists by name. */
interface Reach {
  ids: Set<string>;
  lists: Set<string>;
}

export function isWorthSlicing({ initial, steps }: Schedule): boolean {
  return initial.length + steps.length > MOST_UNSLICED_EVENTS;
}

export function isIn(ids: ReadonlySet<string>, { ref }: HistoryEvent): boolean {
  return ref.kind === CRD || ids.has(refId(ref));
}

export function withOnly(schedule: Schedule, ids: ReadonlySet<string>): Schedule {
  const steps = schedule.steps.filter(({ event }) => isIn(ids, event));
  return { ...schedule, initial: schedule.initial.filter((event) => isIn(ids, event)), steps };
}

export function nameOfList({ kind, query }: Read): string {
  return `${kind} ${query?.namespace ?? ''} ${JSON.stringify(query?.labels ?? '')}`;
}

export class Dependencies {
  /** What a key did, whatever the names of its objects. */
  readonly shapes = new Map<QueueKey, string>();
  private readonly ofKey = new Map<QueueKey, Reach>();
  /** By the id of the object whose events they handled. */
  private readonly ofHandlers = new Map<string, Reach>();
  private readonly keys = new Map<string, QueueKey[]>();
  private readonly readerCounts = new Map<string, number>();
  private readonly writers = new Map<string, Set<QueueKey>>();
  /** An object's owners and its namespace. */
  private readonly above = new Map<string, string[]>();
  private readonly lists = new Map<string, Read>();
  private readonly members = new Map<string, Set<string>>();
  private readonly samples = new Map<string, string[]>();
  private readonly mostIds: number;

  /** Where reads cannot be seen, a key is taken to read all of its namespace, and of those that have no key. */
  constructor(seen: Observation, seesReads: boolean) {
    const versions = [...seen.initial.all(), ...seen.writes.map(objectOf)];
    for (const reconciles of groupBy(seen.reconciles, ({ key }) => key)) {
      const { key } = reconciles[0]!;
      const reach = this.reachOf(reconciles);
      this.ofKey.set(key, reach);
      for (const id of reach.ids) this.readerCounts.set(id, (this.readerCounts.get(id) ?? 0) + 1);
      this.shapes.set(key, [...new Set(reconciles.map(shapeOf))].join('\n'));
      append(this.keys, key.id, key);
    }
    if (!seesReads) this.presumeReads(seen, versions);
    for (const { id, by, handlings = [] } of seen.writes) {
      if (by?.key) this.writers.set(id, (this.writers.get(id) ?? new Set()).add(by.key));
      for (const { maps } of handlings)
        if (maps.length > 0) this.ofHandlers.set(id, this.reachOf(maps, this.ofHandlers.get(id)));
    }
    this.findMembers(versions);
    this.findOwners(versions);
    this.mostIds = Math.min(MOST_IDS, this.above.size / 2);
  }

  /** The ids of all that the key depends on. Nothing if that is most of the history. */
  sliceOf(key: QueueKey): Set<string> | undefined {
    const ids = new Set([key.id]);
    const keys = new Set<QueueKey>();
    const lists = new Set<string>();
    const take = (reach: Reach | undefined, mostListed = Infinity): void => {
      for (const id of reach?.ids ?? []) ids.add(id);
      for (const name of reach?.lists ?? []) {
        if (lists.has(name)) continue;
        const members = this.members.get(name) ?? new Set();
        const isWhole = members.size <= mostListed;
        if (isWhole) lists.add(name);
        for (const id of isWhole ? members : this.sampleOf(name)) ids.add(id);
      }
    };
    let present = 0;
    for (const id of ids) {
      if (this.above.has(id) && ++present > this.mostIds) return undefined;
      for (const other of [...(this.keys.get(id) ?? []), ...this.someWritersOf(id)]) {
        if (keys.has(other)) continue;
        keys.add(other);
        ids.add(other.id);
        take(this.ofKey.get(other));
      }
      const isShared = (this.readerCounts.get(id) ?? 0) > MOST_USERS;
      take(this.ofHandlers.get(id), isShared ? NEIGHBOURS : MOST_LISTED);
      for (const owner of this.above.get(id) ?? []) ids.add(owner);
    }
    return ids;
  }

  keysIn(ids: ReadonlySet<string>): QueueKey[] {
    return [...ids].flatMap((id) => this.keys.get(id) ?? []);
  }

  private someWritersOf(id: string): QueueKey[] {
    const writers = this.writers.get(id) ?? new Set();
    const some: QueueKey[] = [];
    for (const writer of writers) if (some.push(writer) === NEIGHBOURS && writers.size > MOST_USERS) break;
    return some;
  }

  /** Of a long List, the items of the rarest shapes: those are what a handler trips over. */
  private sampleOf(name: string): string[] {
    let sample = this.samples.get(name);
    if (sample) return sample;
    const shapesOf = (id: string): string | undefined =>
      this.keys
        .get(id)
        ?.map((key) => this.shapes.get(key))
        .join();
    const alike = groupBy(this.members.get(name) ?? [], shapesOf).sort((a, b) => a.length - b.length);
    sample = alike.slice(0, NEIGHBOURS).map(([first]) => first!);
    this.samples.set(name, sample);
    return sample;
  }

  private reachOf(invocations: readonly Invocation[], reach: Reach = { ids: new Set(), lists: new Set() }): Reach {
    for (const { reads, writes } of invocations) {
      for (const { id } of writes) reach.ids.add(id);
      for (const read of reads) {
        if (read.id) reach.ids.add(read.id);
        else this.addList(read, reach);
      }
    }
    return reach;
  }

  private addList(read: Read, reach: Reach): void {
    const name = nameOfList(read);
    reach.lists.add(name);
    if (!this.lists.has(name)) this.lists.set(name, { ...read, position: 0, items: [] });
  }

  private presumeReads({ requestedKinds, writes }: Observation, versions: KubeObject[]): void {
    const made = new Set(writes.filter(({ by, before }) => by && !before).map(({ id }) => id));
    const inputs = versions.filter((object) => requestedKinds.has(groupKind(object)) && !made.has(objectId(object)));
    const byNamespace = new Map<string | undefined, string[]>();
    for (const object of inputs)
      if (object.kind !== 'Namespace') append(byNamespace, object.metadata.namespace, objectId(object));
    const homes = new Set([...this.ofKey.keys()].map(({ ref }) => ref.namespace));
    const shared = [...byNamespace].flatMap(([namespace, ids]) => (homes.has(namespace) ? [] : ids));
    for (const [{ ref }, reach] of this.ofKey)
      for (const id of [...(byNamespace.get(ref.namespace) ?? []), ...shared.slice(0, MOST_LISTED)]) reach.ids.add(id);
  }

  /** A List depends on every object that it ever covered, also while nobody looked. */
  private findMembers(versions: KubeObject[]): void {
    const index = new ReadIndex<string>();
    for (const [name, read] of this.lists) index.set(name, [read]);
    for (const after of versions) {
      const id = objectId(after);
      index.outdatedBy({ kind: groupKind(after), id, after, position: 0 }, (name) =>
        this.members.set(name, (this.members.get(name) ?? new Set()).add(id)),
      );
    }
  }

  private findOwners(versions: KubeObject[]): void {
    const byUid = new Map(versions.map((object) => [object.metadata.uid, objectId(object)]));
    for (const object of versions) {
      const { namespace, ownerReferences = [] } = object.metadata;
      const owners = ownerReferences.flatMap(({ uid }) => byUid.get(uid) ?? []);
      if (namespace) owners.push(refId({ apiVersion: 'v1', kind: 'Namespace', name: namespace }));
      this.above.set(objectId(object), owners);
    }
  }
}

function shapeOf({ event, reads, requests, failure }: Invocation): string {
  const misses = reads.filter(({ items, implied }) => !implied && items.length === 0).map(({ kind }) => kind);
  const sent = requests.map(({ verb, ref, error }) => `${verb} ${ref.kind}${error ? ' refused' : ''}`);
  return [event?.action, event?.ref.kind, ...new Set(misses), ...new Set(sent), failure && 'fails'].join();
}
