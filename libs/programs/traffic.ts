import type { Change } from '#cluster';
import { diff, formatKey, isMap, type KubeObject } from '#kube';
import type { ApiCall, ApiOutcome, Fault } from '#kube-http';
import { differsOnlyInTime, enumerate, isEventKind, isLock, traceLine, type Request, type World } from '#trial';
import { kindsMissedIn } from './output.js';

const MOST_UNSERVED = 100;
const BOOKKEEPING = /^metadata\.(resourceVersion|generation|managedFields)/;
/** A refusal that names one of these says that the object was replaced in the meantime, which is a race. */
const RACED_FIELDS = new Set(['metadata.uid', 'metadata.resourceVersion']);

/** Locks and notices: a program writes them all the time, and they are no part of the state that it keeps. */
export function isChatter(kind: string, object: unknown): boolean {
  return isEventKind(kind) || isLock(kind, object);
}

export function isWrite({ verb, dryRun }: ApiCall): boolean {
  return verb !== 'get' && verb !== 'list' && verb !== 'watch' && !dryRun;
}

/** Records a program's calls in its world, and keeps the counts that tell whether it is idle. */
export class Traffic {
  readonly unserved = new Set<string>();
  /** The last object that it asked for in vain. */
  lastMissing: string | undefined;
  failedCalls = 0;
  injectedFaults = 0;
  /** Counts injected faults, and writes that changed more than a time. */
  news = 0;
  /** How often each call was made since the present wait began. */
  readonly recentCalls = new Map<string, number>();
  /** The last of its starts in which it has watched something. */
  private watchingStart: number | undefined;

  constructor(
    private readonly world: World,
    isWatching = false,
  ) {
    if (isWatching) this.watchingStart = world.starts;
  }

  noteUnserved(path: string): void {
    if (this.unserved.size < MOST_UNSERVED) this.unserved.add(path.split('?')[0]!);
  }

  warnOfUnserved(): void {
    const unserved = enumerate([...kindsMissedIn(this.world.seen.output ?? ''), ...this.unserved], 5);
    if (unserved)
      this.world.warn(
        `The program asked for ${unserved}, which the cluster does not serve. If it needs that, list the CRDs in \`manifests\`.`,
      );
  }

  /** False for a call that does not count. */
  count(call: ApiCall, outcome: ApiOutcome): boolean {
    const { world } = this;
    if (isChatter(call.kind, call.body) || (call.name && isLock(call.kind, outcome.object))) return false;
    const name = call.name ?? (call.body as Partial<KubeObject> | undefined)?.metadata?.name;
    const target = `${[call.type.kind, call.subresource].filter(Boolean).join('/')} ${formatKey({ namespace: call.namespace, name: name ?? '*' })}`;
    const line = `${call.verb} ${target}`;
    this.recentCalls.set(line, (this.recentCalls.get(line) ?? 0) + 1);
    world.use(call.type, !isWrite(call));
    if (call.verb === 'watch') world.seen.watchedKinds.add(call.kind);
    if (outcome.injected) this.injectedFaults++;
    if (outcome.injected || !outcome.changes.every(isHeartbeat)) this.news++;
    if (outcome.code >= 400 && (isWrite(call) || outcome.code !== 404)) this.failedCalls++;
    if (call.verb === 'get' && outcome.code === 404) this.lastMissing = target;
    return true;
  }

  /** For a program that is seen only through its requests. */
  record(call: ApiCall, outcome: ApiOutcome): void {
    const { world } = this;
    if (!this.count(call, outcome)) return;
    world.seen.requestedKinds.add(call.kind);
    if (call.verb === 'watch') this.watchingStart = world.starts;
    if (!isWrite(call)) return;

    const invocation = world.begin(undefined);
    const request = { ...requestOf(call, outcome), atStartup: this.watchingStart !== world.starts };
    invocation.requests.push(request);
    const versions = new Set(outcome.changes.map(({ resourceVersion }) => resourceVersion));
    const latest = world.seen.writes.slice(Math.max(0, world.seen.writes.length - versions.size));
    invocation.writes = latest.filter(({ resourceVersion }) => versions.has(resourceVersion));
    for (const write of invocation.writes) write.by = invocation;
    world.trace?.push(traceLine(request));
    world.handled(invocation);
  }

  /** The last of them, if there is one. */
  requestsSinceEvent(): Request[] {
    const last = this.world.seen.handlers.at(-1);
    return last && last.event === this.world.event ? last.requests : [];
  }

  busiestCalls(): string[] {
    const calls = [...this.recentCalls].sort((a, b) => b[1] - a[1]).slice(0, 3);
    return calls.map(([line, count]) => `${line} (${count} times)`);
  }
}

/** What the trial has in store for this call. */
export function faultOf({ verb, type, namespace, name, body }: ApiCall, world: World): Fault | undefined {
  const isGuarded = verb === 'update' && (body as Partial<KubeObject> | undefined)?.metadata?.resourceVersion;
  return world.takeFault(isGuarded && name ? { ...type, namespace, name } : undefined);
}

export function requestOf(call: ApiCall, { error, injected, object: stored }: ApiOutcome): Request {
  const { type, namespace, body, verb } = call;
  const sent =
    isMap(body) && isMap(body['metadata'])
      ? ({ ...body, ...type, metadata: { ...body['metadata'], namespace } } as KubeObject)
      : undefined;
  const object = stored ?? sent;
  const name = call.name ?? object?.metadata.name ?? object?.metadata.generateName ?? '';
  return {
    verb: verb === 'deletecollection' || verb === 'watch' ? 'delete' : verb,
    ref: { apiVersion: type.apiVersion, kind: type.kind, ...(namespace && { namespace }), name },
    onStatus: call.subresource === 'status',
    manager: call.manager,
    object,
    error,
    injected: injected && true,
    raced: error?.details?.causes?.some(({ field }) => field && RACED_FIELDS.has(field)) || undefined,
  };
}

function isHeartbeat({ before, after }: Change): boolean {
  return (
    !!before &&
    !!after &&
    diff(before, after).every((field) => BOOKKEEPING.test(field.path) || differsOnlyInTime(field))
  );
}
