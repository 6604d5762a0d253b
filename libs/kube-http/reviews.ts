import { badRequest, isMap, type JsonMap } from '#kube';
import type { Resource } from './resource.js';

const USER = { username: 'relist', groups: ['system:masters', 'system:authenticated'] };
const ALLOWED = (): JsonMap => ({ allowed: true });

// There is one user, who may do everything.
const ANSWERS: Record<string, (isOurToken: boolean) => JsonMap> = {
  SelfSubjectReview: () => ({ userInfo: USER }),
  TokenReview: (isOurToken) =>
    isOurToken ? { authenticated: true, user: USER } : { user: {}, error: 'invalid bearer token' },
  LocalSubjectAccessReview: ALLOWED,
  SelfSubjectAccessReview: ALLOWED,
  SubjectAccessReview: ALLOWED,
  SelfSubjectRulesReview: () => ({
    resourceRules: [{ verbs: ['*'], apiGroups: ['*'], resources: ['*'] }],
    nonResourceRules: [{ verbs: ['*'], nonResourceURLs: ['*'] }],
    incomplete: false,
  }),
};

/** Questions that are posted like objects, and never stored. */
export const reviewResources: Resource[] = Object.keys(ANSWERS).map((kind) => ({
  apiVersion: /Access|Rules/.test(kind) ? 'authorization.k8s.io/v1' : 'authentication.k8s.io/v1',
  kind,
  plural: `${kind.toLowerCase()}s`,
  namespaced: kind.startsWith('Local'),
  verbs: ['create'],
  subresources: [],
  custom: false,
}));

export function answerReview({ apiVersion, kind }: Resource, body: unknown, token: string): JsonMap {
  if (!isMap(body)) throw badRequest(`the body must be a ${kind}`);
  const isOurToken = isMap(body['spec']) && body['spec']['token'] === token;
  return { metadata: {}, ...body, apiVersion, kind, status: ANSWERS[kind]!(isOurToken) };
}
