import { z } from 'zod';
import { pageQuerySchema } from '../http/paging.js';
import { runOptionFields, runViewSchema } from '../runs/run-schemas.js';

const replayId = z.string().min(1).optional().describe("That run's sighting, rather than the leading one");
const versionSchema = z.string().min(1).max(300);
const version = versionSchema.optional().describe("The reconciler's last, unless given");

export const traceRequestSchema = z
  .strictObject({
    replayId,
    versions: z.array(versionSchema).min(1).max(1000).optional().describe('Oldest first. All, unless given.'),
  })
  .default({});
export type TraceRequest = z.infer<typeof traceRequestSchema>;

export const fixCheckRequestSchema = z.strictObject({ replayId, version }).default({});
export type FixCheckRequest = z.infer<typeof fixCheckRequestSchema>;

export const wholeLogRequestSchema = z
  .strictObject({ replayId, version, cluster: runOptionFields.cluster })
  .default({});
export type WholeLogRequest = z.infer<typeof wholeLogRequestSchema>;

export const traceFilterSchema = z.strictObject({ ...pageQuerySchema.shape, divergenceId: z.string().optional() });
export type TraceFilter = z.infer<typeof traceFilterSchema>;

/** For the OpenAPI document. */
export const traceViewSchema = runViewSchema.omit({ report: true }).extend({
  divergenceId: z.string(),
  isFixCheck: z.boolean(),
  summary: z
    .object({
      versions: z.array(
        z.object({
          reconciler: z.string(),
          presence: z.enum(['present', 'absent', 'unknown']),
          reason: z.string().optional(),
        }),
      ),
      introduced: z.object({ in: z.string(), after: z.string().nullable(), unknown: z.array(z.string()) }).nullable(),
      fixedIn: z.string().nullable(),
      resolved: z.boolean(),
    })
    .nullable(),
});
