import { z } from 'zod';
import { pageQuerySchema } from '../http/paging.js';

const stateSchema = z.enum(['open', 'muted', 'resolved', 'regressed']);

export const divergenceFilterSchema = z.strictObject({
  ...pageQuerySchema.shape,
  kind: z.string().optional(),
  cause: z.string().optional(),
  reconciler: z.string().optional().describe('NAME, or NAME@VERSION of any sighting'),
  namespace: z.string().optional().describe("A subject's namespace, in any sighting"),
  logId: z.string().optional().describe('The log of any sighting'),
  whatIf: z.stringbool().optional().describe('Has a sighting that needs what-if, or one that does not'),
  state: stateSchema.optional().describe('`muted` keeps all that have a mute in force'),
  severity: z.enum(['error', 'warning']).optional(),
});
export type DivergenceFilter = z.infer<typeof divergenceFilterSchema>;

export const sightingQuerySchema = z.object({
  replayId: z.string().optional().describe('As this replay or comparison saw it, rather than the leading sighting'),
});
export type SightingQuery = z.infer<typeof sightingQuerySchema>;

/** As reports print one: `Ingress shop/web`. */
const SUBJECT = /^(?:([A-Z]\w*) )?(?:([^/]+)\/)?([^/]+)$/;

const nameSchema = z.string().min(1).max(300);

const subjectSchema = z.union([
  z
    .string()
    .max(600)
    .regex(SUBJECT, 'expected "namespace/name", or "name" if cluster-scoped, optionally after a kind and a space')
    .transform((text) => {
      const [, kind, namespace, name] = SUBJECT.exec(text)!;
      return { kind, namespace, name: name! };
    }),
  z.object({ kind: nameSchema.optional(), namespace: z.string().max(300).optional(), name: nameSchema }),
]);

export const divergencePatchSchema = z
  .strictObject({
    state: z.enum(['open', 'muted'], 'expected "open" or "muted": only replays resolve and regress a divergence'),
    note: z.string().max(10_000).nullish(),
    subject: subjectSchema.nullish(),
    part: nameSchema.nullish().describe('The `key` of one of its `parts`'),
    until: z
      .union([z.iso.datetime({ offset: true }), z.iso.date()], 'expected a date or a time, such as "2030-01-31"')
      .transform((time) => new Date(time).toISOString())
      .nullish(),
  })
  .refine(({ state, until }) => state === 'muted' || !until, { path: ['until'], error: 'goes only with "muted"' });
export type DivergencePatch = z.infer<typeof divergencePatchSchema>;

/** For the OpenAPI document. */
export const divergenceViewSchema = z.looseObject({
  id: z.string(),
  kind: z.string(),
  cause: z.string(),
  severity: z.enum(['error', 'warning']),
  summary: z.string(),
  subjects: z.array(z.looseObject({ kind: z.string(), namespace: z.string().optional(), name: z.string() })),
  reconciler: z.object({ name: z.string(), version: z.string() }),
  state: stateSchema,
  note: z.string().nullable(),
  firstSeenAt: z.string(),
  lastSeenAt: z.string(),
  timesSeen: z.int(),
  replayId: z.string(),
  seenBy: z.enum(['replay', 'comparison']),
});

export const sightingViewSchema = divergenceViewSchema
  .pick({ id: true, severity: true, summary: true, subjects: true, reconciler: true, replayId: true, seenBy: true })
  .extend({
    seenAt: z.string(),
    logId: z.string().nullable(),
    logDeleted: z.boolean(),
    options: z.looseObject({}).nullable(),
    whatIf: z.boolean(),
  });

export const changeViewSchema = z.object({
  id: z.string(),
  at: z.string(),
  type: z.enum(['opened', 'resolved', 'regressed', 'muted', 'unmuted', 'mute-ended', 'spread', 'noted', 'renamed']),
  reason: z.string(),
  run: z.object({ id: z.string(), type: z.string(), deleted: z.boolean() }).nullable(),
  note: z.string().nullable(),
});
