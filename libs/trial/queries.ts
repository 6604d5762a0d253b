// Questions about the parts of an observation.
import type { Change } from '#cluster';
import { formatRef, matchesLabels, type ApiError, type KubeObject } from '#kube';
import type { Invocation, Read, Request, Write } from './observation.js';

/** A key that asks to run again this soon is polling, and needs no watch. */
export const POLLING_MS = 5 * 60_000;

const RACES = new Set(['Conflict', 'AlreadyExists', 'NotFound']);
const CONTROL_PLANE =
  /^(system:kube-|system:serviceaccount:kube-system:|system:node:|kube-controller-manager$|kubelet$)/;

export function objectOf(change: Pick<Change, 'before' | 'after'>): KubeObject {
  return (change.after ?? change.before)!;
}

export function isOwnCreation({ by, before }: Write): boolean {
  return by !== undefined && before === undefined;
}

/** Whether the change is to something that the read covers. */
export function touches(change: Pick<Change, 'kind' | 'id' | 'before' | 'after'>, read: Read): boolean {
  if (read.kind !== change.kind) return false;
  if (!read.query) return read.id === change.id;
  const { namespace, labels } = read.query;
  if (namespace && objectOf(change).metadata.namespace !== namespace) return false;
  if (!labels) return true;
  const { before, after } = change;
  if (after && matchesLabels(labels, after.metadata.labels)) return true;
  return before !== undefined && matchesLabels(labels, before.metadata.labels);
}

/** Whether the writer is Kubernetes itself, whose writes follow from other writes. */
export function isControlPlane(actor: string | undefined): boolean {
  return actor !== undefined && CONTROL_PLANE.test(actor);
}

export function isRace(error: ApiError | undefined): boolean {
  return error !== undefined && RACES.has(error.reason);
}

/** Whether it failed over something that will pass: an injected fault, or a race. */
export function failedByChance({ failure, requests }: Invocation): boolean {
  return (
    failure !== undefined &&
    !failure.isTerminal &&
    requests.some(({ injected, raced, error }) => injected || (raced && isRace(error)))
  );
}

export function messageOf(error: unknown): string {
  const message = (error as { message?: unknown } | null | undefined)?.message;
  return typeof message === 'string' ? message : String(error);
}

/** Whether anyone else has changed something since it read it. */
export function sawStaleData(invocation: Invocation, writes: readonly Write[]): boolean {
  return invocation.reads.some((read) =>
    writes.slice(read.position).some((write) => write.by !== invocation && touches(write, read)),
  );
}

export function traceLine({ verb, onStatus, ref, error }: Request): string {
  const target = formatRef({ ...ref, name: ref.name || '*' });
  return `  ${verb}${onStatus ? ' status of' : ''} ${target}${error ? ` fails: ${error.message}` : ''}`;
}
