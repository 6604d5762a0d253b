import { durationMs } from '../background/time.js';
import type { Schedule } from './schedule.entity.js';

const LIVE_MAX_SILENCE = '1h';

export interface Feed {
  live: boolean;
  /** When its last batch or its upload arrived. */
  updatedAt: string;
  events: number;
  /** The time of its last record, noise included. */
  to?: string;
  silences?: { from: string; to: string }[];
}

type Expectation = Pick<Schedule, 'window' | 'maxSilence' | 'lastRunAt' | 'createdAt'>;

/** Why a clean verdict on this feed would mean nothing, if that is so. */
export function feedFault(feed: Feed, schedule: Expectation, nowMs: number): string | undefined {
  const { window } = schedule;
  if (window && feed.to === undefined && feed.events > 0)
    return 'The log has no times, so a window cannot be cut from it. Remove the window from the schedule.';
  const maxSilence = schedule.maxSilence ?? (feed.live ? LIVE_MAX_SILENCE : undefined);
  if (maxSilence === 'off') return undefined;

  const lastAt = (window && feed.to) || feed.updatedAt;
  const silentMs = nowMs - Date.parse(lastAt);
  const quiet = `The feed has gone quiet: it has nothing after ${lastAt}`;
  if (window && silentMs > durationMs(window))
    return `${quiet}, so the window of ${window} is empty. Check its sender.`;
  if (maxSilence === undefined) return undefined;
  const advice = `and the schedule's maxSilence is ${maxSilence}. Check its sender, or raise maxSilence.`;
  if (silentMs > durationMs(maxSilence)) return `${quiet}, ${advice}`;

  // Without a window a gap never leaves the replayed stretch, so it fails only the first run that comes after it.
  const sinceMs = window ? nowMs - durationMs(window) : Date.parse(schedule.lastRunAt ?? schedule.createdAt);
  const gap = feed.silences?.find(({ from, to }) => {
    const [fromMs, toMs] = [Date.parse(from), Date.parse(to)];
    return toMs > sinceMs && toMs - fromMs > durationMs(maxSilence);
  });
  return gap && `The feed has a gap from ${gap.from} to ${gap.to}, ${advice}`;
}
