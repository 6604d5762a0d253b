import { LimitError, limits } from '#limits';
import { printable } from './printable.js';

export function formatSize(sizeBytes: number): string {
  if (sizeBytes % 2 ** 30 === 0) return `${sizeBytes / 2 ** 30} GiB`;
  return sizeBytes % 2 ** 20 === 0 ? `${sizeBytes / 2 ** 20} MiB` : `${sizeBytes} bytes`;
}

export function recordTooLarge(where: string, what = 'a record'): LimitError {
  return new LimitError(
    `${where}: ${what} is larger than the limit of ${formatSize(limits.recordBytes())} for one record. ` +
      'Remove it, or raise RELIST_MAX_RECORD_BYTES.',
  );
}

export function nestedTooDeep(where: string): LimitError {
  return new LimitError(
    `${where}: a record is past the nesting limit of ${limits.nesting()} levels. Remove it, or raise RELIST_MAX_NESTING.`,
  );
}

/** Logs compress some tens of times. Far more is a bomb, which would take hours to read up to the limit on an upload. */
export function checkExpansion(file: string, packedBytes: number, unpackedBytes: number): void {
  if (unpackedBytes <= limits.recordBytes() || unpackedBytes <= packedBytes * limits.expansion()) return;
  throw new LimitError(
    `${printable(file)} expands past the limit of ${limits.expansion()} times its compressed size. ` +
      'If it is a log, decompress it, or raise RELIST_MAX_EXPANSION.',
  );
}

export function isDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (levels === 0) return true;
  if (Array.isArray(value)) return value.some((item) => isDeeperThan(item, levels - 1));
  for (const key in value) if (isDeeperThan((value as Record<string, unknown>)[key], levels - 1)) return true;
  return false;
}
