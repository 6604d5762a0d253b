import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, extname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { ObjectType } from '#kube';
import { InputError } from '#limits';
import { groupBy } from '#trial';
import { WorkerPool } from '../workers/pool.js';
import { bundle } from './bundle.js';
import type { Description } from './evaluate.js';

/** One version of a module, bundled. Plain JSON: its code runs only in worker threads. */
export interface ReconcilerModule extends Description {
  digest: string;
  code: string;
  /** Absolute. Absent for one that is built in. */
  path?: string;
}

export interface ReconcilerListing {
  name: string;
  versions: string[];
  builtIn: boolean;
  description?: string;
  kinds: ObjectType[];
  path?: string;
  error?: string;
}

export interface CatalogOptions {
  /** Holds modules beside the built-in ones. */
  folder?: string;
  /** Lets a reference be the path of a file. Never set it for a reference that came in a request. */
  allowPaths?: boolean;
}

interface ModuleFile {
  path: string;
  /** The file's or folder's own name, which stands in for the module's when it cannot load. */
  label: string;
  builtIn: boolean;
}

const BUILT_IN_FOLDER = fileURLToPath(new URL('../../reconcilers', import.meta.url));
const EXTENSIONS = ['.ts', '.js', '.mjs', '.mts', '.cjs'];
const MOST_CACHED = 200;
const described = new Map<string, Promise<Description[]>>();

export async function loadReconciler(reference: string, options: CatalogOptions = {}): Promise<ReconcilerModule> {
  const at = options.allowPaths && isFile(reference) ? -1 : reference.search(/(?<=.)@[^@/\\]*$/);
  const [name, version] = at < 0 ? [reference, undefined] : [reference.slice(0, at), reference.slice(at + 1)];
  const isPath = options.allowPaths && (/[/\\]/.test(name) || EXTENSIONS.includes(extname(name)));
  const versions = isPath ? await versionsAtPath(name) : await versionsNamed(name, options);
  const chosen = version === undefined ? versions.at(-1) : versions.findLast((module) => module.version === version);
  if (chosen) return chosen;
  throw new InputError(
    `${versions[0]!.name} has no version "${version}". Its versions are: ${versions.map((module) => module.version).join(', ')}.`,
  );
}

export async function listReconcilers(options: CatalogOptions = {}): Promise<ReconcilerListing[]> {
  const listings: ReconcilerListing[] = [];
  for (const file of moduleFiles(options)) {
    const { builtIn } = file;
    const path = builtIn ? undefined : file.path;
    try {
      for (const versions of groupBy(await versionsIn(file, true), ({ name }) => name)) {
        const { name, description, kinds } = versions.at(-1)!;
        listings.push({ name, versions: versions.map(({ version }) => version), builtIn, description, kinds, path });
      }
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      listings.push({ name: file.label, versions: [], builtIn, kinds: [], path, error: error.message });
    }
  }
  return listings;
}

function versionsAtPath(given: string): Promise<ReconcilerModule[]> {
  const path = isFile(given) ? resolve(given) : entryOf(resolve(given));
  if (!path) throw new InputError(`There is no module at ${given}. Give the path of a .ts, .js or .mjs file.`);
  return versionsIn({ path, label: given, builtIn: false }, false);
}

async function versionsNamed(name: string, options: CatalogOptions): Promise<ReconcilerModule[]> {
  const files = moduleFiles(options);
  for (const file of files.filter(({ label }) => label === name)) {
    const versions = (await versionsIn(file, false)).filter((module) => module.name === name);
    if (versions.length > 0) return versions;
  }
  const listings = await listReconcilers(options);
  const path = listings.find((listing) => listing.name === name)?.path;
  if (path)
    return (await versionsIn({ path, label: name, builtIn: false }, false)).filter((module) => module.name === name);
  const hint = options.allowPaths ? ', or give the path of a .ts, .js or .mjs module' : '';
  throw new InputError(
    `Unknown reconciler "${name}". Choose one of ${listings.map((listing) => listing.name).join(', ')}${hint}.`,
  );
}

/** With `mayBeHelper`, a file with no default export is taken for one that other modules import. */
async function versionsIn({ path, builtIn }: ModuleFile, mayBeHelper: boolean): Promise<ReconcilerModule[]> {
  const { code, digest, hasDefaultExport } = await bundle(path);
  if (mayBeHelper && !hasDefaultExport) return [];
  if (!described.has(digest)) {
    if (described.size >= MOST_CACHED) described.clear();
    described.set(digest, WorkerPool.describe(code, digest));
  }
  try {
    return (await described.get(digest)!).map((description) => ({
      ...description,
      digest,
      code,
      path: builtIn ? undefined : path,
    }));
  } catch (error) {
    throw error instanceof InputError ? new InputError(`Cannot load ${path}: ${error.message}.`) : error;
  }
}

function moduleFiles({ folder }: CatalogOptions): ModuleFile[] {
  if (folder && !statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    throw new InputError(`The reconcilers folder ${folder} does not exist.`);
  const filesIn = (parent: string, builtIn: boolean): ModuleFile[] =>
    readdirSync(parent)
      .sort()
      .filter((name) => !/^\.|^node_modules$|\.(d|test|spec)\.\w+$/.test(name))
      .flatMap((name) => {
        const child = resolve(parent, name);
        const isModule = !builtIn && isFile(child) && EXTENSIONS.includes(extname(name));
        const path = isModule ? child : entryOf(child);
        return path ? [{ path, label: isModule ? basename(name, extname(name)) : name, builtIn }] : [];
      });
  return [...filesIn(BUILT_IN_FOLDER, true), ...(folder ? filesIn(folder, false) : [])];
}

function entryOf(folder: string): string | undefined {
  return ['index', 'operator']
    .flatMap((name) => EXTENSIONS.map((extension) => join(folder, name + extension)))
    .find(existsSync);
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}
