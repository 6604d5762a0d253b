import { dnsLabel, dnsSubdomain } from '#kube';
import type { Problems } from '../problems.js';
import type { Struct } from '../types.js';
import { validateContainer } from './container.js';
import { validateAnnotations, validateLabels } from './metadata.js';

/** The field that each common source of a volume cannot do without. */
const SOURCE_NAMES = { secret: 'secretName', configMap: 'name', persistentVolumeClaim: 'claimName', hostPath: 'path' };

/** Returns the names of the valid volumes, which are those that can be mounted. */
function validateVolumes(volumes: Struct[], path: string, problems: Problems): string[] {
  const names: string[] = [];
  volumes.forEach((volume, index) => {
    const [at, known] = [`${path}[${index}]`, problems.causes.length];
    const { name } = volume;
    if (name) problems.name(`${at}.name`, name, dnsLabel);
    else problems.required(`${at}.name`);
    if (names.includes(name)) problems.duplicate(`${at}.name`, name);
    for (const [source, key] of Object.entries(SOURCE_NAMES)) {
      if (volume[source] && !volume[source][key]) problems.required(`${at}.${source}.${key}`);
    }
    if (problems.causes.length === known) names.push(name);
  });
  return names;
}

export function validatePodSpec(spec: Struct, path: string, problems: Problems, claims: string[] = []): void {
  const volumes = spec['volumes']
    ? [...claims, ...validateVolumes(spec['volumes'], `${path}.volumes`, problems)]
    : claims;
  if (!spec['containers']) problems.required(`${path}.containers`);
  const names: string[] = [];
  for (const key of ['containers', 'initContainers']) {
    spec[key]?.forEach((container: Struct, index: number) => {
      const at = `${path}.${key}[${index}]`;
      validateContainer(container, volumes, at, problems);
      if (names.includes(container['name'])) problems.duplicate(`${at}.name`, container['name']);
      names.push(container['name']);
    });
  }
  problems.oneOf(`${path}.restartPolicy`, spec['restartPolicy'], ['Always', 'OnFailure', 'Never']);
  problems.oneOf(`${path}.dnsPolicy`, spec['dnsPolicy'], [
    'ClusterFirstWithHostNet',
    'ClusterFirst',
    'Default',
    'None',
  ]);
  validateLabels(spec['nodeSelector'], `${path}.nodeSelector`, problems);
  problems.name(`${path}.serviceAccountName`, spec['serviceAccountName'], dnsSubdomain);
  problems.name(`${path}.hostname`, spec['hostname'], dnsLabel);
  problems.name(`${path}.subdomain`, spec['subdomain'], dnsLabel);
}

export function validateTemplate(
  { metadata, spec }: Struct,
  path: string,
  problems: Problems,
  claims?: string[],
): void {
  validateLabels(metadata.labels, `${path}.labels`, problems);
  validateAnnotations(metadata.annotations, `${path}.annotations`, problems);
  validatePodSpec(spec, `${path}.spec`, problems, claims);
}
