import { z } from 'zod';
import type { KubeObject } from '#kube';
import { InputError } from '#limits';

// kubectl takes a number or a boolean for text only in quotes, but hand-written manifests often lack them.
const text = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const list = <Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

const reference = z.object({ name: text, optional: z.boolean().nullish() });
const fieldRef = z.object({ fieldPath: text }).nullish();
const keyToPath = list(z.object({ key: text, path: text }));
const projection = z.object({
  configMap: reference.extend({ items: keyToPath }).nullish(),
  secret: z
    .object({ name: text.optional(), secretName: text.optional(), optional: z.boolean().nullish(), items: keyToPath })
    .nullish(),
  downwardAPI: z.object({ items: list(z.object({ path: text, fieldRef })) }).nullish(),
  serviceAccountToken: z.object({ path: text }).nullish(),
});

const variable = z.object({
  name: text,
  value: text.nullish(),
  valueFrom: z
    .object({
      fieldRef,
      configMapKeyRef: reference.extend({ key: text }).nullish(),
      secretKeyRef: reference.extend({ key: text }).nullish(),
    })
    .nullish(),
});

const container = z.object({
  name: text,
  image: text.nullish(),
  command: list(text),
  args: list(text),
  env: list(variable),
  envFrom: list(
    z.object({ prefix: text.nullish(), configMapRef: reference.nullish(), secretRef: reference.nullish() }),
  ),
  volumeMounts: list(z.object({ name: text, mountPath: text, subPath: text.nullish() })),
});

const template = z.object({
  metadata: z.object({ labels: z.record(text, text).nullish(), annotations: z.record(text, text).nullish() }).nullish(),
  spec: z.object({
    serviceAccountName: text.nullish(),
    serviceAccount: text.nullish(),
    containers: z.array(container).min(1),
    initContainers: list(z.object({ name: text })),
    volumes: list(projection.extend({ name: text, projected: z.object({ sources: list(projection) }).nullish() })),
  }),
});

export type Projection = z.output<typeof projection>;
export type Variable = z.output<typeof variable>;
type Container = z.output<typeof container>;
type Template = z.output<typeof template>;

/** The operator's container, and the Pod around it. */
export interface Workload {
  name: string;
  namespace: string;
  serviceAccount: string;
  template: Template;
  container: Container;
}

const WORKLOAD_KINDS = ['Deployment', 'StatefulSet', 'DaemonSet'];
const WRITING_VERBS = ['*', 'create', 'update', 'patch', 'delete'];
const DEFAULT_CONTAINER = 'kubectl.kubernetes.io/default-container';

export function findWorkload(objects: KubeObject[], source: string, notes: string[]): Workload {
  const workloads = objects.filter(({ kind }) => WORKLOAD_KINDS.includes(kind));
  const [chosen, ...others] = workloads.sort((a, b) => writeRights(b, objects) - writeRights(a, objects));
  if (!chosen) throw new InputError(`${source} has no Deployment, so it does not say how the operator is run.`);
  const { name, namespace } = chosen.metadata;
  const parsed = template.safeParse(chosen['spec']?.template);
  if (!parsed.success) {
    const problem = parsed.error.issues.map(
      ({ path, message }) => `${['spec.template', ...path].join('.')}: ${message}`,
    );
    throw new InputError(`The ${chosen.kind} ${name} in ${source} is not valid. ${problem[0]}.`);
  }
  if (others.length > 0) {
    const names = others.map(({ metadata }) => metadata.name).join(', ');
    notes.push(`Took the ${chosen.kind} ${name} for the operator, since none may write more. The others are ${names}.`);
  }
  if (!namespace)
    notes.push('The manifest names no namespace. Correct `namespace` and `actor` unless it runs in default.');
  const { initContainers } = parsed.data.spec;
  if (initContainers.length > 0) {
    notes.push(
      `Init containers do not run (${initContainers.map((each) => each.name).join(', ')}). Add what they make to \`files\`.`,
    );
  }
  return {
    name,
    namespace: namespace ?? 'default',
    serviceAccount: serviceAccountOf(chosen),
    template: parsed.data,
    container: mainContainer(parsed.data, notes),
  };
}

function serviceAccountOf(workload: KubeObject): string {
  const pod = workload['spec']?.template?.spec;
  return String(pod?.serviceAccountName || pod?.serviceAccount || 'default');
}

/** How many kinds the workload's roles let it write. An operator has more than its webhook or its dashboard. */
function writeRights(workload: KubeObject, objects: KubeObject[]): number {
  const entries = (value: unknown): KubeObject[] => (Array.isArray(value) ? value.filter(Boolean) : []);
  const isItsAccount = (subject: KubeObject): boolean =>
    subject.kind === 'ServiceAccount' && subject['name'] === serviceAccountOf(workload);
  const roles = objects
    .filter((binding) => entries(binding['subjects']).some(isItsAccount))
    .map((each) => each['roleRef']);
  return objects
    .filter(({ kind, metadata }) => roles.some((role) => role?.kind === kind && role.name === metadata.name))
    .flatMap((role) => entries(role['rules']))
    .filter((rule) => WRITING_VERBS.some((verb) => rule['verbs']?.includes?.(verb)))
    .flatMap((rule) => entries(rule['resources'])).length;
}

function mainContainer({ metadata, spec }: Template, notes: string[]): Container {
  const candidates = spec.containers.filter(({ image }) => !image?.includes('kube-rbac-proxy'));
  const named = [metadata?.annotations?.[DEFAULT_CONTAINER], 'manager'].flatMap((wanted) =>
    candidates.filter(({ name }) => name === wanted),
  );
  const chosen = (named[0] ?? candidates[0] ?? spec.containers[0]) as Container;
  if (named.length === 0 && candidates.length > 1) {
    notes.push(`Took the first of the containers ${candidates.map(({ name }) => name).join(', ')} for the operator.`);
  }
  return chosen;
}
