import { Optional, type Environment } from '@marcbachmann/cel-js';
import { kubernetesEnvironment } from './environment.js';
import { Patterns } from './libraries/patterns.js';
import { withoutPrefix } from './names.js';
import { withOptionalItemsMarked } from './optional-items.js';
import { translate, type Translation } from './translate.js';
import type { ClusterReader, Outcome, Rule, Validation } from './types.js';
import { toCel, toTypedCel } from './values.js';

class Cluster {
  constructor(readonly reader: ClusterReader) {}
}

/** What an admission policy knows of a request, and what a rule can use instead. */
const ADMISSION_VARIABLES = new Map([
  ['request', 'a rule is checked on stored objects, not on requests'],
  ['oldObject', 'a rule is checked on one state, not on a change'],
  ['authorizer', 'a rule is checked on stored objects, not on requests'],
  ['params', 'write the values into the rule, or read them with cluster.get()'],
  ['variables', 'write the variable into the rule, or name it with cel.bind()'],
  ['namespaceObject', 'read it with cluster.get("v1", "Namespace", "", object.metadata.namespace)'],
]);

const kubernetes = kubernetesEnvironment();
const forValidations = kubernetes.clone().registerVariable('self', 'dyn').registerVariable('oldSelf', 'dyn');
const forRules = kubernetes
  .clone()
  .registerType('Cluster', Cluster)
  .registerVariable('object', 'dyn')
  .registerVariable('input', 'dyn')
  .registerVariable('cluster', 'Cluster')
  .registerFunction('Cluster.get(string, string, string, string): dyn', ({ reader }: Cluster, ...key: Key) =>
    toCel(reader.get(...key)),
  )
  .registerFunction('Cluster.list(string, string, string): list', ({ reader }: Cluster, ...scope: Scope) =>
    toCel(reader.list(...scope)),
  );

type Key = Parameters<ClusterReader['get']>;
type Scope = Parameters<ClusterReader['list']>;

interface Compiled extends Translation {
  run(variables: Record<string, unknown>): Outcome;
}

export function compileRule(expression: string): Rule | { error: string } {
  const patterns = new Patterns({ acceptsJavaScript: true });
  const compiled = compile(expression, forRules, patterns);
  if ('error' in compiled) return compiled;
  for (const pattern of compiled.patterns) patterns.check(pattern);
  return {
    warnings: patterns.warnings,
    evaluate: ({ object, input, cluster }) =>
      compiled.run({ object: toCel(object), input: toCel(input), cluster: new Cluster(cluster) }),
  };
}

export function compileValidation(expression: string): Validation | { error: string } {
  const compiled = compile(expression, forValidations, new Patterns({ acceptsJavaScript: false }));
  if ('error' in compiled) return compiled;
  const usesOldSelf = compiled.variables.has('oldSelf');
  return {
    usesOldSelf,
    evaluate({ self, oldSelf, schema, optionalOldSelf }) {
      const old = usesOldSelf && oldSelf !== undefined ? toTypedCel(oldSelf, schema) : undefined;
      return compiled.run({ self: toTypedCel(self, schema), oldSelf: optionalOldSelf ? Optional.of(old) : old });
    },
  };
}

function compile(expression: string, environment: Environment, patterns: Patterns): Compiled | { error: string } {
  try {
    const { ast } = environment.parse(withOptionalItemsMarked(expression));
    const translation = translate(ast, { equality: 'kubernetes' });
    for (const [name, instead] of ADMISSION_VARIABLES) {
      if (translation.variables.has(name)) return { error: `it uses ${name}, which only admission has: ${instead}` };
    }
    // Only the evaluator's own `==` tells the checker that `1 == 'a'` is a mistake.
    const { error } = environment.check(translate(ast, { equality: 'checked' }).text);
    if (error) return { error: summaryOf(error) };
    const program = environment.parse(translation.text);
    return { ...translation, run: (variables) => run(() => program({ ...variables, [Patterns.VARIABLE]: patterns })) };
  } catch (error) {
    // A syntax error shows its place in the expression.
    return { error: withoutPrefix((error as Error).message) };
  }
}

function run(program: () => unknown): Outcome {
  try {
    return { value: program() };
  } catch (error) {
    const { code = '' } = error as { code?: string };
    const cause = code === 'no_such_key' ? 'absent-field' : code.endsWith('_overload') ? 'wrong-type' : 'other';
    return { error: summaryOf(error), cause };
  }
}

/** Without the excerpt, which would show the translation and not what the user wrote. */
function summaryOf(error: unknown): string {
  const { summary, message } = error as Error & { summary?: string };
  return withoutPrefix(summary ?? message).replace(', Patterns)', ')');
}
