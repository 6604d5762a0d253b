import type { ObjectRef } from '#kube';
import { isTime } from '#trial';
import { canonical } from '../state/canonical.js';
import type { Difference, State } from '../state/compare-states.js';

/** Shorter random values turn up in two places by chance. */
const SHORTEST_VALUE = 5;
const MOST_OBJECTS = 200;

const texts = new WeakMap<State, Map<string, string>>();

/** A password may be any value, but the same one everywhere. Gives an object that has it in one state and not in the other. */
export function holderOfBrokenCopy(
  { stableId, before, after }: Difference,
  expected: State,
  actual: State,
): ObjectRef | undefined {
  if (typeof before !== 'string' || typeof after !== 'string' || before.length < SHORTEST_VALUE) return undefined;
  if (isTime(before) || expected.refs.size > MOST_OBJECTS) return undefined;
  const found = textsOf(actual);
  const holder = [...textsOf(expected)].find(
    ([id, text]) => id !== stableId && text.includes(before) && found.get(id)?.includes(after) === false,
  );
  return holder && actual.refs.get(actual.realId(holder[0]));
}

function textsOf(state: State): Map<string, string> {
  if (!texts.has(state)) {
    const entries = [...state.refs.values()].flatMap((ref) => {
      const object = state.cluster.get(ref, ref);
      return object ? [[state.stableId(ref), JSON.stringify(canonical(object, state.aliases))] as const] : [];
    });
    texts.set(state, new Map(entries));
  }
  return texts.get(state)!;
}
