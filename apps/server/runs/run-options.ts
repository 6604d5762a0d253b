import { randomInt } from 'node:crypto';
import type { ServerConfig } from '../config.js';
import { badField } from '../http/problem.js';
import type { RunOptions } from '../views.js';

/** Each asks for something that only a reconciler can give. */
const NOT_FOR_CHECKS = ['actor', 'expect', 'standIns', 'whatIf', 'drift', 'minFidelity', 'allowNetwork'] as const;

/** `prefix` is where the options are in the request. */
export function checkOptions(options: RunOptions, isCheck: boolean, config: ServerConfig, prefix = ''): void {
  const { allowNetwork, from, to, cluster, graceSeconds } = options;
  if (from && to && Date.parse(from) > Date.parse(to)) throw badField(`${prefix}from`, 'must not be later than "to".');
  if (allowNetwork && config.variable('RELIST_ALLOW_NETWORK') !== 'true')
    throw badField(`${prefix}allowNetwork`, 'this server was not started with RELIST_ALLOW_NETWORK=true.');
  if (!isCheck && graceSeconds !== undefined)
    throw badField(`${prefix}graceSeconds`, 'goes only with a check, which has no reconciler.');
  if (!isCheck) return;
  const isAsked = (value: unknown): boolean => (Array.isArray(value) ? value.length > 0 : Boolean(value));
  const field = cluster === 'real' ? 'cluster' : NOT_FOR_CHECKS.find((name) => isAsked(options[name]));
  if (field) throw badField(prefix + field, 'needs a reconciler. Name one, or leave this out to check the log alone.');
}

/** The seed is chosen here, so that a run that starts again gives the same report. A check has no trials to tune. */
export function storedOptions(options: RunOptions, isCheck: boolean): RunOptions {
  if (!isCheck) return { ...options, seed: options.seed ?? randomInt(2 ** 31) };
  const { from, to, namespace, invariants, graceSeconds, newRecords } = options;
  return { from, to, namespace, invariants, graceSeconds, newRecords };
}
