// The input fields that might hold a reconciler back, each with another value to try.
import type { HistoryEvent } from '#events';
import { equal, getField, isMap, objectId, refId, type KubeObject } from '#kube';
import { objectOf, touches, uniqueBy, type QueueKey, type Schedule } from '#trial';
import type { FinalState } from '../final-state/final-state.js';
import { presumedReads } from '../presumed-reads.js';

const CRD = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
const MOST_PEERS = 20;
const MOST_OTHER_VALUES = 3;

export interface Switch {
  object: KubeObject;
  keys: string[];
  /** What it is at the end of the history, and what to try in its place. */
  closed: unknown;
  open: unknown;
  /** It was there before as something other than a yes or no, so it may be a setting and no switch. */
  hadOtherValue?: boolean;
}

/** The likeliest first: what the log changed last, and then what the key's own object has had all along. */
export function switchesOf(key: QueueKey, history: FinalState): Switch[] {
  const { seen, trial } = history;
  const reads = trial.abilities.has('sees-reads')
    ? seen.reconciles.flatMap((reconcile) => (reconcile.key === key ? reconcile.reads : []))
    : presumedReads(seen).filter(({ type }) => type.kind !== key.ref.kind);
  const edits = seen.writes.filter(
    (write) =>
      !write.by &&
      !write.byStandIn &&
      !history.isChild(write.id) &&
      (write.id === key.id || reads.some((read) => touches(write, read))),
  );
  const changed = edits.toReversed().flatMap(({ id, before, after }) => {
    const object = history.writesTo(id).findLast((write) => write.after)?.after;
    if (!before || !after || !object) return [];
    return changedFields(settable(before, id !== key.id), settable(after, id !== key.id)).flatMap((keys) => {
      const closed = valueAt(object, keys);
      const previous = valueAt(before, keys);
      const hadOtherValue = previous !== undefined && typeof previous !== 'boolean';
      return [undefined, previous].map((open) => ({ object, keys, closed, open, hadOtherValue }));
    });
  });
  const last = edits.findLast(({ id }) => id === key.id);
  const parent = last ? objectOf(last) : seen.initial.get(key.ref, key.ref);
  const all = [...changed, ...(parent ? standingSwitches(parent, history) : [])];
  return uniqueBy(
    all.filter(({ closed, open }) => !equal(closed, open)),
    ({ object, keys, open }) => JSON.stringify([objectId(object), keys, open]),
  );
}

function standingSwitches(object: KubeObject, { seen }: FinalState): Switch[] {
  const versions = seen.writes.flatMap(({ by, after }) => (!by && after?.kind === object.kind ? after : []));
  const peers = [...seen.initial.list(object), ...versions].slice(0, MOST_PEERS);
  const definition = seen.final.list(CRD).find(({ spec }) => spec?.names?.kind === object.kind);
  const schema: unknown = definition?.['spec'].versions?.[0]?.schema?.openAPIV3Schema;
  const switches = leavesOf(settable(object, false)).flatMap((keys) => {
    const closed = valueAt(object, keys);
    const allowed = valueAt(schema, [...keys.flatMap((key) => ['properties', key]), 'enum']) as unknown[] | undefined;
    const others = typeof closed === 'string' ? [...new Set(allowed ?? peers.map((peer) => valueAt(peer, keys)))] : [];
    const values = typeof closed === 'boolean' ? [!closed] : others.filter((other) => other !== closed);
    return [undefined, ...values.slice(0, MOST_OTHER_VALUES)].map((open) => ({ object, keys, closed, open }));
  });
  const rank = ({ closed }: Switch): number => ['string', 'boolean'].indexOf(typeof closed);
  return switches.sort((a, b) => rank(b) - rank(a));
}

/** The same history, had the field had its other value throughout. */
export function opened(schedule: Schedule, { object, keys, open }: Switch): Schedule {
  const id = objectId(object);
  const set = (version: KubeObject | undefined): KubeObject | undefined =>
    version && (withValue(version, keys, open) as KubeObject);
  const change = (event: HistoryEvent): HistoryEvent =>
    refId(event.ref) === id ? { ...event, before: set(event.before), after: set(event.after) } : event;
  const steps = schedule.steps.map((step) => ({ ...step, event: change(step.event) }));
  return { ...schedule, initial: schedule.initial.map(change), steps };
}

export function valueAt(value: unknown, keys: readonly string[]): unknown {
  return keys.reduce((inner, key) => (isMap(inner) ? getField(inner, key) : undefined), value);
}

export function withValue(target: unknown, [key, ...below]: readonly string[], value: unknown): unknown {
  if (key === undefined) return value;
  if (!isMap(target) && value === undefined) return target;
  const fields = isMap(target) ? target : {};
  const inner = withValue(getField(fields, key), below, value);
  const others = Object.entries(fields).filter(([name]) => name !== key);
  return inner === undefined ? Object.fromEntries(others) : { ...fields, [key]: inner };
}

/** What a user sets. Somebody else's status is an input too. */
export function settable(object: KubeObject, withStatus: boolean): object {
  const { labels, annotations } = object.metadata;
  const status: unknown = withStatus ? object['status'] : undefined;
  return { ...object, apiVersion: undefined, kind: undefined, metadata: { labels, annotations }, status };
}

function changedFields(before: unknown, after: unknown): string[][] {
  if (equal(before, after)) return [];
  if (!isMap(before) || !isMap(after)) return [[]];
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((key) =>
    changedFields(getField(before, key), getField(after, key)).map((below) => [key, ...below]),
  );
}

function leavesOf(value: unknown): string[][] {
  if (!isMap(value)) return value === undefined ? [] : [[]];
  return Object.entries(value).flatMap(([key, field]) => leavesOf(field).map((below) => [key, ...below]));
}
