// Two states are equal but for what was handed out, if those values can be renamed one for one.
import { equal, isMap, overlaps, type JsonMap } from '#kube';
import { groupBy } from '#trial';
import type { FinalState } from '../final-state/final-state.js';
import { canonical } from '../state/canonical.js';
import { diffCanonical, type Difference } from '../state/compare-states.js';

/** An address or a version is one word. */
const WORD = /\d+(?:\.\d+)+|[A-Za-z0-9]+/g;

type Renaming = Map<string, string>;

/** From the expected words to the actual ones. Nothing unless it is one for one. */
export function renamingOf(differences: readonly Difference[]): Renaming | undefined {
  const pairs = groupBy(differences, ({ stableId }) => stableId).flatMap((fields) => {
    const removed = fields.filter(({ after }) => after === undefined);
    const added = fields.filter(({ before }) => before === undefined);
    const changed = fields.filter((field) => !removed.includes(field) && !added.includes(field));
    // An entry under another key shows as one removed and one added.
    const moved = removed.flatMap((old) => {
      const isOnly = removed.length === 1 && added.length === 1;
      const current = added.find(({ after }) => isOnly || equal(after, old.before));
      return current ? pairsOf([old.path, old.before], [current.path, current.after]) : [];
    });
    return [...changed.flatMap(({ before, after }) => pairsOf(before, after)), ...moved];
  });
  const renaming = new Map(pairs);
  const isOneForOne =
    pairs.every(([from, to]) => renaming.get(from) === to) && new Set(renaming.values()).size === renaming.size;
  return isOneForOne && renaming.size > 0 ? renaming : undefined;
}

function pairsOf(expected: unknown, actual: unknown): [string, string][] {
  const from: string[] = JSON.stringify(expected).match(WORD) ?? [];
  const to: string[] = JSON.stringify(actual).match(WORD) ?? [];
  if (from.length !== to.length) return [];
  return from.flatMap((word, index): [string, string][] => (word === to[index] ? [] : [[word, to[index]!]]));
}

/** Whether the difference goes away with the renaming. */
export function isRenamed(
  difference: Difference,
  renaming: Renaming,
  expected: FinalState,
  actual: FinalState,
): boolean {
  const { ref, path, before, after } = difference;
  const rename = (text: string): string => text.replace(WORD, (word) => renaming.get(word) ?? word);
  const objectIn = ({ state }: FinalState, name: string): JsonMap | undefined => {
    const object = state.cluster.get(ref, { ...ref, name: state.aliases.show(actual.state.aliases.hide(name)) });
    return object && canonical(object, state.aliases);
  };
  const schema = actual.seen.final.kindOf(ref)?.schema;
  if (path === '') {
    const names = expected.state.cluster.list(ref, { namespace: ref.namespace }).map(({ metadata }) => metadata.name);
    const old = before ? ref.name : names.find((name) => rename(name) === ref.name);
    const current = old === undefined ? undefined : objectIn(actual, rename(old));
    return (
      current !== undefined && diffCanonical(renamed(objectIn(expected, old!), rename), current, schema).length === 0
    );
  }
  const left = diffCanonical(renamed(objectIn(expected, ref.name), rename), objectIn(actual, ref.name), schema);
  const paths = after === undefined ? [path, rename(path)] : [path];
  return !left.some((field) => paths.some((other) => overlaps(field.path, other)));
}

function renamed(value: unknown, rename: (text: string) => string): unknown {
  if (typeof value === 'string') return rename(value);
  if (typeof value === 'number') return Number(rename(String(value)));
  if (Array.isArray(value)) return value.map((item) => renamed(item, rename));
  if (!isMap(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [rename(key), renamed(field, rename)]));
}
