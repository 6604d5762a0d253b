import { createRequire } from 'node:module';
import type * as Compiler from './compiler.js';
import type { Rule, Validation } from './types.js';

export type * from './types.js';

let compiler: typeof Compiler | undefined;

/** The cluster is synchronous, and most runs have no rule, so a bundle of the evaluator is required on first use. */
function load(): typeof Compiler {
  return (compiler ??= createRequire(import.meta.url)('./compiler.cjs') as typeof Compiler);
}

/** A user's rule over `object`, `input` and `cluster`, or why it does not compile. */
export function compileRule(expression: string): Rule | { error: string } {
  return load().compileRule(expression);
}

/** A rule or a `messageExpression` of a CRD, over `self` and `oldSelf`, or why it does not compile. */
export function compileValidation(expression: string): Validation | { error: string } {
  return load().compileValidation(expression);
}
