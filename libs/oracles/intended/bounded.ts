// Old revisions that are kept on purpose make way for new ones. A leak keeps growing.
import { builtinKind, equal, isMap, overlaps, type KubeObject } from '#kube';
import { objectOf, type Write } from '#trial';
import type { FinalState } from '../final-state/final-state.js';
import { shapeOf } from '../finding.js';
import { NO_ALIASES } from '../state/aliases.js';
import { canonical } from '../state/canonical.js';
import { diffCanonical, fieldsChanged, shapeOfDifference } from '../state/compare-states.js';
import { containerOf } from '../state/noise.js';
import { isStatus } from './conventions.js';
import { certainly, isLeftOver, isMissing, type Blamed, type Excuse } from './excuse.js';
import { hasHigherNumber } from './renumbered.js';
import { repetitionsOf, type Repetition } from './repetition.js';

const FEWEST_TURNS = 6;
const FEWEST_COUNTS = 3;
const MAKES_WAY = 'older ones go as new ones come';
const DIGITS = /\d+/g;

export const bounded: Excuse = async (difference, { kind, expected, actual }) => {
  const { before, after, stableId } = difference;
  const hasExtraItems = Array.isArray(before) && Array.isArray(after) && after.length > before.length;
  if (before !== undefined && !hasExtraItems) return undefined;
  // What only a fault has ever made is a duplicate, and no old revision.
  if (kind !== 'history-dependent' && !expected.isChild(actual.state.realId(stableId))) return undefined;
  for await (const repetition of repetitionsOf(difference, actual)) {
    const sizes = isLeftOver(difference)
      ? objectsKept(difference, repetition)
      : entriesKept(difference, repetition, actual);
    if (levelsOff(sizes)) return certainly(MAKES_WAY);
  }
  return undefined;
};

/** From scratch, the present revision gets the first number, and so the name of an old one that has yet to go. */
export const oldRevision: Excuse = async (difference, { kind, actual }) => {
  const { ref, path, stableId } = difference;
  if (kind !== 'history-dependent' || path === '' || !actual.isChild(stableId)) return undefined;
  if (!hasHigherNumber(ref, actual)) return undefined;
  for await (const repetition of repetitionsOf(difference, actual))
    if (!repetition.trial.seen.final.get(ref, ref) && levelsOff(objectsKept(difference, repetition)))
      return certainly(MAKES_WAY);
  return undefined;
};

/** How many more objects of the kind there were at each creation. Nothing unless the leftover went. */
function objectsKept({ ref }: Blamed, { trial, writes }: Repetition): number[] {
  if (
    trial.seen.final.get(ref, ref) &&
    !writes.some((write) => !write.after && write.before?.metadata.name === ref.name)
  )
    return [];
  const sizes: number[] = [];
  let size = 0;
  for (const write of writes.filter((one) => objectOf(one).kind === ref.kind)) {
    if (!write.before) sizes.push(size++);
    else if (!write.after) size--;
  }
  return sizes;
}

/** How large the object was after each write of the field or its siblings. Nothing unless the stale entries went. */
function entriesKept(difference: Blamed, { trial, writes }: Repetition, actual: FinalState): number[] {
  const { ref, path, before, after, stableId } = difference;
  const schema = actual.seen.final.kindOf(ref)?.schema;
  const [stale, final] = [actual.seen.final.get(ref, ref), trial.seen.final.get(ref, ref)];
  const change = stale && final && fieldsChanged(stale, final, schema).find((field) => overlaps(field.path, path));
  if (!change) return [];
  const holds = (list: unknown, item: unknown): boolean => Array.isArray(list) && list.some((one) => equal(one, item));
  if (Array.isArray(after) && after.every((item) => holds(before, item) || holds(change.after, item))) return [];

  // A field that stays must itself keep changing. An entry that went must have made way for siblings.
  const container = containerOf(difference);
  const isTurn = ({ id, before: old, after: current }: Write): boolean =>
    id === actual.state.realId(stableId) &&
    fieldsChanged(old ?? final, current ?? final, schema).some((field) =>
      change.after === undefined
        ? field.before === undefined && containerOf({ ...difference, path: field.path }) === container
        : overlaps(field.path, path),
    );
  return writes.filter(isTurn).map((write) => leavesIn(canonical(objectOf(write), NO_ALIASES)));
}

