import { InputError } from '#limits';
import type { ServerConfig } from '../config.js';
import { durationMs, durationSchema } from './time.js';

export function countSetting(config: ServerConfig, variable: string): number | undefined {
  const text = config.variable(variable);
  if (text === undefined) return undefined;
  if (!/^[1-9]\d{0,3}$/.test(text)) throw new InputError(`${variable} must be a number from 1 to 9999, not "${text}".`);
  return Number(text);
}

export function durationSettingMs(config: ServerConfig, variable: string): number | undefined {
  const text = config.variable(variable);
  if (text === undefined) return undefined;
  if (!durationSchema.safeParse(text).success)
    throw new InputError(`${variable} must be a number and s, m, h or d, such as "30d", not "${text}".`);
  return durationMs(text);
}

/** How long a silent server or worker keeps its work before another takes it. */
export function leaseMs(config: ServerConfig): number {
  return durationSettingMs(config, 'RELIST_LEASE') ?? 15_000;
}
