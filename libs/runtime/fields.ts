import { checkFieldSelector, type Cluster } from '#cluster';
import { clone, fieldMatcher, groupKind, type KubeObject, type ObjectType } from '#kube';
import type { Host } from './caller.js';

type Matcher = (object: KubeObject) => boolean;

/** As in controller-runtime, the cache selects by indexes alone, and a field without one is an error. */
export function indexMatcher({ indexes }: Host, kind: string, fields: Record<string, string>): Matcher {
  const matchers = Object.entries(fields).map(([field, value]): Matcher => {
    const index = indexes.find((candidate) => groupKind(candidate) === kind && candidate.field === field);
    if (!index) throw new Error(`index with name field:${field} does not exist. Add it to \`indexes\`.`);
    return (object) => index.values(clone(object))?.includes(value) ?? false;
  });
  return (object) => matchers.every((matches) => matches(object));
}

/** Throws the server's 400 for a field that it cannot select by. */
export function serverMatcher(cluster: Cluster, type: ObjectType, fields: Record<string, string>): Matcher {
  const info = cluster.kindOf(type);
  if (info) checkFieldSelector(info, fields);
  return fieldMatcher(fields);
}
