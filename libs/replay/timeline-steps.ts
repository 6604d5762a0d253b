// One trial's observation as a list of steps, in the order that they happened.
import { changesBetween, type HistoryEvent } from '#events';
import { formatKey, isMap, overlaps, refId, refOf, type KubeObject } from '#kube';
import { actionOf, type FieldChange } from '#oracles';
import { groupBy, isRace, objectOf, touches } from '#trial';
import type { Choice, Invocation, Observation, Read, Request, Write } from '#trial';
import { WHAT_IF_FILE } from './exploration/what-if.js';
import type { Divergence } from './report.js';
import type { StepField, TimelineStep } from './timeline-types.js';

const MOST_FIELDS = 3;
const MOST_NAMES = 6;
const VALUE_CHARACTERS = 80;
const MESSAGE_CHARACTERS = 200;
/** Less than this between two steps is the time that requests take, and no wait. */
const LEAST_WAIT_MS = 1000;
const ABOUT_WATCHES = new Set(['missed-reconcile', 'unreverted-drift']);

/** Of steps between the same two writes: the end of what was running, then a fault, the watches, and what starts. */
const RANKS = { rest: 0, fault: 1, watch: 2, start: 3, write: 4 };

interface Placed {
  step: TimelineStep;
  /** How many writes came before it. */
  position: number;
  rank: number;
  /** Which of the reconciler's starts it belongs to. */
  start: number;
  atMs?: number;
}

export interface StepSource {
  seen: Observation;
  choices: readonly Choice[];
  seesReconciles: boolean;
  /** A List's order is noise unless a trial disturbs it. */
  showsLists: boolean;
  divergence: Pick<Divergence, 'kind' | 'changes'>;
}

export function stepsOf(source: StepSource): TimelineStep[] {
  return new StepFinder(source).steps();
}

class StepFinder {
  private readonly placed: Placed[] = [];
  private readonly seen: Observation;
  private readonly outsideWrites: Map<HistoryEvent | undefined, Write[]>;

  constructor(private readonly source: StepSource) {
    this.seen = source.seen;
    const groups = groupBy(
      this.seen.writes.filter(({ by }) => !by),
      ({ event }) => event,
    );
    this.outsideWrites = new Map(groups.map((writes) => [writes[0]?.event, writes]));
  }

  steps(): TimelineStep[] {
    this.addWrites();
    this.addReconciles();
    this.addWatches(this.addRelists());
    this.addRestarts();
    this.addExits();
    this.placed.sort((a, b) => a.position - b.position || a.start - b.start || a.rank - b.rank);
    const initial = this.seen.schedule.initial.map(({ ref, after }): TimelineStep => {
      return { type: 'exists', object: ref, fields: fieldsOf({ after }, this.source.divergence.changes) };
    });
    return [...initial, ...withWaits(this.placed)];
  }

  private addWrites(): void {
    const idleAfter = new Set(this.seen.checkpoints.map(({ event }) => event));
    const timings = this.source.choices.filter(({ perturbation }) => perturbation === 'timing');
    let previous: HistoryEvent | undefined;
    for (const write of this.seen.writes) {
      const { by, event, position, atMs } = write;
      const action = actionOf(write);
      const fields = action === 'delete' ? undefined : fieldsOf(write, this.source.divergence.changes);
      const change = { object: refOf(objectOf(write)), action, fields };
      let step: TimelineStep = { type: by && !write.collected ? 'write' : 'kubernetes', ...change };
      if (event && !by && !write.byStandIn && write.id === refId(event.ref)) {
        const { sequence, time, actor, file } = event;
        const isHurried = timings.some((choice) => 'after' in choice && choice.after === (previous?.sequence ?? 0));
        const isEarly = (event !== previous && isHurried && !idleAfter.has(previous)) || undefined;
        step = {
          type: 'event',
          ...change,
          sequence,
          time,
          actor,
          isWhatIf: file === WHAT_IF_FILE || undefined,
          isEarly,
        };
      }
      previous = event;
      this.placed.push({ step, position, rank: RANKS.write, start: Infinity, atMs });
    }
  }

  private addReconciles(): void {
    const { seen } = this;
    const ended = new Set<Invocation>(seen.reconciles);
    // One that a restart killed is known only by its writes.
    const killed = new Set(seen.writes.flatMap(({ by }) => (by?.key && !ended.has(by) ? by : [])));
    let lastEnd = 0;
    for (const reconcile of [...ended, ...killed].sort((a, b) => a.start - b.start)) {
      const { key, start, startedMs, writes } = reconcile;
      const earliest = Math.max(lastEnd, this.positionAt(reconcile));
      const position = Math.min(earliest, writes[0]?.position ?? Infinity);
      const isSeen = key !== undefined && this.source.seesReconciles;
      if (isSeen) {
        const step: TimelineStep = { type: 'reconcile', object: key.ref };
        this.placed.push({ step, position, rank: RANKS.start, start, atMs: startedMs });
      }
      const end = this.addCalls(reconcile, position, RANKS.start);
      if (isSeen) lastEnd = end;
    }
  }

