import { z } from 'zod';
import { durationSchema } from '../background/time.js';
import { replayFields, runViewSchema } from '../runs/run-schemas.js';

const replaySchema = z
  .strictObject({
    logId: z.string().min(1).optional(),
    logName: z.string().min(1).max(300).optional().describe('The newest log whose name matches; * is any text'),
    ...replayFields,
  })
  .refine(({ logId, logName }) => (logId === undefined) !== (logName === undefined), {
    error: 'give either logId or logName',
  });

export const scheduleSchema = z.strictObject({
  name: z.string().trim().min(1).max(200),
  cron: z.string().trim().min(1).max(200).describe('Five fields, or six with seconds first'),
  timezone: z.string().max(100).optional().describe('An IANA name; UTC unless given'),
  paused: z.boolean().optional(),
  window: durationSchema.nullish().describe('Replay only this much of the past, from the state at its start'),
  maxSilence: z
    .union([durationSchema, z.literal('off')], 'expected "off", or a number and s, m, h or d, such as "1h"')
    .nullish()
    .describe('A longer silence in the feed fails the run. For a live log, 1h unless given.'),
  replay: replaySchema,
});
export type ScheduleRequest = z.infer<typeof scheduleSchema>;

export const schedulePatchSchema = scheduleSchema.partial();
export type SchedulePatch = z.infer<typeof schedulePatchSchema>;

/** For the OpenAPI document. */
export const scheduleViewSchema = z.looseObject({
  id: z.string(),
  name: z.string(),
  cron: z.string(),
  timezone: z.string(),
  paused: z.boolean(),
  replay: z.looseObject({ reconciler: z.string().optional() }),
  log: z.object({ id: z.string(), name: z.string(), live: z.boolean() }).nullable(),
  warnings: z.array(z.object({ field: z.string(), message: z.string() })),
  nextRunAt: z.string().nullable(),
  lastRun: runViewSchema.nullable(),
});
