import { nameMatches } from '../logs/names.js';
import { nameIn } from '../logs/store/log.repository.js';
import type { ScheduledReplay } from '../views.js';

type Followed = Pick<ScheduledReplay, 'logId' | 'logName'>;

/** `logs` is newest first. */
export function followedLog<T extends { id: string; name: string }>(
  { logId = '', logName }: Followed,
  logs: T[],
): T | undefined {
  if (logName !== undefined) return logs.find(({ name }) => nameMatches(logName, name));
  return logs.find(({ id, name }) => id === logId || name === nameIn(logId));
}

export function whyNoLog({ logId, logName }: Followed): string {
  return logId ? `The log ${logId} has been deleted.` : `No log's name matches ${JSON.stringify(logName)}.`;
}