  /** Adds what an invocation did besides its writes, and gives the position at its end. */
  private addCalls(invocation: Invocation, from: number, rank: number): number {
    const { start, failure, writes } = invocation;
    const requests = [...invocation.requests];
    let position = from;
    const add = (step: TimelineStep | undefined): void => {
      if (step) this.placed.push({ step, position, start, rank: position === from ? rank : RANKS.rest });
    };
    for (const read of invocation.reads) {
      if (!read.implied) add(this.staleRead(read, position));
      position = Math.max(position, read.position);
      if (!read.implied) add(this.listing(read));
      // Each write leaves one implied read. The failed reads before it leave none.
      else for (const request of requests.splice(0, requests.findIndex(isWrite) + 1)) add(this.outcomeOf(request));
    }
    for (const request of requests) {
      const version = request.object?.metadata.resourceVersion;
      const made = writes.find(({ resourceVersion }) => String(resourceVersion) === version);
      if (made) position = Math.max(position, made.position + 1);
      add(this.outcomeOf(request));
    }
    position = Math.max(position, (writes.at(-1)?.position ?? -1) + 1);
    if (failure && this.source.seesReconciles) {
      const isRetried = invocation.retryAtMs !== undefined;
      const message = failure.request ? undefined : cut(failure.message, MESSAGE_CHARACTERS);
      add({ type: 'failure', message, isRetried });
    }
    return position;
  }

  private staleRead(read: Read, position: number): TimelineStep | undefined {
    const unseen = this.seen.writes.slice(read.position, position).find((write) => touches(write, read));
    return unseen && { type: 'stale-read', object: refOf(objectOf(unseen)), action: actionOf(unseen) };
  }

  private listing({ query, items, type }: Read): TimelineStep | undefined {
    if (!query || items.length < 2 || !this.source.showsLists) return undefined;
    const names = items.slice(0, MOST_NAMES).map(({ metadata }) => formatKey(metadata));
    return { type: 'list', kind: type.kind, names, count: items.length };
  }

  private outcomeOf(request: Request): TimelineStep | undefined {
    const { verb, ref: object, error, injected, onStatus, unsavedStatus } = request;
    if (error) {
      const message = injected && !isRace(error) ? undefined : cut(error.message, MESSAGE_CHARACTERS);
      return { type: 'refusal', verb, object, message, isInjected: injected };
    }
    const losesStatus = this.source.divergence.kind === 'lost-status' && !onStatus && unsavedStatus !== undefined;
    return losesStatus ? { type: 'status-dropped', object, status: textOf(unsavedStatus) } : undefined;
  }

  /** Filters and map functions, where they matter. Broken watches deliver at the end of their `gaps`. */
  private addWatches(gaps: [from: number, to: number][]): void {
    const delivered = new Map(this.seen.writes.map((write) => [write.handlings, write]));
    for (const [handlings = [], write] of delivered) {
      const gap = gaps.find(([from, to]) => from <= write.position && write.position < to);
      const after = gap?.[1] ?? (write.by?.writes.at(-1) ?? write).position + 1;
      for (const { filtered, maps, queued } of handlings) {
        const troubled = maps.find(({ failure, requests }) => failure || requests.length > 0);
        const decides = (maps.length > 0 || filtered) && !write.by && ABOUT_WATCHES.has(this.source.divergence.kind);
        if (!troubled && !decides) continue;
        const start = maps[0]?.start ?? this.startAt(after);
        const names = [...new Set(queued.map(({ ref }) => formatKey(ref)))];
        const object = refOf(objectOf(write));
        const step: TimelineStep = { type: 'watch', object };
        this.placed.push({ step, position: after, rank: RANKS.watch, start });
        // An update is mapped twice, as the old object and as the new.
        const map = troubled ?? maps.at(-1);
        const position = map ? this.addCalls(map, after, RANKS.watch) : after;
        const outcome: TimelineStep = filtered
          ? { type: 'filtered' }
          : { type: 'queued', names: names.slice(0, MOST_NAMES), count: names.length };
        this.placed.push({ step: outcome, position, rank: position === after ? RANKS.watch : RANKS.rest, start });
      }
    }
  }

  /** Gives the positions between which the watches were broken. */
  private addRelists(): [number, number][] {
    const { writes, checkpoints } = this.seen;
    return this.source.choices.flatMap((choice): [number, number][] => {
      const first = choice.perturbation === 'relist' ? this.writeOfEvent(choice.after) : undefined;
      if (!first) return [];
      const from = first.position;
      const idle = checkpoints.find(({ position }) => position > from)?.position ?? writes.length;
      const to = Math.min(idle, writes.find(({ by, position }) => by && position > from)?.position ?? idle);
      this.placed.push(
        { step: { type: 'watches-break' }, position: from, rank: RANKS.write - 0.5, start: Infinity },
        { step: { type: 'relist' }, position: to, rank: RANKS.fault, start: this.startAt(to) },
      );
      return [[from, to]];
    });
  }

