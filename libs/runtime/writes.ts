import {
  ApiError,
  clone,
  equal,
  formatRef,
  objectId,
  refId,
  refOf,
  type KubeObject,
  type ObjectKey,
  type ObjectType,
} from '#kube';
import type { ApplyOptions, DeleteOptions, NewObject, PatchOptions } from '#sdk';
import type { Attempt, Call, Verb } from './call.js';
import { touches } from './journal.js';
import { admit, checkType, injectedError, never, scopedKey } from './request.js';
import type { World } from './world.js';

const STOPPED = Symbol('stopped');

export async function create(world: World, call: Call, object: NewObject): Promise<KubeObject> {
  const attempt = attemptOn(world, 'create', object, keyOf(object), false);
  const answer = send(world, call, attempt, () =>
    world.cluster.create(object as KubeObject, { manager: call.controller.manager }),
  );
  return answer === STOPPED ? never() : overwrite(object, answer!);
}

export async function update(world: World, call: Call, object: NewObject, onStatus: boolean): Promise<KubeObject> {
  const attempt = attemptOn(world, 'update', object, keyOf(object), onStatus);
  const options = { manager: call.controller.manager, subresource: onStatus ? ('status' as const) : undefined };
  const answer = send(world, call, attempt, () => world.cluster.update(object as KubeObject, options));
  if (answer === STOPPED) return never();
  if (!equal(object['status'], answer!['status'])) attempt.unsavedStatus = clone(object['status']);
  return overwrite(object, answer!);
}

export async function patch(
  world: World,
  call: Call,
  type: ObjectType,
  key: ObjectKey,
  body: unknown,
  options?: PatchOptions,
): Promise<KubeObject> {
  const attempt = attemptOn(world, 'patch', type, key, options?.subresource === 'status');
  const settings = {
    type: options?.type ?? 'merge',
    subresource: options?.subresource,
    manager: call.controller.manager,
  };
  const answer = send(world, call, attempt, () => world.cluster.patch(type, attempt.ref, body, settings));
  return answer === STOPPED ? never() : clone(answer!);
}

export async function apply(world: World, call: Call, object: NewObject, options: ApplyOptions): Promise<KubeObject> {
  if (!options?.fieldManager) throw new TypeError('apply needs { fieldManager }');
  const attempt = attemptOn(world, 'apply', object, keyOf(object), options.subresource === 'status');
  const settings = { manager: options.fieldManager, force: options.force, subresource: options.subresource };
  const answer = send(world, call, attempt, () => world.cluster.apply(object as KubeObject, settings));
  return answer === STOPPED ? never() : clone(answer!);
}

export async function remove(
  world: World,
  call: Call,
  type: ObjectType,
  key: ObjectKey,
  options?: DeleteOptions,
): Promise<void> {
  // Go's client takes the object itself, and so a module may too.
  const named = key ?? keyOf(type as NewObject);
  const attempt = attemptOn(world, 'delete', type, named, false);
  const answer = send(world, call, attempt, () => {
    if (world.cluster.get(type, attempt.ref)) world.cluster.delete(type, attempt.ref, options);
    return undefined;
  });
  if (answer === STOPPED) return never();
}

function keyOf(object: NewObject | undefined): ObjectKey {
  return (object?.metadata ?? {}) as ObjectKey;
}

function attemptOn(world: World, verb: Verb, type: ObjectType, key: ObjectKey, onStatus: boolean): Attempt {
  checkType(verb, type);
  return { verb, ref: { apiVersion: type.apiVersion, kind: type.kind, ...scopedKey(world, type, key) }, onStatus };
}

function send(
  world: World,
  call: Call,
  attempt: Attempt,
  write: () => KubeObject | undefined,
): KubeObject | undefined | typeof STOPPED {
  const kind = world.use(attempt.ref, false);
  const fault = admit(world, call, attempt.verb, kind, true);
  if (fault === 'dead') return STOPPED;
  call.attempts.push(attempt);
  if (fault !== 'before') serve(world, call, attempt, write);
  const { answer } = attempt;
  if (answer && !attempt.ref.name) attempt.ref = refOf(answer);
  if (fault) Object.assign(attempt, { error: injectedError(fault), injected: true });
  else if (attempt.error) attempt.raced = sawStaleData(world, call);

  const id = answer ? objectId(answer) : refId(attempt.ref);
  call.reads.push({
    kind,
    type: attempt.ref,
    id,
    query: undefined,
    position: world.journal.length,
    items: [],
    implied: true,
  });
  world.trace?.push(
    `  ${attempt.verb}${attempt.onStatus ? ' status of' : ''} ${formatRef(attempt.ref)}${attempt.error ? ` fails: ${attempt.error.message}` : ''}`,
  );
  if (attempt.error) throw attempt.error;
  // A write takes time, which is why a reconciler that stamps the clock on what it watches never rests.
  world.nowMs++;
  return answer;
}

function serve(world: World, call: Call, attempt: Attempt, write: () => KubeObject | undefined): void {
  world.writer = call;
  try {
    attempt.answer = write();
  } catch (error) {
    if (error instanceof ApiError) attempt.error = error;
    else throw (world.internalError = error);
  } finally {
    world.writer = undefined;
  }
}

function sawStaleData({ journal }: World, call: Call): boolean {
  return call.reads.some((read) =>
    journal.slice(read.position).some((entry) => entry.by !== call && touches(entry, read)),
  );
}

function overwrite(object: NewObject, answer: KubeObject): KubeObject {
  for (const field in object) if (!(field in answer)) delete object[field];
  return Object.assign(object, clone(answer));
}
