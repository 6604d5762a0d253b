import type { KindRules, Validator } from '../kinds/rules.js';
import { checkValue } from './check-value.js';
import type { CustomSchema } from './custom-schema.js';
import { checkRules, ruleTreeOf, type RuleTree } from './validation-rules.js';

export function customRules(info: { readonly schema?: CustomSchema }): KindRules {
  let found: { tree?: RuleTree } | undefined;
  const validate: Validator = (object, old, problems) => {
    if (!info.schema) return;
    checkValue(object, old, info.schema, '', problems);
    found ??= { tree: ruleTreeOf(info.schema.checks) };
    if (found.tree) checkRules(object, old, found.tree, problems);
  };
  return {
    generation: 'content',
    ignoresMetadataInStatus: true,
    needsResourceVersion: true,
    validate,
    validateStatus(object, old, problems) {
      validate(object, old, problems);
      // The server checks the status by itself, and so words its messages from there.
      for (const cause of problems.causes)
        cause.message = cause.message.replace(/: status(?:\.(\S+))? in body/, ': $1 in body');
    },
  };
}
