import type { KindInfo } from '#kube';
import type { KindRules, Validator } from '../kinds/rules.js';
import { checkValue } from './check-value.js';

export function customRules(info: KindInfo): KindRules {
  const validate: Validator = (object, old, problems) => {
    if (info.schema) checkValue(object, old, info.schema, '', problems);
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
