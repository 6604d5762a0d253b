import { z } from 'zod';
import { pageQuerySchema } from '../http/paging.js';
import type { TimelineView } from './views.js';

const flag = z.stringbool().default(false);
const counts = z.record(z.string(), z.int());
const point = z.string().describe('A sequence number, or an RFC 3339 time').optional();

export const logNameSchema = z
  .string()
  .min(1)
  .max(200)
  .regex(/^\P{Cc}*$/u, 'must not hold control characters');

const sourceCluster = z.string().min(1).max(500).describe('Which of the clusters in an export to read').optional();

export const uploadQuerySchema = z.object({
  sourceCluster,
  name: logNameSchema.optional(),
  live: flag.describe('The log will be appended to, so it may start empty'),
  keepSecrets: flag.describe('Store Secret values instead of their hashes'),
});

// Not strict: kube-apiserver adds `timeout` to its webhook's URL.
export const appendQuerySchema = z.object({
  name: logNameSchema.default('append').describe('The `file` of the new events'),
  sourceCluster,
});
export type AppendQuery = z.infer<typeof appendQuerySchema>;

export const listQuerySchema = pageQuerySchema.extend({
  name: z.string().optional(),
  matches: z.string().max(300).optional().describe("As a schedule's logName: * is any text"),
});
export type LogsQuery = z.infer<typeof listQuerySchema>;

const filterShape = {
  kind: z.string().describe('`Service`, `Ingress.networking.k8s.io`, a plural or a short name, in any case').optional(),
  namespace: z.string().optional(),
  name: z.string().optional(),
  actor: z.string().describe('An audit user or a field manager').optional(),
};

const actionSchema = z.enum(['exists', 'create', 'update', 'delete']);

// Strict, since a mistyped filter would otherwise answer with everything.
export const eventsQuerySchema = z.strictObject({
  ...filterShape,
  action: actionSchema.optional(),
  from: point,
  to: point,
  order: z.enum(['asc', 'desc']).default('asc'),
  bodies: flag.describe('Add the whole object, `before` and `after`'),
  ...pageQuerySchema.shape,
});
export type EventsQuery = z.infer<typeof eventsQuerySchema>;

export const stateQuerySchema = z.strictObject({ at: point, ...filterShape, ...pageQuerySchema.shape });
export type StateQuery = z.infer<typeof stateQuerySchema>;

export const diffQuerySchema = z.strictObject({
  from: point.unwrap().min(1).describe('A sequence number, or an RFC 3339 time. 0 is the start'),
  to: point,
  ...filterShape,
  all: flag.describe('Also what was changed and changed back, or made and deleted'),
  format: z.enum(['json', 'markdown']).default('json'),
  ...pageQuerySchema.shape,
});
export type DiffQuery = z.infer<typeof diffQuerySchema>;

export const kubernetesEventsQuerySchema = eventsQuerySchema.omit({
  actor: true,
  action: true,
  order: true,
  bodies: true,
});
export type KubernetesEventsQuery = z.infer<typeof kubernetesEventsQuerySchema>;

export const timelineQuerySchema = z.strictObject({
  ...filterShape,
  search: z.string().describe('Part of `Kind namespace/name`, in any case').optional(),
  from: point,
  to: point,
  buckets: z.coerce.number().int().min(1).max(1000).default(120),
  ...pageQuerySchema.shape,
});
export type TimelineQuery = z.infer<typeof timelineQuerySchema>;

const refSchema = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  namespace: z.string().optional(),
  name: z.string(),
});

export const objectSchema = z.looseObject({ apiVersion: z.string(), kind: z.string(), metadata: z.looseObject({}) });

export const warningsSchema = z.array(z.string()).describe('Only if the log has no such kind').optional();

export const logSchema = z.looseObject({
  id: z.string(),
  name: z.string(),
  live: z.boolean(),
  keepSecrets: z.boolean(),
  createdAt: z.string(),
  updatedAt: z.string(),
  revision: z.int().describe('Records stored so far'),
  trimmedBefore: z.string().nullable(),
  stale: z.literal(true).describe('The fields below do not count the latest appends yet').optional(),
  format: z.string(),
  records: z.int(),
  events: z.int(),
  objects: z.int(),
  from: z.string().optional(),
  to: z.string().optional(),
  skipped: counts,
  kinds: counts,
  actors: counts,
  bodiless: counts,
  findings: z.array(z.looseObject({ kind: z.string(), summary: z.string(), object: refSchema, count: z.int() })),
  warnings: z.array(z.string()),
  reconcilers: z.array(z.string()).describe('The reconcilers that the log suits'),
});

const fieldChangeSchema = z.object({ path: z.string(), before: z.unknown().optional(), after: z.unknown().optional() });

export const eventSchema = z.looseObject({
  sequence: z.int(),
  time: z.string().optional(),
  file: z.string(),
  line: z.int(),
  actor: z.string().optional(),
  action: actionSchema,
  ref: refSchema,
  gone: z.boolean().optional(),
  refusal: z.object({ code: z.int(), reason: z.string(), message: z.string() }).optional(),
  changes: z.array(fieldChangeSchema),
  before: objectSchema.optional(),
  after: objectSchema.optional(),
});

export const kubernetesEventSchema = z.object({
  id: z.string(),
  ref: refSchema,
  type: z.string(),
  reason: z.string(),
  message: z.string(),
  source: z.string().optional(),
  count: z.int(),
  firstTime: z.string().optional(),
  time: z.string().describe('When it last happened').optional(),
});

const momentSchema = z.object({ sequence: z.int(), time: z.string().optional() });

export const diffSchema = z.object({
  from: momentSchema,
  to: momentSchema,
  items: z.array(
    momentSchema.extend({
      ref: refSchema,
      change: z.enum(['created', 'changed', 'recreated', 'deleted', 'reverted', 'transient']),
      actors: z.array(z.string()),
      writes: z.int(),
      changes: z.array(fieldChangeSchema.extend({ ...momentSchema.partial().shape, actor: z.string().optional() })),
      incomplete: z.literal(true).describe('The log lacks the object at one of the two moments').optional(),
    }),
  ),
  next: z.string().nullable(),
  warnings: z.array(z.string()),
});

const markSchema = z.object({
  bucket: z.int(),
  sequence: z.int().describe("The object's first event in the bucket"),
  events: z.int(),
  created: z.literal(true).optional(),
  deleted: z.literal(true).optional(),
  recreated: z.literal(true).describe("It was deleted, and is there again at the bucket's end").optional(),
  refused: z.literal(true).optional(),
});

export const timelineSchema = z.object({
  firstSequence: z.int(),
  lastSequence: z.int(),
  bucketSize: z.int().describe('Sequence numbers in each bucket'),
  buckets: z.array(z.object({ sequence: z.int(), time: z.string().optional(), events: z.int() })),
  lanes: z.int().describe('Objects that match, on all pages'),
  items: z.array(z.object({ ref: refSchema, events: z.int(), marks: z.array(markSchema) })),
  next: z.string().nullable(),
  warnings: warningsSchema,
}) satisfies z.ZodType<TimelineView>;
