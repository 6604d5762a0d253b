import type { Change } from '#cluster';
import { diff, formatKey, type ApiError, type FieldDiff, type KubeObject } from '#kube';
import type { ApiCall, ApiOutcome } from '#kube-http';
import { isLock, isLockKind } from './locks.js';
import { differsOnlyInTime } from './times.js';

const TRACE_LINES = 40;
const MAX_REFUSALS = 1000;
const BOOKKEEPING = /^metadata\.(resourceVersion|generation|managedFields)/;

/** Locks and notices: a program writes them all the time, and they are no part of the state that it keeps. */
export function isChatter(kind: string): boolean {
  return isLockKind(kind) || kind === 'Event' || kind === 'Event.events.k8s.io';
}

export function isWrite({ verb, dryRun }: ApiCall): boolean {
  return verb !== 'get' && verb !== 'list' && verb !== 'watch' && !dryRun;
}

export interface Write {
  /** How many of the trial's events had landed. */
  landed: number;
  change: Change;
  subresource?: string;
}

export interface Refusal {
  landed: number;
  writesBefore: number;
  call: ApiCall;
  error: ApiError;
}

export function changedObject({ before, after }: Change): KubeObject {
  return (after ?? before)!;
}

function isHeartbeat({ before, after }: Change): boolean {
  return !!before && !!after && fieldsChanged(before, after).every(differsOnlyInTime);
}

/** Without those that the server keeps up by itself. */
export function fieldsChanged(before: KubeObject, after: KubeObject): FieldDiff[] {
  return diff(before, after).filter(({ path }) => !BOOKKEEPING.test(path));
}

/** Everything that the server saw a program do in one trial. */
export class Traffic {
  landed = 0;
  readonly watched = new Set<string>();
  /** The kinds that it watched, read or wrote. */
  readonly touched = new Set<string>();
  readonly managers = new Set<string>();
  readonly unserved = new Set<string>();
  /** The last object that it asked for in vain. */
  lastMissing: string | undefined;
  readonly writes: Write[] = [];
  readonly refusals: Refusal[] = [];
  /** The number of writes tried after each number of landed events. */
  readonly attempts = new Map<number, number>();
  readonly trace: string[] = [];
  failedCalls = 0;
  injectedFaults = 0;
  /** Counts injected faults, and writes that changed more than a time. */
  news = 0;
  /** How often each call was made since `beginWait`. */
  recentCalls = new Map<string, number>();

  beginWait(): void {
    this.recentCalls = new Map();
  }

  note(line: string): void {
    if (this.trace.push(line) > TRACE_LINES) this.trace.shift();
  }

  record(call: ApiCall, outcome: ApiOutcome): void {
    if (isChatter(call.kind) || (call.name && isLock(call.kind, outcome.object)) || isLock(call.kind, call.body))
      return;
    const name = call.name ?? (call.body as Partial<KubeObject> | undefined)?.metadata?.name;
    const target = [call.type.kind, call.subresource].filter(Boolean).join('/');
    const line = `${call.verb} ${target} ${formatKey({ namespace: call.namespace, name: name ?? '*' })}`;
    this.recentCalls.set(line, (this.recentCalls.get(line) ?? 0) + 1);
    this.touched.add(call.kind);
    if (call.verb === 'watch') this.watched.add(call.kind);
    if (outcome.injected) this.injectedFaults++;
    if (outcome.injected || !outcome.changes.every(isHeartbeat)) this.news++;
    if (outcome.code >= 400 && (isWrite(call) || outcome.code !== 404)) this.failedCalls++;
    if (call.verb === 'get' && outcome.code === 404) this.lastMissing = line.slice('get '.length);
    if (!isWrite(call)) return;

    this.note(`${line}: ${outcome.code}${outcome.injected ? `, injected ${outcome.injected} it took effect` : ''}`);
    this.managers.add(call.manager);
    this.attempts.set(this.landed, (this.attempts.get(this.landed) ?? 0) + 1);
    for (const change of outcome.changes)
      if (!change.collected) this.writes.push({ landed: this.landed, change, subresource: call.subresource });
    if (outcome.error && !outcome.injected && this.refusals.length < MAX_REFUSALS)
      this.refusals.push({ landed: this.landed, writesBefore: this.writes.length, call, error: outcome.error });
  }

  writtenIds(): Set<string> {
    return new Set(this.writes.map(({ change }) => change.id));
  }

  busiestCalls(): string[] {
    const calls = [...this.recentCalls].sort((a, b) => b[1] - a[1]).slice(0, 3);
    return calls.map(([line, count]) => `${line} (${count} times)`);
  }
}
