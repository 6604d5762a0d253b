import { basename } from 'node:path';
import type { KubeObject } from '#kube';
import type { Variable, Workload } from './workload.js';

export const PLACEHOLDER = 'placeholder';

/** The guest has one thread and a memory limit of its own. */
const RUNTIME_VARIABLES = ['GOMAXPROCS', 'GOMEMLIMIT', 'GOGC'];
const SHELLS = ['sh', 'bash', 'ash'];

/** What a Pod's spec can refer to. */
export class PodValues {
  constructor(
    private readonly workload: Workload,
    private readonly objects: KubeObject[],
  ) {}

  /** A field of the downward API. What only a running Pod has is made up. */
  field(path: string): string | undefined {
    const { name, namespace, serviceAccount, template } = this.workload;
    const [, map, key = ''] = /^metadata\.(labels|annotations)\['(.*)'\]$/.exec(path) ?? [];
    if (map) return template.metadata?.[map as 'labels' | 'annotations']?.[key] ?? '';
    return new Map([
      ['metadata.name', `${name}-0`],
      ['metadata.namespace', namespace],
      ['metadata.uid', '00000000-0000-4000-8000-000000000000'],
      ['spec.serviceAccountName', serviceAccount],
      ['spec.nodeName', 'node-0'],
      ['status.podIP', '127.0.0.1'],
      ['status.hostIP', '127.0.0.1'],
    ]).get(path);
  }

  /** Nothing if the manifest lacks the object. A Secret's values stay out of the module, which may get committed. */
  data(kind: 'ConfigMap' | 'Secret', name: string): Map<string, string> | undefined {
    const found = this.objects.find((object) => object.kind === kind && object.metadata.name === name);
    const entries = Object.entries({ ...found?.['data'], ...found?.['stringData'] });
    return (
      found && new Map(entries.map(([key, value]) => [key, kind === 'Secret' ? PLACEHOLDER : String(value ?? '')]))
    );
  }
}

export function environmentOf({ container }: Workload, values: PodValues, notes: string[]): Map<string, string> {
  const env = new Map<string, string>();
  for (const { prefix, configMapRef, secretRef } of container.envFrom) {
    const kind = configMapRef ? 'ConfigMap' : 'Secret';
    const source = configMapRef ?? secretRef;
    if (!source) continue;
    const data = values.data(kind, source.name);
    for (const [key, value] of data ?? []) env.set(`${prefix ?? ''}${key}`, value);
    if (data && kind === 'Secret') notes.push(`The variables from the Secret ${source.name} are placeholders.`);
    if (!data && !source.optional) {
      notes.push(`The ${kind} ${source.name} is not in the manifest. Add the variables that it holds to \`env\`.`);
    }
  }
  for (const variable of container.env) {
    if (RUNTIME_VARIABLES.includes(variable.name)) continue;
    const value = variable.valueFrom ? referencedValue(variable, values, notes) : expand(variable.value ?? '', env);
    if (value !== undefined) env.set(variable.name, value);
  }
  return env;
}

function referencedValue({ name, valueFrom }: Variable, values: PodValues, notes: string[]): string | undefined {
  const { fieldRef, configMapKeyRef, secretKeyRef } = valueFrom ?? {};
  const source = configMapKeyRef ?? secretKeyRef;
  if (!source) {
    const value = fieldRef ? values.field(fieldRef.fieldPath) : undefined;
    if (value === undefined)
      notes.push(`Only a running Pod has a value for ${name}. Add it to \`env\` if it is needed.`);
    return value;
  }
  const kind = configMapKeyRef ? 'ConfigMap' : 'Secret';
  const value = values.data(kind, source.name)?.get(source.key);
  if (value === undefined && source.optional) return undefined;
  if (value === undefined || kind === 'Secret') {
    notes.push(`\`env.${name}\` is a placeholder for ${source.key} of the ${kind} ${source.name}.`);
  }
  return value ?? PLACEHOLDER;
}

/** As the kubelet does: `$(NAME)` stays if there is no such variable, and `$$` is one `$`. */
function expand(text: string, env: Map<string, string>): string {
  return text.replace(/\$\$|\$\(([^)]*)\)/g, (whole, name?: string) =>
    name === undefined ? '$' : (env.get(name) ?? whole),
  );
}

export function argumentsOf({ container }: Workload, env: Map<string, string>, notes: string[]): string[] {
  const { command, args } = container;
  const words = [...command, ...args].map((word) => expand(word, env));
  const [first = ''] = words;
  // Without a command, the image's entrypoint runs. If it has none, the first argument is the program.
  const namesProgram = command.length > 0 || /^\.?\//.test(first);
  if (namesProgram && (SHELLS.includes(basename(first)) || first.endsWith('.sh'))) {
    notes.push(`A shell starts the operator: ${JSON.stringify(words.join(' '))}. Write what it passes on in \`args\`.`);
    return [];
  }
  const passed = namesProgram ? words.slice(1) : words;
  for (const [reference] of passed.join(' ').matchAll(/\$\(\w+\)/g)) {
    notes.push(`Nothing gives a value to ${reference} in \`args\`.`);
  }
  return passed;
}
