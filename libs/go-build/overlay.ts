import { existsSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { InputError } from '#limits';
import { filesLeftOut, sourcesOf, type Packages } from './packages.js';
import { isWithin, type Workspace } from './workspace.js';

/** The Go sources that ship with Relist. They are not compiled, so they stay outside dist. */
export const GO_SOURCES = fileURLToPath(new URL('../../../libs/go-build/go', import.meta.url));

/** For each path that Go reads, the file to read instead, or '' to hide it. */
export type Overlay = Map<string, string>;

export interface Replacement {
  /** Relative to the checkout, or a package's import path and then the file's name. */
  file: string;
  /** Empty to leave the file out. */
  with: string;
}

function goFilesUnder(folder: string): string[] {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  return names.filter((name) => name.endsWith('.go')).sort();
}

export function standardLibraryOverlay(goRoot: string): Overlay {
  const folder = join(GO_SOURCES, 'std');
  return new Map(goFilesUnder(folder).map((name) => [join(goRoot, 'src', name), join(folder, name)]));
}

/** Import paths whose packages take the stand-in of another: forks, and earlier homes. */
const STAND_IN_ALIASES: Record<string, string> = {
  'gopkg.in/fsnotify.v1': 'github.com/fsnotify/fsnotify',
  'gopkg.in/fsnotify/fsnotify.v1': 'github.com/fsnotify/fsnotify',
  'github.com/coreos/go-systemd/journal': 'github.com/coreos/go-systemd/v22/journal',
  'github.com/docker/docker/pkg/term': 'github.com/moby/term',
};

/** Puts a `stand_in.go` in the place of its package, and an `addition.go` into it. Returns the packages replaced. */
export function addStandIns(overlay: Overlay, packages: Packages): string[] {
  const replaced: string[] = [];
  for (const each of packages.values()) {
    // A version that has the same files on every system needs neither.
    if (!each.Dir || filesLeftOut(each).length === 0) continue;
    const folder = join(GO_SOURCES, 'stand-ins', STAND_IN_ALIASES[each.ImportPath] ?? each.ImportPath);
    const standIn = join(folder, 'stand_in.go');
    const addition = join(folder, 'addition.go');
    if (existsSync(addition)) overlay.set(join(each.Dir, 'relist_addition.go'), addition);
    if (!existsSync(standIn)) continue;
    for (const path of sourcesOf(each)) overlay.set(path, '');
    overlay.set(join(each.Dir, 'stand_in.go'), standIn);
    replaced.push(each.ImportPath);
  }
  return replaced;
}

/** Adds the replacement if its file can be placed, which for a dependency takes the list of packages. */
export function addReplacement(overlay: Overlay, given: Replacement, folder: string, packages?: Packages): boolean {
  if (given.with && !statSync(given.with, { throwIfNoEntry: false })?.isFile()) {
    throw new InputError(`--replace: ${resolve(given.with)} is not a file.`);
  }
  const inCheckout = resolve(folder, dirname(given.file));
  const packageFolder = existsSync(inCheckout) ? inCheckout : packages?.get(dirname(given.file))?.Dir;
  if (!packageFolder) return false;
  const path = join(packageFolder, basename(given.file));
  if (!given.with && !existsSync(path)) throw new InputError(`--replace: there is no ${path} to leave out.`);
  overlay.set(path, given.with && resolve(given.with));
  return true;
}

/** Moves each cached module that the overlay touches out of GOMODCACHE, changes its paths to match, and writes it. */
export async function writeOverlay(
  path: string,
  overlay: Overlay,
  workspace: Workspace,
  packages: Packages,
): Promise<void> {
  const modules = new Map([...packages.values()].map(({ Module }) => [Module?.Dir, Module]));
  for (const [folder, module] of modules) {
    if (!folder || !module || !workspace.isInModuleCache(folder)) continue;
    const touched = [...overlay].filter(([file]) => isWithin(folder, file));
    if (touched.length === 0) continue;
    const link = await workspace.moveOutOfCache(module.Path, folder);
    for (const [file, content] of touched) {
      overlay.delete(file);
      overlay.set(join(link, relative(folder, file)), content);
    }
    // A folder needs a go.mod to stand for a module, and Go made one up for a version that has none.
    if (module.GoMod && !existsSync(join(folder, 'go.mod'))) overlay.set(join(link, 'go.mod'), module.GoMod);
  }
  writeFileSync(path, JSON.stringify({ Replace: Object.fromEntries(overlay) }));
}
