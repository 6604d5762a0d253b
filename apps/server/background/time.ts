import { z } from 'zod';

const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const DURATION = /^[1-9]\d{0,4}[smhd]$/;

export const durationSchema = z.string().regex(DURATION, 'expected a number and s, m, h or d, such as "24h"');

/** `text` has passed `durationSchema`. */
export function durationMs(text: string): number {
  return parseInt(text, 10) * UNIT_MS[text.at(-1) as keyof typeof UNIT_MS];
}

/** Times are stored in this form, which sorts as text. */
export function isoTime(offsetMs = 0): string {
  return new Date(Date.now() + offsetMs).toISOString();
}
