import { equal, pathSegment } from '#kube';
import type { Defaults, KindRules } from './rules.js';

const GROUP = 'rbac.authorization.k8s.io';

export const rbacDefaults: Defaults = {
  'rbac.v1.RoleRef'(role) {
    role['apiGroup'] ||= GROUP;
  },
  'rbac.v1.Subject'(subject) {
    if (subject['kind'] === 'User' || subject['kind'] === 'Group') subject['apiGroup'] ??= GROUP;
  },
};

export const role: KindRules = { name: pathSegment, createsOnUpdate: true };

export const roleBinding: KindRules = {
  ...role,
  validate({ roleRef }, old, problems) {
    if (old && !equal(roleRef, old['roleRef'])) problems.invalid('roleRef', roleRef, 'cannot change roleRef');
  },
};
