import { groupOf } from '#kube';
import type { Entry } from './history/entry.js';
import { pluralOf } from './kind-names.js';
import type { Platform } from './provenance.js';

/** Why a log lacks the result of a write. Each cause has its own remedy. */
export type Cause = 'unrecorded' | 'partial' | 'secret' | 'policy';

/** What to do about writes without bodies. Plain data, so that it can be sent to another thread. */
export interface BodyAdvice {
  byKind: Record<string, string>;
  otherwise: string;
}

const MAX_RESOURCES = 12;
const PLATFORM_USERS: [Platform, RegExp][] = [
  ['EKS', /^eks:/],
  ['AKS', /^aksService$/],
  ['GKE', /^system:(gke-|gcp-)/],
  ['OpenShift', /^system:serviceaccount:openshift-/],
];

/** For a log that came without its cloud's wrapper. */
export function platformOfActors(actors: Iterable<string | undefined>): Platform | undefined {
  const names = [...new Set(actors)];
  return PLATFORM_USERS.find(([, pattern]) => names.some((name) => pattern.test(name ?? '')))?.[0];
}

export function causeOf({ ref, record }: Entry, isWatched: boolean): Cause {
  if (isWatched) return 'unrecorded';
  if (record.head.form) return 'partial';
  return ref.kind === 'Secret' && ref.apiVersion === 'v1' ? 'secret' : 'policy';
}

/** The resources of these entries, as kubectl and `relist record` take them. */
export function resourcesOf(entries: Entry[]): string {
  const resources = entries.map(({ ref, record }) =>
    [record.head.plural ?? pluralOf(ref.kind), groupOf(ref.apiVersion)].filter(Boolean).join('.'),
  );
  // The result is pasted into a shell, so only names that a resource can really have go into it.
  const valid = [...new Set(resources)].filter((name) => /^[a-z0-9][a-z0-9.-]*$/.test(name));
  return valid.sort().slice(0, MAX_RESOURCES).join(',');
}

export function adviceFor(cause: Cause, platform: Platform | undefined, resources: string): string {
  const record = `relist record --kinds ${resources || 'KIND,...'}`;
  if (cause === 'partial') return `Add a snapshot: kubectl get ${resources} -A -o yaml`;
  if (cause === 'unrecorded') {
    return `The recording does not cover them. Keep it running, in every namespace, for as long as the audit log: ${record}`;
  }
  if (cause === 'secret') {
    return `Audit policies keep Secrets below level RequestResponse on purpose, or the log would hold their values. This hashes them instead: ${record}`;
  }
  if (platform === 'OpenShift') {
    return `On OpenShift, the audit profile WriteRequestBodies (spec.audit.profile of apiserver/cluster) logs writes at level RequestResponse. Set it, or run: ${record}`;
  }
  if (platform) return `${platform} does not let you change its audit policy to RequestResponse. Run: ${record}`;
  return `Log them at level RequestResponse, as examples/audit-policy.yaml does, or run: ${record}`;
}
