class Itself {
  constructor(object: object) {
    return object;
  }
}

/**
 * A value attached to objects that nothing else can see or copy. A WeakMap would do the same, but at one entry for
 * each write it took a fifth of a write's time. This puts a private field on the object instead.
 */
export function createTag<T>(): { get(object: object): T | undefined; set(object: object, value: T): void } {
  return class Tagged extends Itself {
    #value: T | undefined;

    static get(object: object): T | undefined {
      return #value in object ? object.#value : undefined;
    }

    static set(object: object, value: T): void {
      (#value in object ? object : new Tagged(object)).#value = value;
    }
  };
}
