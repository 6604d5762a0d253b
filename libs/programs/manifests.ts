import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { groupKind, isMap, objectId, type KubeObject } from '#kube';
import { parseManifests } from '#kube-yaml';
import { InputError } from '#limits';

export const CRD = 'CustomResourceDefinition.apiextensions.k8s.io';

function filesAt(path: string): string[] {
  const entry = statSync(path, { throwIfNoEntry: false });
  if (!entry) throw new InputError(`The manifests at ${path} do not exist. Paths are relative to the module.`);
  if (!entry.isDirectory()) return [path];
  const names = readdirSync(path, { recursive: true, encoding: 'utf8' }).filter((name) => /\.(ya?ml|json)$/.test(name));
  return names.sort().map((name) => join(path, name));
}

function documentsOf(file: string): unknown[] {
  try {
    return parseManifests(readFileSync(file, 'utf8'));
  } catch (error) {
    const cause = (error as Error).message.split('\n')[0]!.replace(/:$/, '');
    throw new InputError(
      `Cannot read the manifest ${file}: ${cause}. Render templates first, as \`helm template\` does.`,
    );
  }
}

// A kubebuilder config/crd folder also holds kustomize's own files, and patches that look like parts of a CRD.
function isWholeObject(value: unknown): value is KubeObject {
  if (!isMap(value) || typeof value.apiVersion !== 'string' || typeof value.kind !== 'string') return false;
  const object = value as KubeObject;
  if (typeof object.metadata?.name !== 'string' || object.apiVersion.startsWith('kustomize.config.k8s.io/'))
    return false;
  return groupKind(object) !== CRD || object.spec?.names !== undefined;
}

/** The objects in these files and folders, CRDs first. Of two with one name, the later counts. */
export function readManifests(paths: string[]): KubeObject[] {
  const objects = paths.flatMap((path) => {
    const found = filesAt(path)
      .flatMap(documentsOf)
      .flatMap((document) => (isMap(document) && Array.isArray(document.items) ? document.items : [document]))
      .filter(isWholeObject);
    if (found.length === 0) throw new InputError(`The manifests at ${path} hold no Kubernetes object.`);
    return found;
  });
  const distinct = [...new Map(objects.map((object) => [objectId(object), object])).values()];
  return distinct.sort((a, b) => Number(groupKind(b) === CRD) - Number(groupKind(a) === CRD));
}
