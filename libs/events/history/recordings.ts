import { groupKind } from '#kube';
import { versionOf } from '../record.js';
import { watchedUntil, type Tally } from '../tally.js';
import { groupBy, scopeOf, type Placed } from './entry.js';
import { compareText } from './order.js';
import { couldCause, followsGap, pairRequests, timeMsOf, WATCH_DELAY_MS, type WatchedChange } from './requests.js';

interface Stretch {
  fromMs: number;
  toMs: number;
}

/**
 * Merges watch streams with an audit log that lacks bodies. The stream says what changed, and the audit log who asked.
 * A request is dropped only if the stream shows its result, or was following its object and so shows that it had none.
 */
export class Recordings {
  /** The audited requests that need no event of their own. */
  readonly covered = new Set<Placed>();
  private readonly followed = new Map<string, Stretch[]>();
  private readonly lastInFile = new Map<string, string>();
  private readonly lastOfKind = new Map<string, string>();
  private readonly filesOfKind = new Map<string, Set<string>>();

  constructor(
    objects: Map<string, Placed[]>,
    private readonly tally: Tally,
  ) {
    if (!tally.sources.includes('watch')) return;
    const records = [...objects.values()].flat();
    for (const record of records) if (record.head.source === 'watch') this.noteStream(record);
    const collectionDeletions = groupBy(
      records.filter((record) => isBodilessRequest(record) && record.head.operation === 'delete-collection'),
      scopeOf,
    );
    const creations: WatchedChange[] = [];
    for (const [id, group] of objects) {
      const changes = changesOf(group);
      if (changes.length === 0) continue;
      this.followed.set(id, this.stretchesOf(changes));
      const unaudited = withoutAudited(changes, group);
      this.merge(unaudited, group.filter(isBodilessRequest), collectionDeletions.get(scopeOf(group[0]!)) ?? []);
      creations.push(...unaudited.filter(({ record }) => record.head.operation === 'create' && !record.request));
    }
    this.mergeGeneratedNames(creations, records);
  }

  /** Whether a stream shows what became of this object when the request was made. */
  shows(id: string, request: Placed): boolean {
    const stretches = this.followed.get(id);
    if (!stretches) return false;
    const requestMs = timeMsOf(request);
    return Number.isNaN(requestMs) || stretches.some(({ fromMs, toMs }) => fromMs <= requestMs && requestMs <= toMs);
  }

  private noteStream({ head: { file, time = '' }, ref }: Placed): void {
    const kind = groupKind(ref);
    if (time > (this.lastInFile.get(file) ?? '')) this.lastInFile.set(file, time);
    if (time > (this.lastOfKind.get(kind) ?? '')) this.lastOfKind.set(kind, time);
    this.filesOfKind.set(kind, (this.filesOfKind.get(kind) ?? new Set<string>()).add(file));
  }

  /** The last sign that the kind was being watched. Unless heartbeats name their kinds, any line of its files is one. */
  private endMsOf(kind: string): number {
    const heartbeat = watchedUntil(this.tally, { kind });
    const files = heartbeat ? [] : [...(this.filesOfKind.get(kind) ?? [])];
    const signs = files.flatMap((file) => [this.lastInFile.get(file), watchedUntil(this.tally, { file })]);
    const last = [heartbeat, this.lastOfKind.get(kind), ...signs].sort().findLast(Boolean);
    return last ? Date.parse(last) : -Infinity;
  }

  private stretchesOf(changes: WatchedChange[]): Stretch[] {
    const last = changes.at(-1)!.record;
    const endMs = this.endMsOf(groupKind(last.ref));
    // A stream without times is dated by the times inside its objects, which are cut to the second.
    if (!isTimed(changes)) return [{ fromMs: -Infinity, toMs: endMs + WATCH_DELAY_MS }];
    const stretches: Stretch[] = [];
    for (const change of changes) {
      const atMs = timeMsOf(change.record);
      const open = change.previous && !followsGap(change) ? stretches.at(-1) : undefined;
      if (open) open.toMs = atMs;
      else stretches.push({ fromMs: atMs - WATCH_DELAY_MS, toMs: atMs });
    }
    // What was written just before the recorder stopped may not have reached it.
    const lastStretch = stretches.at(-1)!;
    if (last.head.operation !== 'removed') lastStretch.toMs = Math.max(lastStretch.toMs, endMs - WATCH_DELAY_MS);
    return stretches;
  }