function leavesIn(value: unknown): number {
  if (!isMap(value) && !Array.isArray(value)) return 1;
  return Object.values(value).reduce((sum: number, field) => sum + leavesIn(field), 0);
}

function levelsOff(sizes: readonly number[]): boolean {
  const third = Math.floor(sizes.length / 3);
  return sizes.length >= FEWEST_TURNS && Math.max(...sizes.slice(-third)) <= Math.max(...sizes.slice(0, -third));
}

/** A revision number goes up by one with each change, whatever the values. A sum that should be replaced does not. */
export const counter: Excuse = async (difference, { expected, actual }) => {
  if (!mayBeCount(difference, expected, actual)) return undefined;
  for await (const { writes } of repetitionsOf(difference, actual)) {
    const values = writes.flatMap((write) => valuesWritten(write, difference, actual));
    const counts = values.filter((value, index) => value !== values[index - 1]);
    if (
      counts.length >= FEWEST_COUNTS &&
      counts.every((value, index) => index === 0 || isNext(counts[index - 1]!, value))
    )
      return certainly('it counts the changes');
  }
  return undefined;
};

function mayBeCount(difference: Blamed, expected: FinalState, actual: FinalState): boolean {
  const { ref, path, before, after } = difference;
  if (isMissing(difference)) return hasNumberedTwin(difference, expected, actual);
  if (isLeftOver(difference)) return false;
  // In the spec of a built-in kind, a number is a quantity.
  if (typeof after === 'number') return (isStatus(path) || !builtinKind(ref)) && after > Number(before ?? 0);
  return typeof after === 'string' && /\d/.test(after) && masked(before ?? after) === masked(after);
}

/** An object in place of the missing one that differs from it in its numbers alone, as `web-7` does from `web-1`. */
function hasNumberedTwin({ ref, before }: Blamed, expected: FinalState, { state }: FinalState): boolean {
  const isTwin = (object: KubeObject): boolean => {
    const fields = diffCanonical(before, canonical(object, state.aliases), undefined);
    return fields.every((field) => isStatus(field.path) || masked(field.before) === masked(field.after));
  };
  const isExtra = (object: KubeObject): boolean => !expected.seen.final.get(object, object.metadata);
  return state.cluster.list(ref, { namespace: ref.namespace }).filter(isExtra).some(isTwin);
}

function valuesWritten({ before, after }: Write, difference: Blamed, actual: FinalState): string[] {
  const { ref, path } = difference;
  if (after?.kind !== ref.kind) return [];
  if (path === '') return !before && masked(after.metadata.name) === masked(ref.name) ? [after.metadata.name] : [];
  const schema = actual.seen.final.kindOf(ref)?.schema;
  const shape = shapeOfDifference(difference);
  const fields = before
    ? fieldsChanged(before, after, schema)
    : diffCanonical({}, canonical(after, NO_ALIASES), schema);
  return fields.filter((field) => shapeOf(ref.kind, field.path) === shape).map((field) => String(field.after));
}

function masked(value: unknown): string {
  return String(JSON.stringify(value)).replace(DIGITS, '0');
}

function isNext(previous: string, value: string): boolean {
  const old = previous.match(DIGITS) ?? [];
  const steps = (value.match(DIGITS) ?? []).map((digits, index) => Number(digits) - Number(old[index]));
  return masked(previous) === masked(value) && steps.includes(1) && steps.every((step) => step === 0 || step === 1);
}
