import { posix } from 'node:path';
import type { KubeObject } from '#kube';
import { PLACEHOLDER, type PodValues } from './environment.js';
import type { Projection, Workload } from './workload.js';

/** What the container finds at each mount path: `{certDir}`, or files by their path below it ('' for the path itself). */
export type Mounts = Map<string, Map<string, string> | '{certDir}'>;

/** The guest has these already. */
const BUILT_IN =
  /^(\/tmp|\/tmp\/k8s-webhook-server\/serving-certs|(\/var)?\/run\/secrets\/kubernetes\.io\/serviceaccount)$/;
const TLS_KEYS = ['tls.crt', 'tls.key', 'ca.crt'];

export class Volumes {
  constructor(
    private readonly workload: Workload,
    private readonly objects: KubeObject[],
    private readonly values: PodValues,
    /** The arguments and the values of the variables, which often name the files of a Secret that is not there. */
    private readonly settings: string[],
    private readonly notes: string[],
  ) {}

  mounts(): Mounts {
    const mounts: Mounts = new Map();
    for (const { name, mountPath, subPath } of this.workload.container.volumeMounts) {
      const path = posix.resolve('/', mountPath);
      const volume = this.workload.template.spec.volumes.find((each) => each.name === name);
      if (!volume || path === '/' || BUILT_IN.test(path)) continue;
      if (!subPath && this.holdsCertificate(volume, path)) {
        mounts.set(path, '{certDir}');
        continue;
      }
      const sources = volume.projected?.sources ?? [volume];
      const files = new Map(sources.flatMap((source) => this.filesOf(source, path)));
      const single = subPath ? files.get(subPath) : undefined;
      if (single !== undefined) mounts.set(path, new Map([['', single]]));
      // A folder exists by the files in it.
      else mounts.set(path, files.size > 0 && !subPath ? files : new Map([['.keep', '']]));
    }
    return mounts;
  }

  private holdsCertificate({ secret }: Projection, path: string): boolean {
    if (!secret?.secretName) return false;
    const { secretName, items } = secret;
    const stored = this.values.data('Secret', secretName)?.keys() ?? [];
    const names = items.length > 0 ? items.map((item) => item.path) : [...stored, ...this.namesBelow(path)];
    if (names.length > 0) return names.every((name) => TLS_KEYS.includes(name));
    const isIssued = this.objects.some(
      (each) => each.kind === 'Certificate' && each['spec']?.secretName === secretName,
    );
    return isIssued || /cert|tls/i.test(`${secretName} ${path}`);
  }

  private filesOf(source: Projection, path: string): [string, string][] {
    const { configMap, secret, downwardAPI, serviceAccountToken } = source;
    if (serviceAccountToken) return [[serviceAccountToken.path, PLACEHOLDER]];
    if (downwardAPI)
      return downwardAPI.items.map((item) => [item.path, this.values.field(item.fieldRef?.fieldPath ?? '') ?? '']);
    const reference = configMap ?? secret;
    if (!reference) return [];
    const kind = configMap ? 'ConfigMap' : 'Secret';
    const name = reference.name ?? secret?.secretName ?? '';
    const data = this.values.data(kind, name);
    if (!data && reference.optional) return [];
    const keys = data ? [...data.keys()] : this.namesBelow(path);
    const items = reference.items.length > 0 ? reference.items : keys.map((key) => ({ key, path: key }));
    if (!data && items.length === 0) {
      this.notes.push(
        `The ${kind} ${name} is not in the manifest. Put the files that it holds where \`files\` has ${path}.`,
      );
    } else if (!data || kind === 'Secret') {
      this.notes.push(`The files at ${path} are placeholders for those of the ${kind} ${name}.`);
    }
    return items.map((item) => [item.path, data?.get(item.key) ?? PLACEHOLDER]);
  }

  private namesBelow(path: string): string[] {
    const words = this.settings.flatMap((setting) => setting.split(/[=,]/));
    return words.filter((word) => word.startsWith(`${path}/`)).flatMap((word) => word.slice(path.length + 1) || []);
  }
}
