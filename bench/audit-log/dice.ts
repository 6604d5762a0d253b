/** Seeded, so that a log of a given size is always the same log. */
export class Dice {
  constructor(private state: number) {}

  /** From 0 up to, and not including, `bound`. */
  below(bound: number): number {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    const mixed = Math.imul(this.state ^ (this.state >>> 15), 0x2c1b3c6d) >>> 0;
    return Math.floor((mixed / 2 ** 32) * bound);
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)] as T;
  }

  hex(digits: number): string {
    let text = '';
    while (text.length < digits) text += (2 ** 24 + this.below(2 ** 24)).toString(16).slice(1);
    return text.slice(0, digits);
  }

  uid(): string {
    return `${this.hex(8)}-${this.hex(4)}-4${this.hex(3)}-a${this.hex(3)}-${this.hex(12)}`;
  }

  ip(network: number): string {
    return `10.${network}.${this.below(256)}.${1 + this.below(254)}`;
  }
}
