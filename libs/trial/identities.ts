import type { Identity } from '#cluster';
import { objectId, type KubeObject } from '#kube';

/** How many recorded objects with the same prefix and owner are searched for labels that fit. */
const MOST_NEAR_MATCHES = 50;

/** What makes two objects with generated names the same object: prefix, owner and labels. */
export function signatureOf({ kind, metadata }: KubeObject): string {
  const owners = (metadata.ownerReferences ?? []).map((owner) => `${owner.kind}/${owner.name}`).sort();
  const labels = Object.entries(metadata.labels ?? {}).sort();
  return JSON.stringify([kind, metadata.namespace ?? '', metadata.generateName, owners, labels]);
}

/** Cuts a recorded object down to what identifies it. */
export function identityOf({ apiVersion, kind, metadata, spec }: KubeObject): KubeObject {
  const { name, namespace, generateName, uid, labels, ownerReferences } = metadata;
  const clusterIP: unknown = kind === 'Service' ? spec?.clusterIP : undefined;
  return {
    apiVersion,
    kind,
    metadata: generateName ? { name, namespace, generateName, uid, labels, ownerReferences } : { name, namespace, uid },
    ...(typeof clusterIP === 'string' && clusterIP !== 'None' ? { spec: { clusterIP } } : {}),
  };
}

/** Gives what the reconciler makes the name, UID and address that it had in the log, so that later events find it. */
export class Identities {
  constructor(
    recorded: readonly KubeObject[],
    private readonly index = indexOf(recorded),
    private readonly used = new Set<KubeObject>(),
  ) {}

  /** A copy that uses identities up by itself. */
  fork(): Identities {
    return new Identities([], this.index, new Set(this.used));
  }

  readonly identify = (draft: KubeObject): Identity | undefined => {
    if (this.index.size === 0) return undefined;
    const unused = (key: string): KubeObject[] => this.index.get(key)?.filter((object) => !this.used.has(object)) ?? [];
    const match = draft.metadata.name
      ? unused(objectId(draft))[0]
      : (unused(signatureOf(draft))[0] ??
        this.index.get(familyOf(draft))?.find((object) => !this.used.has(object) && labelsFit(object, draft)));
    if (!match) return undefined;
    this.used.add(match);
    return { name: match.metadata.name, uid: match.metadata.uid, clusterIP: match['spec']?.clusterIP };
  };
}

function indexOf(recorded: readonly KubeObject[]): Map<string, KubeObject[]> {
  const index = new Map<string, KubeObject[]>();
  const add = (key: string, object: KubeObject, most = Infinity): void => {
    const objects = index.get(key) ?? [];
    if (objects.length < most) objects.push(object);
    index.set(key, objects);
  };
  for (const object of recorded) {
    add(objectId(object), object);
    if (!object.metadata.generateName) continue;
    add(signatureOf(object), object);
    add(familyOf(object), object, MOST_NEAR_MATCHES);
  }
  return index;
}

function familyOf(object: KubeObject): string {
  return `family ${signatureOf({ ...object, metadata: { ...object.metadata, labels: undefined } })}`;
}

/** Another version of the reconciler may add or drop a label, but a label with another value means another object. */
function labelsFit(recorded: KubeObject, draft: KubeObject): boolean {
  return Object.entries(draft.metadata.labels ?? {}).every(
    ([name, value]) => (recorded.metadata.labels?.[name] ?? value) === value,
  );
}
