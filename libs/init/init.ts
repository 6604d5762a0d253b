import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, posix, relative, resolve, sep } from 'node:path';
import { stringify } from 'yaml';
import { InputError } from '#limits';
import { argumentsOf, environmentOf, PodValues } from './environment.js';
import { readInstallation } from './installation.js';
import { moduleText } from './module-text.js';
import { Volumes } from './volumes.js';
import { findWorkload, type Workload } from './workload.js';

export interface InitResult {
  /** The module, and then the folder of what it refers to, if there is one. */
  written: string[];
  /** How to make the .wasm file that the module names, from the current folder. */
  buildCommand: string;
  /** What could not be worked out, or was guessed. */
  notes: string[];
}

const MAIN_FOLDERS = ['cmd', '.', 'cmd/manager'];

/** Writes the module for an operator, from its kubebuilder project or its install manifest. It overwrites nothing. */
export async function initModule(source: string, out: string): Promise<InitResult> {
  if (!out.endsWith('.mjs')) throw new InputError(`--out must name a .mjs file, not ${out}.`);
  const stem = basename(out, '.mjs');
  const folder = dirname(out);
  const companion = `${stem}-files`;
  const taken = [out, join(folder, companion)].find((path) => existsSync(path));
  if (taken) throw new InputError(`${taken} exists. Remove it, or name another module with --out.`);

  const notes: string[] = [];
  const { objects, manifestPaths, rendered } = await readInstallation(source, notes);
  const workload = findWorkload(objects, source, notes);
  const values = new PodValues(workload, objects);
  const env = environmentOf(workload, values, notes);
  const args = argumentsOf(workload, env, notes);
  const mounts = new Volumes(workload, objects, values, [...args, ...env.values()], notes).mounts();
  if (!objects.some(({ kind }) => kind === 'CustomResourceDefinition')) {
    notes.push('No CRD was found. Add those of the custom kinds that the operator watches to `manifests`.');
  }

  const contents = new Map<string, string>();
  const manifests = manifestPaths.map((path) => relativePath(folder, path));
  if (rendered.length > 0) {
    const documents = rendered.map((object) => stringify(object, { version: '1.1', directives: false }));
    manifests.push(`${companion}/install.yaml`);
    contents.set(`${companion}/install.yaml`, documents.join('---\n'));
  }
  const files: Record<string, string> = {};
  for (const [path, mounted] of mounts) {
    const place = `${companion}/mounts${path}`;
    files[path] = typeof mounted === 'string' ? mounted : place;
    // Resolving against / keeps a key such as ../x inside the folder.
    if (typeof mounted !== 'string') {
      for (const [name, text] of mounted) contents.set(name ? place + posix.resolve('/', name) : place, text);
    }
  }

  const { name, namespace, serviceAccount } = workload;
  const settings = {
    name: name.replace(/-controller-manager$/, ''),
    version: versionOf(workload),
    wasm: `./${stem}.wasm`,
    args,
    env: Object.fromEntries(env),
    namespace,
    actor: [`system:serviceaccount:${namespace}:${serviceAccount}`],
    manifests,
    files,
  };
  const comments = [`Build first, in this folder: ${buildCommand(source, folder, `${stem}.wasm`)}`];
  const hasCompanion = contents.size > 0;
  contents.set(basename(out), moduleText(settings, [...comments, ...notes.map((note) => `TODO: ${note}`)]));
  for (const [path, text] of contents) write(join(folder, path), text);
  return {
    written: hasCompanion ? [out, join(folder, companion)] : [out],
    buildCommand: buildCommand(source, '.', join(folder, `${stem}.wasm`)),
    notes,
  };
}

function versionOf({ container }: Workload): string {
  const tag = /:(\w[\w.-]*)(@|$)/.exec(container.image?.replace(/@.*/, '') ?? '')?.[1];
  return tag && tag !== 'latest' ? tag : 'dev';
}

function buildCommand(source: string, from: string, wasm: string): string {
  const main = MAIN_FOLDERS.find((each) => existsSync(join(source, each, 'main.go')));
  const checkout = main === undefined ? 'CHECKOUT' : relativePath(from, source);
  const mainPackage = main === undefined ? './PACKAGE' : main === '.' ? '.' : `./${main}`;
  const words = ['relist', 'build', mainPackage, ...(checkout === '.' ? [] : ['--dir', checkout]), '--out', wasm];
  return words.map((word) => (/^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(' ');
}

function relativePath(from: string, to: string): string {
  return relative(resolve(from), resolve(to)).replaceAll(sep, '/') || '.';
}

function write(path: string, text: string): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  } catch (error) {
    throw new InputError(`Cannot write ${path} (${(error as NodeJS.ErrnoException).code}). Choose another --out.`);
  }
}
