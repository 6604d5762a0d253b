import type { Change, Cluster } from '#cluster';
import { builtinKind, groupKind, groupOf, type KindInfo, type KubeObject, type ObjectType } from '#kube';
import { eventConversion } from './event-conversion.js';
import { SUBRESOURCES, versionOf, type Resource } from './resource.js';
import { reviewResources } from './reviews.js';

/** A kind to serve although it has neither a CRD nor, so far, an object. */
export interface ExtraKind extends ObjectType {
  /** True unless given. */
  namespaced?: boolean;
  plural?: string;
}

const CRD = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
const ALL_VERBS = ['create', 'delete', 'deletecollection', 'get', 'list', 'patch', 'update', 'watch'];
const REPLICAS = {
  specReplicasPath: '.spec.replicas',
  statusReplicasPath: '.status.replicas',
  labelSelectorPath: '.spec.selector',
};

/** The resources that are served. It follows the cluster's CRDs, and the kinds that appear without one. */
export class Catalog {
  private byVersion?: Map<string, Resource[]>;
  /** Kept once seen, so that a kind does not vanish from under its watchers with its last object. */
  private readonly schemaless = new Map<string, ExtraKind>();

  constructor(
    private readonly cluster: Cluster,
    extraKinds: readonly ExtraKind[] = [],
    original?: Catalog,
  ) {
    if (original) {
      this.schemaless = new Map(original.schemaless);
      this.byVersion = original.byVersion;
      return;
    }
    const stored = cluster.kinds().filter((info) => !cluster.kindOf(info));
    for (const kind of [...stored, ...extraKinds]) {
      this.schemaless.set(versionedName(kind), { ...this.schemaless.get(versionedName(kind)), ...kind });
    }
  }

  /** An independent catalog, for a cluster that is now as this one's is. */
  copyFor(cluster: Cluster): Catalog {
    return new Catalog(cluster, [], this);
  }

  notice({ kind, after }: Change): void {
    if (kind === groupKind(CRD)) this.byVersion = undefined;
    else if (after && !this.schemaless.has(versionedName(after)) && this.cluster.isSchemaless(after)) {
      const { apiVersion, kind, metadata } = after;
      this.schemaless.set(versionedName(after), { apiVersion, kind, namespaced: metadata.namespace !== undefined });
      this.byVersion = undefined;
    }
  }

  resourcesOf(apiVersion: string): Resource[] {
    return this.versions().get(apiVersion) ?? [];
  }

  /** The API versions of each group, the preferred one first. */
  groups(): Map<string, string[]> {
    const groups = new Map<string, string[]>();
    for (const apiVersion of this.versions().keys()) {
      groups.set(groupOf(apiVersion), [...(groups.get(groupOf(apiVersion)) ?? []), apiVersion]);
    }
    for (const apiVersions of groups.values()) apiVersions.sort((a, b) => priorityOf(b) - priorityOf(a));
    return groups;
  }

  private versions(): Map<string, Resource[]> {
    if (this.byVersion) return this.byVersion;
    const { cluster } = this;
    // What cannot be watched is not stored: Bindings, ComponentStatuses and reviews.
    const known = cluster.kinds().filter((info) => cluster.kindOf(info) && info.verbs.includes('watch'));
    const knownNames = new Set(known.map(versionedName));
    const resources = [
      ...known.map((info) => (builtinKind(info) ? builtinResource(info) : this.customResource(info))),
      ...reviewResources,
      ...[...this.schemaless.values()].filter((kind) => !knownNames.has(versionedName(kind))).map(schemalessResource),
    ];
    this.byVersion = new Map();
    for (const resource of resources) {
      this.byVersion.set(resource.apiVersion, [...(this.byVersion.get(resource.apiVersion) ?? []), resource]);
    }
    return this.byVersion;
  }

  private customResource(info: KindInfo): Resource {
    const crd: KubeObject | undefined = this.cluster.get(CRD, { name: `${info.plural}.${groupOf(info.apiVersion)}` });
    const version = crd?.['spec'].versions.find(({ name }: { name: string }) => name === versionOf(info.apiVersion));
    const scale = version?.subresources?.scale;
    return {
      ...namesOf(info),
      custom: true,
      listKind: crd?.['spec'].names.listKind,
      subresources: [...(info.hasStatus ? ['status'] : []), ...(scale ? ['scale'] : [])],
      scale,
      columns: version?.additionalPrinterColumns,
      openApiSchema: version?.schema?.openAPIV3Schema,
    };
  }
}

function namesOf({
  apiVersion,
  kind,
  plural,
  singular,
  namespaced,
  verbs,
  shortNames,
  categories,
}: KindInfo): Omit<Resource, 'custom' | 'subresources'> {
  const unlessEmpty = (names: string[]): string[] | undefined => (names.length > 0 ? names : undefined);
  return {
    apiVersion,
    kind,
    plural,
    singular,
    namespaced,
    verbs,
    shortNames: unlessEmpty(shortNames),
    categories: unlessEmpty(categories),
  };
}

function builtinResource(info: KindInfo): Resource {
  return {
    ...namesOf(info),
    custom: false,
    subresources: info.subresources.filter((name) => name in SUBRESOURCES),
    scale: info.subresources.includes('scale') ? REPLICAS : undefined,
    conversion: groupKind(info) === 'Event.events.k8s.io' ? eventConversion : undefined,
  };
}

function schemalessResource({ apiVersion, kind, namespaced = true, plural = pluralOf(kind) }: ExtraKind): Resource {
  return { apiVersion, kind, plural, namespaced, verbs: ALL_VERBS, subresources: ['status'], custom: true };
}

export function pluralOf(kind: string): string {
  const name = kind.toLowerCase();
  if (/(s|x|z|ch|sh)$/.test(name)) return `${name}es`;
  return /[^aeiou]y$/.test(name) ? `${name.slice(0, -1)}ies` : `${name}s`;
}

function versionedName({ apiVersion, kind }: ObjectType): string {
  return `${apiVersion}/${kind}`;
}

/** Stable before beta before alpha, and then the higher number. */
function priorityOf(apiVersion: string): number {
  const [, major, stage, minor = 0] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(versionOf(apiVersion)) ?? [];
  if (major === undefined) return 0;
  return (stage === 'alpha' ? 1 : stage === 'beta' ? 2 : 3) * 1e12 + Number(major) * 1e6 + Number(minor);
}
