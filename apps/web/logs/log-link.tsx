import type { VNode } from 'preact';
import { path } from '../core/router.js';

interface NamedLog {
  logId: string | null;
  logName?: string | null;
  logDeleted?: boolean;
}

/** The log of a run or a sighting, which outlives it. */
export function LogLink({ of: { logId, logName, logDeleted } }: { of: NamedLog }): VNode {
  if (logDeleted) return <span>{logName ? `${logName} (deleted)` : 'a deleted log'}</span>;
  return logId ? <a href={path`/logs/${logId}`}>{logName ?? 'the log'}</a> : <span class="quiet">no log</span>;
}
