/** SplitMix32. Its whole state is one number, which a snapshot keeps. */
export class RandomBytes {
  constructor(public state: number) {}

  static seeded(seed: number): RandomBytes {
    // Seeds that follow each other must not give one stream at different offsets.
    const low = new RandomBytes(seed | 0).next();
    return new RandomBytes(low ^ new RandomBytes(Math.floor(seed / 2 ** 32) ^ low).next());
  }

  fill<Bytes extends Uint8Array>(bytes: Bytes): Bytes {
    for (let i = 0; i < bytes.length; i++) bytes[i] = this.next() >>> 24;
    return bytes;
  }

  private next(): number {
    this.state = (this.state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.state ^ (this.state >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return bits ^ (bits >>> 15);
  }
}
