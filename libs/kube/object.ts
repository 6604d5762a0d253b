export interface ObjectType {
  apiVersion: string;
  kind: string;
}

export interface ObjectKey {
  namespace?: string;
  name: string;
}

export interface ObjectRef extends ObjectType, ObjectKey {}

export interface OwnerReference extends ObjectType {
  name: string;
  uid: string;
  controller?: boolean;
  blockOwnerDeletion?: boolean;
}

export interface ObjectMeta {
  name: string;
  namespace?: string;
  generateName?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  deletionGracePeriodSeconds?: number;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
  managedFields?: Record<string, unknown>[];
}

export interface KubeObject extends ObjectType {
  metadata: ObjectMeta;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- each kind has its own fields, unknown until run time
  [field: string]: any;
}

export function groupOf(apiVersion: string): string {
  const slash = apiVersion.indexOf('/');
  return slash < 0 ? '' : apiVersion.slice(0, slash);
}

const groupKinds = new Map<string, Map<string, string>>();

/** A kind across its versions: `Service`, `Ingress.networking.k8s.io`. */
export function groupKind({ apiVersion, kind }: ObjectType): string {
  if (apiVersion === 'v1') return kind;
  let kinds = groupKinds.get(apiVersion);
  if (!kinds) groupKinds.set(apiVersion, (kinds = new Map<string, string>()));
  let name = kinds.get(kind);
  if (name === undefined) kinds.set(kind, (name = groupOf(apiVersion) ? `${kind}.${groupOf(apiVersion)}` : kind));
  return name;
}

export function refOf({ apiVersion, kind, metadata: { namespace, name } }: KubeObject): ObjectRef {
  return namespace ? { apiVersion, kind, namespace, name } : { apiVersion, kind, name };
}

/** `shop/web`, or the name alone when cluster-scoped. */
export function formatKey({ namespace, name }: ObjectKey): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** `Service shop/web` */
export function formatRef(ref: ObjectRef): string {
  return `${ref.kind} ${formatKey(ref)}`;
}

/** Unique in a cluster: `Service/shop/web`, `Namespace//shop`. */
export function idOf(type: ObjectType, key: ObjectKey): string {
  return `${groupKind(type)}/${key.namespace ?? ''}/${key.name}`;
}

export function objectId(object: KubeObject): string {
  return idOf(object, object.metadata);
}

export function refId(ref: ObjectRef): string {
  return idOf(ref, ref);
}

export function controllerOf(object: KubeObject): OwnerReference | undefined {
  return object.metadata.ownerReferences?.find((owner) => owner.controller);
}
