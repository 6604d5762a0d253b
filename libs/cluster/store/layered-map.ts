interface Layer<V> {
  /** `undefined` hides what a lower layer has. */
  entries: Map<string, V | undefined>;
  below: Layer<V> | undefined;
}

/** A hash map that forks cheaply: what both sides share is frozen, and each writes to a layer of its own on top. */
export class LayeredMap<V> {
  private own = new Map<string, V | undefined>();

  constructor(private shared?: Layer<V>) {}

  /** Each layer is over twice the size of the one above it, so there are few, and an entry is seldom copied. */
  fork(): LayeredMap<V> {
    if (this.own.size > 0) {
      let layer: Layer<V> = { entries: this.own, below: this.shared };
      while (layer.below && layer.below.entries.size <= 2 * layer.entries.size)
        layer = { entries: new Map([...layer.below.entries, ...layer.entries]), below: layer.below.below };
      this.shared = layer;
      this.own = new Map();
    }
    return new LayeredMap(this.shared);
  }

  get(key: string): V | undefined {
    const value = this.own.get(key);
    if (value !== undefined || !this.shared || this.own.has(key)) return value;
    for (let layer: Layer<V> | undefined = this.shared; layer; layer = layer.below)
      if (layer.entries.has(key)) return layer.entries.get(key);
    return undefined;
  }

  set(key: string, value: V): void {
    this.own.set(key, value);
  }

  delete(key: string): void {
    if (this.shared) this.own.set(key, undefined);
    else this.own.delete(key);
  }
}
