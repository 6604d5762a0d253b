import { compileRule, type Rule } from '#cel';
import { formatRef, refOf } from '#kube';
import { InputError } from '#limits';
import { UnjudgedError } from '#oracles';
import type { Invariant } from '#sdk';
import type { CelInvariant } from './report.js';

const compiled = new Map<string, Rule>();

function ruleOf(name: string, expression: string): Rule {
  const rule = compiled.get(expression) ?? compileRule(expression);
  if ('error' in rule)
    throw new InputError(`The expression of the invariant "${name}" is not valid CEL: ${rule.error}`);
  compiled.set(expression, rule);
  return rule;
}

/** Throws an InputError if the expression does not compile. `warnings` name the patterns that Kubernetes would refuse. */
export function celInvariant({
  name,
  expression,
  message,
  always,
  for: type,
}: CelInvariant): Invariant & { readonly warnings: string[] } {
  const rule = ruleOf(name, expression);
  return {
    name,
    for: type,
    always,
    get warnings() {
      return rule.warnings.map((warning) => `The invariant "${name}": ${warning}`);
    },
    check(object, { input, cluster }) {
      const cannotJudge = (why: string): UnjudgedError =>
        new UnjudgedError(`The invariant "${name}" could not be checked on ${formatRef(refOf(object))}: ${why}`);
      const outcome = rule.evaluate({ object, input, cluster });
      if (outcome.error !== undefined) {
        throw cannotJudge(
          `${outcome.error}.${outcome.cause === 'absent-field' ? ' Guard optional fields with has().' : ''}`,
        );
      }
      if (typeof outcome.value !== 'boolean') throw cannotJudge('its expression must give true or false.');
      return outcome.value ? undefined : (message ?? `${expression.trim()} is false`);
    },
  };
}
