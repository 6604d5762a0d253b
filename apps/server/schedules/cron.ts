import { Cron } from 'croner';
import { badField, type Problem } from '../http/problem.js';

interface Timing {
  cron: string;
  timezone: string;
}

export function nextRunAt({ cron, timezone }: Timing, after = new Date()): string | null {
  return new Cron(cron, { timezone }).nextRun(after)?.toISOString() ?? null;
}

export function checkTiming(timing: Timing): void {
  try {
    new Intl.DateTimeFormat('en', { timeZone: timing.timezone });
  } catch {
    throw badField('timezone', `${JSON.stringify(timing.timezone)} is not an IANA name, such as "Europe/Berlin".`);
  }
  const refusal = (reason: string): Problem =>
    badField('cron', `${reason}. Give five fields, or six with seconds first, such as "0 3 * * *".`);
  // Croner would also take a year field, or a date on which to run once.
  if (!/^(@[a-z]+|[^\s:]+(\s+[^\s:]+){4,5})$/.test(timing.cron)) throw refusal('not a cron expression');
  let next;
  try {
    next = nextRunAt(timing);
  } catch (error) {
    throw refusal((error as Error).message.replace(/^CronPattern: |\.$/g, ''));
  }
  if (next === null) throw refusal('that time never comes');
}
