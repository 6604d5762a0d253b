import type { Change } from '#cluster';
import { matchesLabels, type KubeObject, type ObjectRef, type ObjectType } from '#kube';
import type { ListOptions, Source } from '#sdk';
import type { Call } from './call.js';
import type { Controller } from './controller.js';

/** The recorded event that a change came from, or followed. */
export interface Origin {
  sequence: number;
  file: string;
  line: number;
  time?: string;
  actor?: string;
  ref: ObjectRef;
  action: 'exists' | 'create' | 'update' | 'delete';
}

/** What one watch did with a change. */
export interface Handling {
  controller: Controller;
  source: Source;
  filtered: boolean;
  /** One for each object that `map` was called on. */
  maps: Call[];
}

/** One change to the cluster, and who made it. */
export interface Entry extends Change {
  position: number;
  atMs: number;
  /** Absent for an outside writer. */
  by: Call | undefined;
  origin: Origin | undefined;
  handlings: Handling[] | undefined;
}

/** A get (with `id`) or a List. It saw the journal up to `position`. */
export interface Read {
  kind: string;
  type: ObjectType;
  id: string | undefined;
  query: ListOptions | undefined;
  position: number;
  items: readonly KubeObject[];
  /** Not a read but a write, which takes the object to stay as written. */
  implied: boolean;
}

export function objectOf(entry: Change): KubeObject {
  return (entry.after ?? entry.before)!;
}

/** Whether the change is to something that the read covers. */
export function touches(entry: Change, read: Read): boolean {
  if (read.kind !== entry.kind) return false;
  if (!read.query) return read.id === entry.id;
  const { namespace, labels } = read.query;
  if (namespace && objectOf(entry).metadata.namespace !== namespace) return false;
  if (!labels) return true;
  const { before, after } = entry;
  if (after && matchesLabels(labels, after.metadata.labels)) return true;
  return before !== undefined && matchesLabels(labels, before.metadata.labels);
}

const CONTROL_PLANE =
  /^(system:kube-|system:serviceaccount:kube-system:|system:node:|kube-controller-manager$|kubelet$)/;

/** Whether the writer is Kubernetes itself, whose writes follow from other writes. */
export function isControlPlane(actor: string | undefined): boolean {
  return actor !== undefined && CONTROL_PLANE.test(actor);
}
