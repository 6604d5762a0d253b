import type { Cluster } from '#cluster';
import { ApiError, clone, equal, objectId, refId, refOf } from '#kube';
import type { KubeObject, ObjectKey, ObjectType } from '#kube';
import type { ApplyOptions, DeleteOptions, NewObject, PatchOptions } from '#sdk';
import { sawStaleData, traceLine, type Request, type Verb } from '#trial';
import type { Caller } from './caller.js';
import { checkType, injectedError, never, scopedKey } from './request.js';

type Perform = (cluster: Cluster) => KubeObject | undefined;

export async function create(caller: Caller, object: NewObject): Promise<KubeObject> {
  const request = requestFor(caller, 'create', object, keyOf(object), false);
  if (!send(caller, request, (cluster) => cluster.create(object, { manager: caller.fieldManager }))) return never();
  return overwrite(object, request.object!);
}

export async function update(caller: Caller, object: NewObject, onStatus: boolean): Promise<KubeObject> {
  const request = requestFor(caller, 'update', object, keyOf(object), onStatus);
  const options = { manager: caller.fieldManager, subresource: onStatus ? 'status' : undefined };
  const isGuarded = Boolean(object.metadata?.resourceVersion);
  if (!send(caller, request, (cluster) => cluster.update(object, options), isGuarded)) return never();
  const stored = request.object!;
  if (!equal(object['status'], stored['status'])) request.unsavedStatus = clone(object['status']);
  return overwrite(object, stored);
}

export async function patch(
  caller: Caller,
  type: ObjectType,
  key: ObjectKey,
  body: unknown,
  options?: PatchOptions,
): Promise<KubeObject> {
  const request = requestFor(caller, 'patch', type, key, options?.subresource === 'status');
  const settings = { type: options?.type ?? 'merge', subresource: options?.subresource, manager: caller.fieldManager };
  if (!send(caller, request, (cluster) => cluster.patch(type, request.ref, body, settings))) return never();
  return clone(request.object!);
}

export async function apply(caller: Caller, object: NewObject, options: ApplyOptions): Promise<KubeObject> {
  if (!options?.fieldManager) throw new TypeError('apply needs { fieldManager }');
  const request = requestFor(caller, 'apply', object, keyOf(object), options.subresource === 'status');
  const settings = { manager: options.fieldManager, force: options.force, subresource: options.subresource };
  if (!send(caller, request, (cluster) => cluster.apply(object, settings))) return never();
  return clone(request.object!);
}

export async function remove(caller: Caller, type: ObjectType, key: ObjectKey, options?: DeleteOptions): Promise<void> {
  // Go's client takes the object itself, and so a module may too.
  const request = requestFor(caller, 'delete', type, key ?? keyOf(type as NewObject), false);
  const perform: Perform = (cluster) => {
    if (cluster.get(type, request.ref)) cluster.delete(type, request.ref, options);
    return undefined;
  };
  if (!send(caller, request, perform)) return never();
}

function keyOf(object: NewObject | undefined): ObjectKey {
  return (object?.metadata ?? {}) as ObjectKey;
}

function requestFor({ host }: Caller, verb: Verb, type: ObjectType, key: ObjectKey, onStatus: boolean): Request {
  checkType(verb, type);
  const ref = { apiVersion: type.apiVersion, kind: type.kind, ...scopedKey(host.world.cluster, type, key) };
  return { verb, ref, onStatus };
}

/** False if the caller has been stopped. Throws the server's refusal. */
function send(caller: Caller, request: Request, perform: Perform, isGuarded = false): boolean {
  const { invocation } = caller;
  const { world } = caller.host;
  const kind = world.use(request.ref, false);
  const fault = caller.admit(request.verb, kind, true, isGuarded ? request.ref : undefined);
  if (fault === 'dead') return false;
  invocation.requests.push(request);
  if (fault?.when !== 'before') serve(caller, request, perform);
  const { object } = request;
  if (object && !request.ref.name) request.ref = refOf(object);
  if (fault) Object.assign(request, { error: injectedError(fault), injected: true });
  else if (request.error) request.raced = sawStaleData(invocation, world.seen.writes);

  const id = object ? objectId(object) : refId(request.ref);
  const position = world.seen.writes.length;
  invocation.reads.push({ kind, type: request.ref, id, query: undefined, position, items: [], implied: true });
  world.trace?.push(traceLine(request));
  if (request.error) throw request.error;
  // A write takes time, which is why a reconciler that stamps the clock on what it watches is never idle.
  world.nowMs++;
  return true;
}

function serve(caller: Caller, request: Request, perform: Perform): void {
  const { world } = caller.host;
  world.writer = caller.invocation;
  try {
    request.object = perform(world.cluster);
  } catch (error) {
    if (!(error instanceof ApiError)) {
      caller.internalError = error;
      throw error;
    }
    request.error = error;
  } finally {
    world.writer = undefined;
  }
}

function overwrite(object: NewObject, stored: KubeObject): KubeObject {
  for (const field in object) if (!(field in stored)) delete object[field];
  return Object.assign(object, clone(stored));
}
