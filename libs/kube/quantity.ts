const QUANTITY = /^([-+]?)(\d*)(?:\.(\d*))?([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d{1,3})?$/;
const DECIMAL = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
const NANO = 10n ** 9n;

/** A quantity in billionths, rounded away from zero. Nothing if the text is not a quantity. */
export function quantityNanos(text: string): bigint | undefined {
  const [matched, sign, whole, fraction = '', suffix = ''] = QUANTITY.exec(text) ?? [];
  if (!matched) return undefined;
  const binary = BigInt(Math.max(BINARY.indexOf(suffix), 0));
  const exponent = binary ? 0 : DECIMAL.includes(suffix) ? DECIMAL.indexOf(suffix) * 3 - 9 : Number(suffix.slice(1));
  const shift = exponent + 9 - fraction.length;
  const digits = BigInt(whole! + fraction) * 1024n ** binary;
  const scale = 10n ** BigInt(Math.abs(shift));
  const nanos = shift >= 0 ? digits * scale : (digits + scale - 1n) / scale;
  return sign === '-' ? -nanos : nanos;
}

/** The spelling that the server stores: `0.5` becomes `500m`, and `1024Mi` becomes `1Gi`. */
export function canonicalQuantity(text: string): string | undefined {
  if (/^[1-9]\d{0,2}(m|[MG]i?)?$/.test(text)) return text;
  let amount = quantityNanos(text);
  if (amount === undefined) return undefined;
  if (amount === 0n) return '0';
  const isBinary = text.endsWith('i') && amount % NANO === 0n && (amount >= 1024n * NANO || amount <= -1024n * NANO);
  const [base, suffixes] = isBinary ? [1024n, BINARY] : [1000n, DECIMAL];
  const hasExponent = /[eE][-+]?\d/.test(text);
  if (isBinary) amount /= NANO;
  let step = 0;
  for (; amount % base === 0n && (hasExponent || step < suffixes.length - 1); step++) amount /= base;
  return hasExponent && step !== 3 ? `${amount}e${step * 3 - 9}` : `${amount}${suffixes[step]}`;
}