  private merge(changes: WatchedChange[], own: Placed[], collectionDeletions: Placed[]): void {
    const requests = [...own, ...collectionDeletions].filter(({ head }) => head.time).sort(byTime);
    if (requests.length > 0) pairRequests(changes, requests);
    for (const { record } of changes) if (record.request?.id === record.id) this.covered.add(record.request);
    if (!isTimed(changes)) this.mergeByCount(changes, own);
    for (const request of own) if (this.shows(request.id, request)) this.covered.add(request);
    if (isTimed(changes)) return;
    // What a stream without times does not account for came after its end.
    const lastOrder = changes.at(-1)!.record.order;
    const later = own.filter((request) => !this.covered.has(request) && request.order < lastOrder).sort(byTime);
    later.forEach((request, index) => (request.order = lastOrder + (index + 1) / (later.length + 1) / 8));
  }

  /** With no time to go by, each change accounts for one request. Its user is known only if none is left over. */
  private mergeByCount(changes: WatchedChange[], requests: Placed[]): void {
    const left = requests.filter((request) => !this.covered.has(request)).sort(byTime);
    const hasCreation = left.some(({ head }) => head.operation === 'create');
    const unexplained = changes.filter(({ record, previous }) => !record.request && (previous || hasCreation));
    const isOneForOne =
      left.length === unexplained.length && left.every((request, index) => couldCause(request, unexplained[index]!));
    left.slice(0, unexplained.length).forEach((request, index) => {
      this.covered.add(request);
      if (isOneForOne) unexplained[index]!.record.request = request;
    });
  }

  /** A create with `generateName` names no object, so it may be any creation of its kind that nothing else explains. */
  private mergeGeneratedNames(creations: WatchedChange[], records: Placed[]): void {
    const nameless = records.filter(
      (record) => isBodilessRequest(record) && record.head.operation === 'create' && !record.ref.name,
    );
    const creationsByScope = groupBy(creations, ({ record }) => scopeOf(record));
    for (const [scope, requests] of groupBy(nameless, scopeOf)) {
      const changes = (creationsByScope.get(scope) ?? []).sort((a, b) => byVersion(a.record, b.record));
      pairRequests(changes, requests.filter(({ head }) => head.time).sort(byTime));
      for (const { record } of changes) if (record.request) this.covered.add(record.request);
    }
  }
}

function isBodilessRequest({ head }: Placed): boolean {
  return head.source === 'audit' && head.operation !== 'seen' && !head.refusal && head.form !== 'object';
}

const byTime = (a: Placed, b: Placed): number => compareText(a.head.time ?? '', b.head.time ?? '');
const byVersion = (a: Placed, b: Placed): number => versionOf(a.head) - versionOf(b.head) || 0;
const isTimed = (changes: WatchedChange[]): boolean => changes.every(({ record }) => record.head.time);

/** In order, and without the states that overlapping streams show twice. */
function changesOf(group: Placed[]): WatchedChange[] {
  const changes: WatchedChange[] = [];
  for (const record of group.filter(({ head }) => head.source === 'watch').sort(byVersion)) {
    const last = changes.at(-1)?.record.head;
    const previous = last?.operation === 'removed' ? undefined : last;
    if (previous?.digest !== record.head.digest || record.head.operation === 'removed')
      changes.push({ record, previous });
  }
  return changes;
}

/** Leaves out the changes that the audit log holds whole. */
function withoutAudited(changes: WatchedChange[], group: Placed[]): WatchedChange[] {
  const audited = group.filter(({ head }) => head.source === 'audit' && head.form === 'object');
  const versions = new Set(audited.flatMap(({ head }) => (head.operation === 'seen' ? [] : head.resourceVersion)));
  return changes.filter(({ record }) => !versions.has(record.head.resourceVersion));
}
