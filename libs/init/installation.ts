import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { isMap, type KubeObject } from '#kube';
import { parseManifests } from '#kube-yaml';
import { InputError } from '#limits';

/** What installing the operator would create. */
export interface Installation {
  objects: KubeObject[];
  /** Files and folders that the module can name as its manifests. */
  manifestPaths: string[];
  /** Objects that it needs and that are in none of those, because kustomize made them. */
  rendered: KubeObject[];
}

const KUSTOMIZE_FOLDERS = ['config/default', 'config/manager', '.'];
const KUSTOMIZE_FILES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];
const CRD_FOLDER = 'config/crd/bases';
const MAX_MANIFEST_BYTES = 64 * 2 ** 20;
const NAME_A_MANIFEST = 'Name its install manifest, such as what `helm template --include-crds` prints.';

export async function readInstallation(source: string, notes: string[]): Promise<Installation> {
  const entry = statSync(source, { throwIfNoEntry: false });
  if (!entry) throw new InputError(`${source} does not exist. Name a kubebuilder project or an install manifest.`);
  if (!entry.isDirectory()) return { objects: objectsInFile(source), manifestPaths: [source], rendered: [] };

  const folders = KUSTOMIZE_FOLDERS.map((folder) => join(source, folder));
  const kustomization = folders.find((folder) => KUSTOMIZE_FILES.some((name) => existsSync(join(folder, name))));
  if (kustomization) return renderProject(source, kustomization, notes);
  if (existsSync(join(source, 'config/manager'))) return readProjectAsItIs(source);
  if (['go.mod', 'Chart.yaml'].some((name) => existsSync(join(source, name)))) {
    throw new InputError(`${source} is not a kubebuilder project: it has no config/manager. ${NAME_A_MANIFEST}`);
  }
  return { objects: objectsInFolder(source), manifestPaths: [source], rendered: [] };
}

async function renderProject(project: string, kustomization: string, notes: string[]): Promise<Installation> {
  let text: string;
  try {
    const options = { maxBuffer: MAX_MANIFEST_BYTES };
    text = (await promisify(execFile)('kubectl', ['kustomize', '--', kustomization], options)).stdout;
  } catch (error) {
    const { code, stderr = '' } = error as { code?: unknown; stderr?: string };
    const cause = code === 'ENOENT' ? 'kubectl is not on PATH' : stderr.trim().split('\n').at(-1);
    const failure = `\`kubectl kustomize ${kustomization}\` failed (${cause})`;
    if (!existsSync(join(project, 'config/manager'))) throw new InputError(`${failure}. ${NAME_A_MANIFEST}`);
    notes.push(
      `${failure}, so config/manager was read without its patches. Check \`args\`, \`namespace\` and \`actor\`.`,
    );
    return readProjectAsItIs(project);
  }
  const objects = objectsIn(text, kustomization);
  // The project's own CRDs follow its checkout, as `git bisect` needs.
  const { objects: crds, manifestPaths } = crdsOf(project);
  const isInProject = ({ kind, metadata }: KubeObject): boolean =>
    crds.some((crd) => crd.kind === kind && crd.metadata.name === metadata.name);
  const rendered = objects.filter((object) => !isInProject(object));
  return { objects: [...crds, ...rendered], manifestPaths, rendered };
}

function readProjectAsItIs(project: string): Installation {
  const { objects, manifestPaths } = crdsOf(project);
  return { objects: [...objects, ...objectsInFolder(join(project, 'config/manager'))], manifestPaths, rendered: [] };
}

function crdsOf(project: string): Omit<Installation, 'rendered'> {
  const folder = join(project, CRD_FOLDER);
  const objects = existsSync(folder) ? objectsInFolder(folder) : [];
  return { objects, manifestPaths: objects.length > 0 ? [folder] : [] };
}

function objectsInFolder(folder: string): KubeObject[] {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort();
  return names.filter((name) => /\.(ya?ml|json)$/.test(name)).flatMap((name) => objectsInFile(join(folder, name)));
}

function objectsInFile(path: string): KubeObject[] {
  if (statSync(path).size > MAX_MANIFEST_BYTES) {
    throw new InputError(`${path} is larger than ${MAX_MANIFEST_BYTES / 2 ** 20} MiB. Is it a manifest?`);
  }
  const bytes = readFileSync(path);
  // PowerShell's `>` writes UTF-16.
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8';
  return objectsIn(new TextDecoder(encoding).decode(bytes), path);
}

function objectsIn(text: string, origin: string): KubeObject[] {
  let documents: unknown[];
  try {
    documents = parseManifests(text);
  } catch (error) {
    const [cause] = (error as Error).message.split(/:?\n/);
    throw new InputError(`Cannot read ${origin}: ${cause}. If it is a template, render it first.`);
  }
  const isObject = (value: unknown): value is KubeObject =>
    isMap(value) && typeof value['kind'] === 'string' && typeof (value as KubeObject).metadata?.name === 'string';
  return documents
    .flatMap((each) => (isMap(each) && Array.isArray(each['items']) ? each['items'] : each))
    .filter(isObject);
}
