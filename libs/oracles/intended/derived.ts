import { childPath, isMap, isWithin, overlaps, refId, type KubeObject, type ObjectRef } from '#kube';
import { writtenState } from '../final-state/final-state.js';
import { compareStates } from '../state/compare-states.js';
import { FieldSet } from '../state/noise.js';
import { isLeftOver, isMissing, type Blamed, type Comparing } from './excuse.js';
import { valueAt, withValue } from './switches.js';

/** Those of `others` that only follow from the excused ones, as a checksum does: given those, the expected side has them too. */
export async function derivedFrom(
  excused: readonly Blamed[],
  others: readonly Blamed[],
  { expected, actual }: Comparing,
): Promise<Blamed[]> {
  const edits = new Map<string, { ref: ObjectRef; object: KubeObject }>();
  const copied = new FieldSet();
  for (const difference of excused) {
    const { ref, path, stableId } = difference;
    const source = actual.seen.final.get(ref, ref);
    const target = edits.get(refId(ref))?.object ?? expected.seen.final.get(ref, ref);
    if (!source || (!target && !isLeftOver(difference))) continue;
    const keys = keysAlong(path, [source, target]);
    // An unexcused difference that came along would vanish for that reason alone.
    const field = { stableId, path: keys.reduce(childPath, '') };
    copied.add(field);
    edits.set(refId(ref), { ref, object: withValue(target, keys, valueAt(source, keys)) as KubeObject });
  }
  const candidates = others.filter((other) => !isMissing(other) && !copied.overlaps(other));
  if (edits.size === 0 || candidates.length === 0) return [];
  const followed = await expected.repaired.resync(expected.seen.end, { edits: [...edits.values()] });
  const left = compareStates(writtenState(followed), actual.state);
  return candidates.filter(
    ({ stableId, path }) => !left.some((field) => field.stableId === stableId && overlaps(field.path, path)),
  );
}

/** The keys of the maps that the path goes through, as far as a list or a text. */
function keysAlong(path: string, values: unknown[], prefix = ''): string[] {
  const maps = values.filter(isMap);
  const key = maps.flatMap(Object.keys).find((name) => isWithin(path, childPath(prefix, name)));
  if (key === undefined) return [];
  const below = maps.map((map) => map[key]);
  return [key, ...keysAlong(path, below, childPath(prefix, key))];
}
