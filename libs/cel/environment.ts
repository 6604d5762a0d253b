import { Environment } from '@marcbachmann/cel-js';
import { core } from './libraries/core.js';
import { formats } from './libraries/formats.js';
import { lists } from './libraries/lists.js';
import { network } from './libraries/network.js';
import { Patterns, patterns } from './libraries/patterns.js';
import { quantities } from './libraries/quantities.js';
import { semver } from './libraries/semver.js';
import { strings } from './libraries/strings.js';
import { urls } from './libraries/urls.js';
import { equal } from './values.js';

const LIBRARIES = [core, strings, lists, patterns, quantities, urls, network, semver, formats];

/** The functions of Kubernetes 1.34, for translated expressions. */
export function kubernetesEnvironment(): Environment {
  const environment = new Environment({ enableOptionalTypes: true, homogeneousAggregateLiterals: false })
    .registerType('Patterns', Patterns)
    .registerVariable(Patterns.VARIABLE, 'Patterns')
    .registerOperator('optional<A> == optional<A>', equal);
  for (const { types = {}, functions } of LIBRARIES) {
    for (const [name, type] of Object.entries(types)) {
      environment.registerType(name, type).registerOperator(`${name} == ${name}`, equal);
    }
    for (const [signature, handler] of Object.entries(functions)) {
      environment.registerFunction(signature, handler as (...args: unknown[]) => unknown);
    }
  }
  return environment;
}
