import { parseAllDocuments } from 'yaml';
import { z } from 'zod';
import { InputError, limits } from '#limits';
import { DIVERGENCE_KINDS } from '#oracles';
import { kubeBinary } from '#real-cluster';
import type { Expectation } from '#sdk';
import { messageOf, PERTURBATIONS } from '#trial';
import { celInvariant } from './cel-invariant.js';
import { declarationOf } from './expectations.js';
import type { ReplayOptions } from './options.js';
import type { CelInvariant, Reproduction } from './report.js';

const text = z.string().min(1);
const objectType = z.object({ apiVersion: text, kind: text });
const time = text.refine(
  (value) =>
    /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)$/i.test(value) && !Number.isNaN(Date.parse(value)),
  {
    error: 'must be a time with its zone, such as 2026-03-01T03:12:00Z',
  },
);
const names = z.preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(text));

const invariantSchema = z
  .strictObject({
    name: text,
    for: objectType,
    expression: text,
    message: text.optional(),
    always: z.boolean().optional(),
  })
  .superRefine((rule, context) => {
    try {
      celInvariant(rule);
    } catch (error) {
      context.addIssue({ code: 'custom', path: ['expression'], message: messageOf(error) });
    }
  });

export const expectationSchema = z
  .strictObject({
    kind: z.enum(DIVERGENCE_KINDS),
    cause: text.optional(),
    for: objectType.optional(),
    path: z.string().optional(),
    when: text.optional(),
    reason: z.string({ error: 'is needed: say why the difference is meant' }).trim().min(1),
  })
  .superRefine((entry, context) => {
    try {
      declarationOf(entry);
    } catch (error) {
      context.addIssue({ code: 'custom', path: ['when'], message: messageOf(error) });
    }
  });

export const replayOptionsSchema = z.object({
  trials: z
    .int()
    .min(1)
    .refine((trials) => trials <= limits.trials(), {
      error: () => `is over the limit of ${limits.trials()} trials (RELIST_MAX_TRIALS)`,
    })
    .optional(),
  seed: z.int().optional(),
  perturb: z.array(z.enum(PERTURBATIONS)).optional(),
  actor: names.optional(),
  from: time.optional(),
  to: time.optional(),
  namespace: names.optional(),
  invariants: z.array(invariantSchema).optional(),
  expect: z.array(expectationSchema).optional(),
  standIns: z.boolean().optional(),
  whatIf: z.boolean().optional(),
  drift: z.boolean().optional(),
  minFidelity: z.number().min(0).max(1).optional(),
});

const kubeObject = objectType.extend({ metadata: z.object({ name: text }) });
const moment = { after: z.int(), tick: z.int() };
const reproductionSchema = z.object({
  format: z.literal('relist-reproduction'),
  formatVersion: z.literal(1),
  id: text,
  reconciler: z.object({ name: text, version: text, module: text.optional() }),
  seed: z.int(),
  events: z.array(
    z
      .object({
        sequence: z.int(),
        file: z.string(),
        line: z.int(),
        time: z.string().optional(),
        action: z.enum(['exists', 'create', 'update', 'delete']),
        ref: objectType.extend({ name: z.string(), namespace: z.string().optional() }),
        before: kubeObject.optional(),
        after: kubeObject.optional(),
        refusal: z.object({ code: z.int(), reason: z.string(), message: z.string() }).optional(),
        bodiless: z.literal(true).optional(),
      })
      .refine(
        ({ action, after, refusal, bodiless }) =>
          (after ?? refusal ?? bodiless) || action === 'update' || action === 'delete',
        {
          path: ['after'],
          error: 'is needed to create an object',
        },
      ),
  ),
  choices: z.array(
    z.discriminatedUnion('perturbation', [
      z.object({
        perturbation: z.literal('list-order'),
        order: z.enum(['reversed', 'rotating', 'first', 'shuffled']),
        value: z.int().min(0),
      }),
      z.object({ perturbation: z.literal('stale-cache'), kind: text, ticks: z.int() }),
      z.object({ perturbation: z.literal('timing'), ...moment, overlap: z.boolean().optional() }),
      z.object({ perturbation: z.literal('restart'), ...moment, events: z.int().min(0).optional() }),
      z.object({ perturbation: z.literal('relist'), ...moment, events: z.int().min(0) }),
      z.object({ perturbation: z.literal('cache-rewind'), ...moment, to: z.int() }),
      z.object({
        perturbation: z.literal('api-error'),
        ...moment,
        tookEffect: z.boolean(),
        conflict: z.boolean().optional(),
      }),
    ]),
  ),
  identities: z.array(kubeObject),
  definitions: z.array(kubeObject).optional(),
  invariants: z.array(invariantSchema),
  expect: z.array(expectationSchema).optional(),
  standIns: z.boolean().optional(),
  check: z.object({ endTime: text.optional(), graceSeconds: z.number().min(0).optional() }).optional(),
});

export function checked<T>(schema: z.ZodType<T>, value: unknown, what: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const { path, message } = result.error.issues[0]!;
  throw new InputError(`${what}: ${path.length > 0 ? `${z.core.toDotPath(path)}: ` : ''}${message}`);
}

/** Also checks what would otherwise fail only after the replay. */
export function checkedOptions(options: ReplayOptions): ReplayOptions {
  const { cluster = 'simulated', allowNetwork } = options;
  if (cluster !== 'simulated' && cluster !== 'real')
    throw new InputError(`\`cluster\` is "simulated" or "real", not "${cluster}".`);
  if (cluster === 'real') ['etcd', 'kube-apiserver'].forEach(kubeBinary);
  return { ...checked(replayOptionsSchema, options, 'Bad option'), cluster, allowNetwork };
}

export function parseInvariants(yamlText: string): CelInvariant[] {
  return checked(
    z.array(invariantSchema),
    entriesIn(yamlText, 'invariants', '{ name, for, expression }'),
    'Bad invariant',
  );
}

export function parseExpectations(yamlText: string): Expectation[] {
  return checked(
    z.array(expectationSchema),
    entriesIn(yamlText, 'expectations', '{ kind, reason }'),
    'Bad `expect` entry',
  );
}

function entriesIn(yamlText: string, what: string, shape: string): unknown[] {
  const entries = parseAllDocuments(yamlText).flatMap((document): unknown => {
    if (document.errors[0]) throw new InputError(`The ${what} are not valid YAML: ${document.errors[0].message}`);
    return document.toJS() ?? [];
  });
  if (entries.length === 0) throw new InputError(`There are no ${what} in the file. Expected a list of ${shape}.`);
  return entries;
}

export function parseReproduction(json: string): Reproduction {
  let value: Partial<Reproduction> | null;
  try {
    value = JSON.parse(json.replace(/^\uFEFF/, '')) as typeof value;
  } catch (error) {
    throw new InputError(`This is not a reproduction, which is one JSON document: ${messageOf(error)}`);
  }
  if (value?.format !== 'relist-reproduction')
    throw new InputError('This is not a reproduction. Write one with `relist replay --out DIR`.');
  if (Number(value.formatVersion) > 1)
    throw new InputError(`This reproduction has format version ${value.formatVersion}, and needs a newer Relist.`);
  checked(reproductionSchema, value, 'Damaged reproduction');
  return value as Reproduction;
}
