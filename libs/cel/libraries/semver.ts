import { comparisons, parsers, refuse, type Library } from '../library.js';
import { Opaque, signOf } from '../values.js';

const NUMBER = '(0|[1-9]\\d*)';
const NAMES = '[\\dA-Za-z-]+(?:\\.[\\dA-Za-z-]+)*';
const VERSION = new RegExp(`^${NUMBER}\\.${NUMBER}\\.${NUMBER}(?:-(${NAMES}))?(?:\\+${NAMES})?$`);

class Semver extends Opaque {
  constructor(
    readonly numbers: bigint[],
    readonly prerelease: string[],
  ) {
    super();
  }

  get identity(): string {
    return `${this.numbers.join('.')}-${this.prerelease.join('.')}`;
  }
}

function parse(text: string): Semver | undefined {
  const match = VERSION.exec(text);
  const prerelease = match?.[4]?.split('.') ?? [];
  if (!match || prerelease.some((name) => /^0\d+$/.test(name))) return undefined;
  return new Semver(match.slice(1, 4).map(BigInt), prerelease);
}

/** `v1.02` becomes `1.2.0`. */
function normalized(text: string): string {
  const [, numbers = '', rest = ''] = /^v?([\d.]*)(.*)$/s.exec(text) ?? [];
  const parts = numbers.split('.').map((part) => part.replace(/^0+(?=\d)/, ''));
  while (parts.length < 3 && rest === '') parts.push('0');
  return parts.join('.') + rest;
}

function compareNames(a: string, b: string): number {
  const [isNumber, isOtherNumber] = [/^\d+$/.test(a), /^\d+$/.test(b)];
  if (isNumber !== isOtherNumber) return isNumber ? -1 : 1;
  return isNumber ? signOf(BigInt(a), BigInt(b)) : signOf(a, b);
}

function compare(a: Semver, b: Semver): number {
  const byNumber = a.numbers.map((number, index) => signOf(number, b.numbers[index]!)).find(Boolean);
  if (byNumber) return byNumber;
  const byLength = signOf(a.prerelease.length, b.prerelease.length);
  if (a.prerelease.length === 0 || b.prerelease.length === 0) return -byLength;
  const shared = a.prerelease.slice(0, b.prerelease.length);
  return shared.map((name, index) => compareNames(name, b.prerelease[index]!)).find(Boolean) ?? byLength;
}

const parseLoosely = (text: string, normalizes: boolean): Semver | undefined =>
  parse(normalizes ? normalized(text) : text);

export const semver: Library = {
  types: { Semver },
  functions: {
    ...parsers('semver', 'Semver', parse),
    ...comparisons('Semver', compare),
    'isSemver(string, bool): bool': (text: string, normalizes: boolean) => parseLoosely(text, normalizes) !== undefined,
    'semver(string, bool): Semver': (text: string, normalizes: boolean) =>
      parseLoosely(text, normalizes) ?? refuse(text, 'Semver'),
    'Semver.major(): int': ({ numbers }: Semver) => numbers[0],
    'Semver.minor(): int': ({ numbers }: Semver) => numbers[1],
    'Semver.patch(): int': ({ numbers }: Semver) => numbers[2],
  },
};
