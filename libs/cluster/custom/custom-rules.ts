import type { KindInfo } from '#kube';
import type { KindRules } from '../kinds/rules.js';
import { checkValue } from './check-value.js';

export function customRules(info: KindInfo): KindRules {
  const validate: KindRules['validate'] = (object, old, problems) => {
    if (info.schema) checkValue(object, old, info.schema, '', problems);
  };
  return {
    generation: 'content',
    ignoresMetadataInStatus: true,
    needsResourceVersion: true,
    validate,
    validateStatus: validate,
  };
}
