import { unexpected, type Schema } from '#kube';
import { assemble, formatPath, partsOf, SEPARATOR, type FieldSet, type Part } from './field-set.js';

export function unfitConfiguration(path: string, why: string): Error {
  return unexpected(`failed to create typed patch object: ${formatPath(path)}: ${why}`);
}

/** Lays an applied configuration over the live value. */
export function mergeApplied(live: unknown, applied: unknown, schema: Schema | undefined): unknown {
  const held = partsOf(live, schema);
  if (applied === null && held?.size) return live;
  const wanted = partsOf(applied, schema);
  if (!held || !wanted || Array.isArray(live) !== Array.isArray(applied)) return applied;
  const merged = (step: string): Part => {
    const [old, part] = [held.get(step), wanted.get(step)];
    return part ? { ...part, value: mergeApplied(old?.value, part.value, part.schema) } : old!;
  };
  return assemble(applied, interleave([...held.keys()], [...wanted.keys()]).map(merged));
}

/** Applied items take the applied order. The others keep their places among them, as far as they can. */
function interleave(held: string[], wanted: string[]): string[] {
  const [isHeld, isWanted] = [new Set(held), new Set(wanted)];
  const order = new Set<string>();
  let next = 0;
  for (const step of held) {
    if (!isWanted.has(step)) order.add(step);
    else if (wanted.find((other, index) => index >= next && isHeld.has(other)) === step) {
      while (!order.has(step)) order.add(wanted[next++]!);
    }
  }
  return [...order, ...wanted.slice(next)];
}

/** The paths, and each named field above them: owning part of a structure keeps the structure. */
export function withParents(sets: FieldSet[]): Set<string> {
  const paths = new Set<string>();
  for (const path of sets.flatMap((set) => [...set])) {
    paths.add(path);
    for (let end = path.lastIndexOf(SEPARATOR); end > 0; end = path.lastIndexOf(SEPARATOR, end - 1)) {
      if (path.startsWith('f:', path.lastIndexOf(SEPARATOR, end - 1) + 1)) paths.add(path.slice(0, end));
    }
  }
  return paths;
}

/** Removes what a manager applied last time, unless somebody still owns it. What that empties becomes `emptied`. */
export function prune(
  value: unknown,
  schema: Schema | undefined,
  applied: FieldSet,
  owned: FieldSet,
  emptied: null | undefined,
  path = '',
): unknown {
  const parts = partsOf(value, schema);
  if (!parts?.size) return value;
  const kept: Part[] = [];
  for (const [step, part] of parts) {
    const partPath = path + SEPARATOR + step;
    if (!applied.has(partPath)) kept.push(part);
    else if (owned.has(partPath) || partPath === `${SEPARATOR}f:metadata`) {
      const rest = prune(part.value, part.schema, applied, owned, emptied, partPath);
      if (rest !== undefined) kept.push({ ...part, value: rest });
    }
  }
  return kept.length > 0 ? assemble(value, kept) : emptied;
}
