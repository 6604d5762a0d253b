import type { JsonMap, KubeObject, ObjectType } from '#kube';

export interface ScalePaths {
  specReplicasPath: string;
  statusReplicasPath: string;
  labelSelectorPath?: string;
}

export interface PrinterColumn {
  name: string;
  type: string;
  jsonPath: string;
  format?: string;
  description?: string;
  priority?: number;
}

/** How one version of a kind differs from the one that is stored. */
export interface Conversion {
  storedType: ObjectType;
  toStored<T>(body: T): T;
  fromStored(object: KubeObject): KubeObject;
  fieldSelector(selector: string): string;
}

/** One kind in one version, as it is served. */
export interface Resource extends ObjectType {
  plural: string;
  singular?: string;
  listKind?: string;
  namespaced: boolean;
  shortNames?: string[];
  categories?: string[];
  verbs: string[];
  subresources: string[];
  /** From a CRD, or known only by its objects. */
  custom: boolean;
  scale?: ScalePaths;
  columns?: PrinterColumn[];
  /** A CRD's `openAPIV3Schema`. */
  openApiSchema?: JsonMap;
  conversion?: Conversion;
}

export interface Subresource {
  verbs: string[];
  /** What it takes and gives, if not the object itself. */
  type?: ObjectType;
}

export const SUBRESOURCES: Record<string, Subresource> = {
  status: { verbs: ['get', 'patch', 'update'] },
  scale: { verbs: ['get', 'patch', 'update'], type: { apiVersion: 'autoscaling/v1', kind: 'Scale' } },
  finalize: { verbs: ['update'] },
  eviction: { verbs: ['create'], type: { apiVersion: 'policy/v1', kind: 'Eviction' } },
};

export function storedTypeOf({ apiVersion, kind, conversion }: Resource): ObjectType {
  return conversion?.storedType ?? { apiVersion, kind };
}

export function versionOf(apiVersion: string): string {
  return apiVersion.slice(apiVersion.indexOf('/') + 1);
}

/** `/api/v1`, `/apis/apps/v1` */
export function pathOf(apiVersion: string): string {
  return `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}`;
}
