import { setField } from '#kube';
import { MAX_DATA_BYTES, sizeBytes, validateImmutable, validateKeys } from './config-data.js';
import type { Defaults, KindRules } from './rules.js';

export const secretDefaults: Defaults = {
  'core.v1.Secret'(secret) {
    secret['type'] ??= 'Opaque';
    const { stringData } = secret;
    if (!stringData) return;
    secret['data'] = { ...secret['data'] };
    for (const key in stringData) setField(secret['data'], key, Buffer.from(stringData[key]).toString('base64'));
    delete secret['stringData'];
  },
};

/** Only the presence of a key is checked, since a replay's Secrets hold placeholders. */
const REQUIRED_KEYS = new Map([
  ['kubernetes.io/dockercfg', ['.dockercfg']],
  ['kubernetes.io/dockerconfigjson', ['.dockerconfigjson']],
  ['kubernetes.io/ssh-auth', ['ssh-privatekey']],
  ['kubernetes.io/tls', ['tls.crt', 'tls.key']],
]);
const ACCOUNT_ANNOTATION = 'kubernetes.io/service-account.name';

export const secret: KindRules = {
  needsQualifiedFinalizers: true,
  validate(object, old, problems) {
    const { type, data, metadata } = object;
    if (old) problems.immutable('type', type, old['type']);
    validateImmutable(object, old, ['data'], problems);
    validateKeys(object, old, 'data', problems);
    if (sizeBytes(data, 'base64') > MAX_DATA_BYTES) problems.tooLong('data', MAX_DATA_BYTES);
    const isBlankLogin = type === 'kubernetes.io/basic-auth' && (data?.username ?? data?.password) === undefined;
    for (const key of isBlankLogin ? ['username', 'password'] : (REQUIRED_KEYS.get(type) ?? [])) {
      if (data?.[key] === undefined) problems.required(`data[${key}]`);
    }
    if (type === 'kubernetes.io/service-account-token' && !metadata.annotations?.[ACCOUNT_ANNOTATION]) {
      problems.required(`metadata.annotations[${ACCOUNT_ANNOTATION}]`);
    }
  },
};
