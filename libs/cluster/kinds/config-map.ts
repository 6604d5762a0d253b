import { MAX_DATA_BYTES, sizeBytes, validateImmutable, validateKeys } from './config-data.js';
import type { KindRules } from './rules.js';

export const configMap: KindRules = {
  needsQualifiedFinalizers: true,
  validate(object, old, problems) {
    const { data, binaryData } = object;
    validateImmutable(object, old, ['data', 'binaryData'], problems);
    validateKeys(object, old, 'data', problems);
    validateKeys(object, old, 'binaryData', problems);
    for (const key in binaryData && data) {
      if (Object.hasOwn(binaryData, key))
        problems.invalid(`data[${key}]`, key, 'duplicate of key present in binaryData');
    }
    if (sizeBytes(data, 'utf8') + sizeBytes(binaryData, 'base64') > MAX_DATA_BYTES)
      problems.tooLong('[]', MAX_DATA_BYTES);
  },
};
