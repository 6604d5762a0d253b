export const formatCount = (count: number): string => count.toLocaleString('en-US');

export const plural = (count: number, noun: string): string => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

/** In UTC, as in the logs that the reader has open beside the page, unless a schedule has a zone of its own. */
export function formatTime(time: string | number, timeZone = 'UTC'): string {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return String(time);
  if (timeZone === 'UTC') return `${date.toISOString().slice(0, 19).replace('T', ' ')} UTC`;
  // Swedish dates are those of ISO 8601.
  const clock = date.toLocaleString('sv-SE', { timeZone });
  const offset = /[+-]\d\d:\d\d$/.exec(date.toLocaleString('en-US', { timeZone, timeZoneName: 'longOffset' }));
  return `${clock} ${offset?.[0] ?? '+00:00'}`;
}

export const formatClock = (time: string): string => formatTime(time).slice(11, 19);

export function formatDuration(durationMs: number): string {
  const seconds = durationMs / 1000;
  if (seconds < 1) return `${Math.round(durationMs)} ms`;
  if (seconds < 10) return `${Number(seconds.toFixed(1))} s`;
  if (seconds < 60) return `${Math.round(seconds)} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86400)} days`;
}

export function formatRelative(time: string): string {
  const agoMs = Date.now() - Date.parse(time);
  if (Math.abs(agoMs) < 60_000) return agoMs > -1000 ? 'just now' : 'within a minute';
  return agoMs > 0 ? `${formatDuration(agoMs)} ago` : `in ${formatDuration(-agoMs)}`;
}

export function formatBytes(sizeBytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(1, sizeBytes)) / 10));
  return `${(sizeBytes / 1024 ** power).toFixed(power ? 1 : 0)} ${['B', 'KiB', 'MiB', 'GiB'][power]}`;
}

export const baseName = (file: string): string => file.slice(file.lastIndexOf('/') + 1);

export const reconcilerRef = ({ name, version }: { name: string; version: string }): string => `${name}@${version}`;

export const versionOf = (reference: string): string => reference.slice(reference.indexOf('@') + 1);

export const capitalized = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
