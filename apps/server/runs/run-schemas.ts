import { z } from 'zod';
import { InputError } from '#limits';
import { parseInvariants, PERTURBATIONS, replayOptionsSchema } from '#replay';
import { pageQuerySchema } from '../http/paging.js';

const MAX_WAIT_SECONDS = 300;
const engineFields = replayOptionsSchema.shape;

/** The command line's `a,b` is taken as well as an array. */
function listed(value: unknown): unknown {
  return typeof value === 'string' ? value.split(',') : value;
}

function perturbations(value: unknown): unknown {
  const names = listed(value);
  const only = Array.isArray(names) && names.length === 1 ? names[0] : undefined;
  return only === 'all' ? [...PERTURBATIONS] : only === 'none' ? [] : names;
}

/** The text of an invariants file is taken as well as its rules. */
function invariantRules(value: unknown, context: z.RefinementCtx): unknown {
  if (typeof value !== 'string') return value;
  try {
    return parseInvariants(value);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    context.addIssue({ code: 'custom', message: error.message });
    return z.NEVER;
  }
}

export const referenceSchema = z.string().min(1).max(300).describe('NAME or NAME@VERSION');

export const runOptionFields = {
  ...engineFields,
  perturb: z.preprocess(perturbations, engineFields.perturb).optional(),
  actor: z.preprocess(listed, engineFields.actor).optional(),
  namespace: z.preprocess(listed, engineFields.namespace).optional(),
  invariants: z.preprocess(invariantRules, engineFields.invariants).optional(),
  cluster: z.enum(['simulated', 'real']).optional(),
  allowNetwork: z.boolean().optional(),
};

export const replayFields = {
  reconciler: referenceSchema.optional().describe('NAME or NAME@VERSION. Without it, the log is checked by itself.'),
  ...runOptionFields,
  graceSeconds: z.number().min(0).max(1e9).optional().describe('In a check, how long a rule must stay false to count'),
};

const statusSchema = z.enum(['queued', 'running', 'succeeded', 'failed', 'cancelled']);

export const runFilterSchema = z.strictObject({
  ...pageQuerySchema.shape,
  logId: z.string().optional(),
  scheduleId: z.string().optional(),
  status: statusSchema.optional(),
});
export type RunFilter = z.infer<typeof runFilterSchema>;

export const waitQuerySchema = z.object({
  wait: z.coerce
    .number()
    .min(0)
    .transform((seconds) => Math.min(seconds, MAX_WAIT_SECONDS))
    .optional()
    .describe(`Seconds to wait for it to finish, at most ${MAX_WAIT_SECONDS}`),
});
export type WaitQuery = z.infer<typeof waitQuerySchema>;

/** For the OpenAPI document. */
export const runViewSchema = z.looseObject({
  id: z.string(),
  status: statusSchema,
  logId: z.string().nullable(),
  logDeleted: z.boolean(),
  logRevision: z.int().nullable(),
  progress: z
    .object({
      phase: z.string(),
      done: z.int(),
      total: z.int(),
      elapsedMs: z.int(),
      divergences: z.array(z.looseObject({})).optional().describe('Those found so far. Not in lists.'),
      divergencesLeftOut: z.int().optional(),
    })
    .nullable(),
  summary: z.looseObject({}).nullable(),
  report: z.looseObject({}).nullable().describe('What the command prints with --json. Null in lists.'),
  error: z.string().nullable(),
  createdAt: z.string(),
  startedAt: z.string().nullable(),
  finishedAt: z.string().nullable(),
});
