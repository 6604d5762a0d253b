import { InputError } from '#limits';

/** A log as it was at one moment. Later appends and trims do not change what it holds. */
export interface Prefix {
  logId: string;
  generation: number;
  revision: number;
  records: number;
}

export function logChanged(): InputError {
  return new InputError('The log was deleted or trimmed while it was being read. If it still exists, try again.');
}
