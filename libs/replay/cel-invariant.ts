import { Environment } from '@marcbachmann/cel-js';
import { formatRef, isMap, refOf } from '#kube';
import { InputError } from '#limits';
import { UnjudgedError } from '#oracles';
import { messageOf } from '#runtime';
import type { Invariant, InvariantContext } from '#sdk';
import type { CelInvariant } from './report.js';

class ClusterView {
  constructor(readonly reader: InvariantContext['cluster']) {}
}

let environment: Environment | undefined;

function createEnvironment(): Environment {
  return new Environment({ enableOptionalTypes: true, homogeneousAggregateLiterals: false })
    .registerType('Cluster', ClusterView)
    .registerVariable('object', 'dyn')
    .registerVariable('input', 'dyn')
    .registerVariable('cluster', 'Cluster')
    .registerFunction(
      'Cluster.get(string, string, string, string): dyn',
      ({ reader }: ClusterView, apiVersion: string, kind: string, namespace: string, name: string) =>
        toCel(reader.get(apiVersion, kind, namespace, name)),
    )
    .registerFunction(
      'Cluster.list(string, string, string): list',
      ({ reader }: ClusterView, apiVersion: string, kind: string, namespace: string) =>
        toCel(reader.list(apiVersion, kind, namespace)),
    );
}

/** Whole numbers are ints in Kubernetes' CEL, and the library takes only a bigint for one. */
function toCel(value: unknown): unknown {
  if (Number.isInteger(value)) return BigInt(value as number);
  if (Array.isArray(value)) return value.map(toCel);
  return isMap(value) ? new Map(Object.entries(value).map(([key, field]) => [key, toCel(field)])) : value;
}

const compiled = new Map<string, (context: Record<string, unknown>) => unknown>();

/** Throws an InputError if the expression does not compile. */
export function celInvariant({ name, expression, message, for: type }: CelInvariant): Invariant {
  environment ??= createEnvironment();
  if (!compiled.has(expression)) {
    const { valid, error } = environment.check(expression);
    if (!valid) throw new InputError(`The expression of the invariant "${name}" is not valid CEL: ${messageOf(error)}`);
    compiled.set(expression, environment.parse(expression));
  }
  const evaluate = compiled.get(expression)!;
  return {
    name,
    for: type,
    check(object, { input, cluster }) {
      const cannotJudge = (why: string): UnjudgedError =>
        new UnjudgedError(`The invariant "${name}" could not be checked on ${formatRef(refOf(object))}: ${why}`);
      let result: unknown;
      try {
        result = evaluate({ object: toCel(object), input: toCel(input), cluster: new ClusterView(cluster) });
      } catch (error) {
        throw cannotJudge(`${messageOf(error).split('\n')[0]}. Guard optional fields with has().`);
      }
      if (typeof result !== 'boolean') throw cannotJudge('its expression must give true or false.');
      return result ? undefined : (message ?? `${expression.trim()} is false`);
    },
  };
}