  private addRestarts(): void {
    const restarts = this.source.choices
      .flatMap((choice) => (choice.perturbation === 'restart' || choice.perturbation === 'cache-rewind' ? choice : []))
      .sort((a, b) => a.after - b.after || a.tick - b.tick);
    for (const [index, choice] of restarts.slice(0, this.seen.end.starts - 1).entries()) {
      const start = index + 2;
      const lastWrite = this.seen.writes.findLast(({ by }) => by && by.start < start);
      const lastStep = this.placed.reduce((last, one) => (one.start < start ? Math.max(last, one.position) : last), 0);
      const afterWrites = Math.max(lastWrite?.position ?? -1, this.writeOfEvent(choice.after)?.position ?? -1) + 1;
      const step: TimelineStep = { type: 'restart', rewoundTo: 'to' in choice ? choice.to : undefined };
      this.placed.push({ step, position: Math.max(lastStep, afterWrites), rank: RANKS.rest, start });
    }
  }

  private addExits(): void {
    for (const { message, event } of this.seen.exits) {
      const position = this.seen.writes.findLastIndex((write) => write.event === event) + 1;
      const step: TimelineStep = { type: 'exit', message: cut(message, MESSAGE_CHARACTERS) };
      this.placed.push({ step, position, rank: RANKS.start, start: Infinity });
    }
  }

  /** After what others had written when it started. */
  private positionAt({ event, startedMs }: Invocation): number {
    const last = this.outsideWrites.get(event)?.findLast(({ atMs }) => atMs <= startedMs);
    return last ? last.position + 1 : 0;
  }

  private startAt(position: number): number {
    return (this.seen.checkpoints.find((checkpoint) => checkpoint.position >= position) ?? this.seen.end).starts;
  }

  private writeOfEvent(sequence: number): Write | undefined {
    return this.seen.writes.find(({ event }) => event?.sequence === sequence);
  }
}

/** What an update changed, or what a new object has in the fields that the divergence is about. */
function fieldsOf(
  { before, after }: Pick<HistoryEvent, 'before' | 'after'>,
  changes: readonly FieldChange[],
): StepField[] | undefined {
  if (!after) return undefined;
  const id = refId(refOf(after));
  const atIssue = changes.filter(({ object, path }) => path && refId(object) === id);
  const changed = before ? changesBetween(before, after) : leavesOf(after, atIssue);
  const fields = changed.map(({ path, after: value }) => ({
    path: cut(path, MESSAGE_CHARACTERS),
    value: value === undefined ? undefined : after.kind === 'Secret' ? '…' : textOf(value),
    isAtIssue: atIssue.some((change) => overlaps(change.path, path)) || undefined,
  }));
  fields.sort((a, b) => Number(b.isAtIssue ?? false) - Number(a.isAtIssue ?? false));
  return fields.length > 0 ? fields.slice(0, MOST_FIELDS) : undefined;
}

/** Events as a log holds them, with no reconciler. */
export function loggedSteps(events: readonly HistoryEvent[], changes: readonly FieldChange[]): TimelineStep[] {
  return events.flatMap((event): TimelineStep[] => {
    const { ref: object, action, sequence, time, actor, refusal } = event;
    const fields = refusal ? undefined : fieldsOf(event, changes);
    if (action === 'exists') return [{ type: 'exists', object, fields }];
    const step: TimelineStep = { type: 'event', object, action, sequence, time, actor, fields };
    if (!refusal) return [step];
    const message = cut(refusal.message, MESSAGE_CHARACTERS);
    return [
      { ...step, isRefused: true },
      { type: 'refusal', verb: action, object, message },
    ];
  });
}

function leavesOf(object: KubeObject, atIssue: readonly FieldChange[]): { path: string; after: unknown }[] {
  if (atIssue.length === 0) return [];
  const leaves = changesBetween(emptied(object) as KubeObject, object);
  return leaves.filter(({ path }) => atIssue.some((change) => overlaps(change.path, path)));
}

/** The same shape with no values, so that a diff against it names every field. */
function emptied(value: unknown): unknown {
  if (Array.isArray(value)) return value.every(isMap) ? value.map(emptied) : undefined;
  if (!isMap(value)) return undefined;
  const names = ['apiVersion', 'kind', 'name'];
  return Object.fromEntries(Object.entries(value).map(([key, one]) => [key, names.includes(key) ? one : emptied(one)]));
}

/** Marks each step that follows a quiet time. An event's own time tells when it came. */
function withWaits(placed: readonly Placed[]): TimelineStep[] {
  let lastMs: number | undefined;
  return placed.map(({ step, atMs }) => {
    const waitedMs = atMs === undefined || lastMs === undefined ? 0 : atMs - lastMs;
    lastMs = atMs ?? lastMs;
    return waitedMs >= LEAST_WAIT_MS && step.type !== 'event' ? { ...step, waitedMs } : step;
  });
}

function isWrite({ verb }: Request): boolean {
  return verb !== 'get' && verb !== 'list';
}

function textOf(value: unknown): string {
  return cut(typeof value === 'string' && value !== '' ? value : JSON.stringify(value), VALUE_CHARACTERS);
}

function cut(text: string, characters: number): string {
  return text.length > characters ? `${text.slice(0, characters - 1)}…` : text;
}
