import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError, builtinKind, groupKind, groupOf, type KubeObject, type ObjectKey, type ObjectType } from '#kube';
import { pluralOf } from '#kube-http';
import { RealServerError, type RealApi } from './real-api.js';

export const CRD = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const ESTABLISH_TIMEOUT_MS = 60_000;

interface Version {
  name: string;
  served: boolean;
  subresources?: { status?: object };
}

export interface Place {
  /** The path of the collection. */
  path: string;
  hasStatus: boolean;
}

/** Where each kind lives on a real server. One that has no CRD is given one that keeps every field. */
export class RealKinds {
  private readonly definitions = new Map<string, KubeObject>();
  private readonly generated = new Set<string>();

  constructor(private readonly api: RealApi) {}

  /** Nothing for a custom kind that the server does not serve yet. */
  find(type: ObjectType, namespace: string | undefined): Place | undefined {
    const info = builtinKind(type) ?? this.customKind(type);
    if (!info) return undefined;
    const scope = info.namespaced && namespace ? `/namespaces/${encodeURIComponent(namespace)}` : '';
    return {
      path: `/${groupOf(type.apiVersion) ? 'apis' : 'api'}/${type.apiVersion}${scope}/${info.plural}`,
      hasStatus: info.hasStatus,
    };
  }

  async ensure(type: ObjectType, { namespace }: Partial<ObjectKey>): Promise<Place> {
    const builtIn = builtinKind(type);
    if (builtIn && !builtIn.schema)
      throw new RealServerError(`Kubernetes no longer serves ${type.kind} as ${type.apiVersion}`);
    const isDefinedElsewhere = this.definitions.has(groupKind(type)) && !this.generated.has(groupKind(type));
    if (!this.find(type, namespace) && !isDefinedElsewhere) await this.generate(type, namespace !== undefined);
    const place = this.find(type, namespace);
    if (!place) throw new RealServerError(`the CRD of ${type.kind} does not serve ${type.apiVersion}`);
    return place;
  }

  /** Takes note of a stored CRD, and waits until its kind is served. */
  async learn(crd: KubeObject): Promise<void> {
    const { group, names, versions } = crd['spec'];
    this.definitions.set(`${names.kind}.${group}`, crd);
    this.generated.delete(`${names.kind}.${group}`);
    const deadline = Date.now() + ESTABLISH_TIMEOUT_MS;
    for (const { name } of (versions as Version[]).filter(({ served }) => served)) {
      while (!(await this.isServed(`/apis/${group}/${name}/${names.plural}`))) {
        if (Date.now() > deadline) throw new RealServerError(`the CRD ${crd.metadata.name} was never established`);
        await sleep(20);
      }
    }
  }

  private async isServed(path: string): Promise<boolean> {
    try {
      await this.api.send('GET', path, { query: { limit: '1' } });
      return true;
    } catch (error) {
      if (error instanceof ApiError) return false;
      throw error;
    }
  }

  private customKind(type: ObjectType): { plural: string; namespaced: boolean; hasStatus: boolean } | undefined {
    const spec = this.definitions.get(groupKind(type))?.['spec'];
    const version = (spec?.versions as Version[] | undefined)?.find(
      ({ name, served }) => served && `${spec.group}/${name}` === type.apiVersion,
    );
    return (
      version && {
        plural: spec.names.plural,
        namespaced: spec.scope === 'Namespaced',
        hasStatus: !!version.subresources?.status,
      }
    );
  }

  private async generate(type: ObjectType, namespaced: boolean): Promise<void> {
    const [group, version] = type.apiVersion.split('/');
    const plural = pluralOf(type.kind);
    const earlier: Version[] = this.definitions.get(groupKind(type))?.['spec'].versions ?? [];
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const versions = [
      ...earlier,
      { name: version, served: true, storage: earlier.length === 0, subresources: { status: {} }, schema },
    ];
    const body = {
      ...CRD,
      // A group under k8s.io is refused without this annotation.
      metadata: { name: `${plural}.${group}`, annotations: { 'api-approved.kubernetes.io': 'unapproved, a stand-in' } },
      spec: { group, scope: namespaced ? 'Namespaced' : 'Cluster', names: { kind: type.kind, plural }, versions },
    };
    const options = {
      body,
      query: { fieldManager: 'relist', force: 'true' },
      contentType: 'application/apply-patch+yaml',
    };
    try {
      await this.learn(await this.api.send('PATCH', `${CRDS}/${body.metadata.name}`, options));
      this.generated.add(groupKind(type));
    } catch (error) {
      throw error instanceof ApiError
        ? new RealServerError(`${groupKind(type)} cannot be given a CRD: ${error.message}`)
        : error;
    }
  }
}
