/** A deep copy of whatever a module keeps in `ctx.memory`. Unlike `structuredClone`, it keeps classes and functions. */
export function copyMemory<T>(value: T, copies = new Map<unknown, unknown>()): T {
  if (typeof value !== 'object' || value === null) return value;
  if (copies.has(value)) return copies.get(value) as T;
  const tag = Object.prototype.toString.call(value).slice(8, -1);
  const remember = <C>(copy: C): C => {
    copies.set(value, copy);
    return copy;
  };
  if (tag === 'Map') {
    const copy = remember(new Map<unknown, unknown>());
    for (const [key, item] of value as unknown as Map<unknown, unknown>)
      copy.set(copyMemory(key, copies), copyMemory(item, copies));
    return copy as T;
  }
  if (tag === 'Set') {
    const copy = remember(new Set<unknown>());
    for (const item of value as unknown as Set<unknown>) copy.add(copyMemory(item, copies));
    return copy as T;
  }
  if (tag === 'Date') return new Date(+value) as T;
  if (tag !== 'Object' && tag !== 'Array') return value;
  const copy = remember<Record<string, unknown>>(tag === 'Array' ? [] : Object.create(Object.getPrototypeOf(value)));
  for (const [key, field] of Object.entries(value)) {
    Object.defineProperty(copy, key, {
      value: copyMemory(field, copies),
      enumerable: true,
      writable: true,
      configurable: true,
    });
  }
  return copy as T;
}
