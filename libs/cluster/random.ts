const HEX = [...'0123456789abcdef'].map((digit) => digit.charCodeAt(0));
const UID_CODES = [...'00000000-0000-4000-8000-000000000000'].map((sign) => sign.charCodeAt(0));
const UID_DIGITS = UID_CODES.flatMap((code, position) => (code === HEX[0] ? [position] : []));
/** The letters of a generated name: no vowels, and nothing that looks like one. */
const NAME_LETTERS = 'bcdfghjklmnpqrstvwxz2456789';
export const SUFFIX_LENGTH = 5;

function mix(bits: number): number {
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return (bits ^ (bits >>> 16)) >>> 0;
}

/** Seeded by a counter, so that a fork carries on from the same point, under the same seed or another. */
export class Random {
  private readonly base: number;

  constructor(
    seed: number,
    public draws = 0,
  ) {
    this.base = mix(mix(seed) ^ (seed / 2 ** 32));
  }

  below(bound: number): number {
    return mix(this.base ^ mix(++this.draws)) % bound;
  }

  uid(): string {
    let bits = 0;
    for (let i = 0; i < UID_DIGITS.length; i++, bits >>>= 4) {
      if (i % 7 === 0) bits = this.below(2 ** 28);
      UID_CODES[UID_DIGITS[i]!] = HEX[bits & 15]!;
    }
    return String.fromCharCode.apply(null, UID_CODES);
  }

  nameSuffix(): string {
    let suffix = '';
    for (let i = 0; i < SUFFIX_LENGTH; i++) suffix += NAME_LETTERS[this.below(NAME_LETTERS.length)];
    return suffix;
  }
}
