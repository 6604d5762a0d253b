import { quantityNanos } from '#kube';
import { comparisons, parsers, type Library } from '../library.js';
import { Opaque, signOf } from '../values.js';

const NANO = 10n ** 9n;

class Quantity extends Opaque {
  /** `hasFraction` is about the spelling: to Kubernetes `1000m` and `1.0` are no integers, although `1.5k` is. */
  constructor(
    readonly nanos: bigint,
    readonly hasFraction: boolean,
  ) {
    super();
  }

  get identity(): string {
    return `${this.nanos}`;
  }

  get isInteger(): boolean {
    const whole = this.nanos / NANO;
    return !this.hasFraction && BigInt.asIntN(64, whole) === whole;
  }
}

function parse(text: string): Quantity | undefined {
  const nanos = text === '' ? undefined : quantityNanos(text);
  if (nanos === undefined) return undefined;
  // What the last written digit is worth.
  const step = quantityNanos(
    text.replace(/^[-+]?[\d.]*/, (number) => number.replace(/\d/g, '0').replace(/0(\.?)$/, '1$1')),
  );
  return new Quantity(nanos, (step ?? 0n) % NANO !== 0n || (text.endsWith('i') && /\.\d/.test(text)));
}

function add(a: Quantity, b: Quantity | bigint, sign: bigint): Quantity {
  const other = typeof b === 'bigint' ? new Quantity(b * NANO, false) : b;
  return new Quantity(a.nanos + sign * other.nanos, a.hasFraction || other.hasFraction);
}

function asInteger(quantity: Quantity): bigint {
  if (!quantity.isInteger) throw new Error('cannot convert value to integer');
  return quantity.nanos / NANO;
}

const sign = ({ nanos }: Quantity): bigint => BigInt(signOf(nanos, 0n));

export const quantities: Library = {
  types: { Quantity },
  functions: {
    ...parsers('quantity', 'Quantity', parse),
    ...comparisons<Quantity>('Quantity', (a, b) => signOf(a.nanos, b.nanos)),
    'Quantity.add(Quantity): Quantity': (a: Quantity, b: Quantity) => add(a, b, 1n),
    'Quantity.add(int): Quantity': (a: Quantity, b: bigint) => add(a, b, 1n),
    'Quantity.sub(Quantity): Quantity': (a: Quantity, b: Quantity) => add(a, b, -1n),
    'Quantity.sub(int): Quantity': (a: Quantity, b: bigint) => add(a, b, -1n),
    'Quantity.isInteger(): bool': (quantity: Quantity) => quantity.isInteger,
    'Quantity.asInteger(): int': asInteger,
    'Quantity.asApproximateFloat(): double': ({ nanos }: Quantity) => Number(`${nanos}e-9`),
    'sign(Quantity): int': sign,
  },
};
