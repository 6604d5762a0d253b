import { readFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import type { OwnCode } from '#wasm';
import type { GoModule, Workspace } from './workspace.js';

/** As `go list` describes it. */
export interface GoPackage {
  ImportPath: string;
  Name?: string;
  Dir?: string;
  Module?: GoModule;
  /** False for what the command line named. */
  DepOnly?: boolean;
  GoFiles?: string[];
  IgnoredGoFiles?: string[];
  Imports?: string[];
  Error?: { Err: string };
}

export type Packages = Map<string, GoPackage>;

const FIELDS = 'ImportPath,Name,Dir,Module,DepOnly,GoFiles,IgnoredGoFiles,Imports,Error';

/** The named packages and all that they import, also those that have errors. */
export async function listPackages({ go, flags }: Workspace, buildFlags: string[], pattern: string): Promise<Packages> {
  const printed = await go.run('list', '-e', '-deps', `-json=${FIELDS}`, ...flags, ...buildFlags, '--', pattern);
  const packages = JSON.parse(`[${printed.replaceAll('\n}\n{', '},{')}]`) as GoPackage[];
  return new Map(packages.map((each) => [each.ImportPath, each]));
}

export function sourcesOf({ Dir = '', GoFiles = [] }: GoPackage): string[] {
  return GoFiles.map((name) => join(Dir, name));
}

/** The names of the files that are for other systems. */
export function filesLeftOut({ IgnoredGoFiles = [] }: GoPackage): string[] {
  return IgnoredGoFiles.filter((name) => !name.endsWith('_test.go'));
}

/** The shortest chain of imports from one package to another, both included. */
export function importChain(packages: Packages, from: string, to: string): string[] {
  const chains = new Map([[from, [from]]]);
  for (const [importer, chain] of chains) {
    for (const imported of packages.get(importer)?.Imports ?? []) {
      if (!chains.has(imported)) chains.set(imported, [...chain, imported]);
    }
  }
  return chains.get(to) ?? [to];
}

// https://go.dev/s/generatedcode
const GENERATED = /^\/\/ Code generated .* DO NOT EDIT\.\r?$/m;

/** Which files are the operator's own, by the names that -trimpath gives them. */
export function ownCodeOf(packages: Packages, folder: string, contentOf: (path: string) => string): OwnCode {
  const modules: OwnCode['modules'] = {};
  const generatedFiles: string[] = [];
  for (const { ImportPath, Module, Dir = '', GoFiles = [] } of packages.values()) {
    if (!Module?.Main) continue;
    modules[Module.Path] = relative(folder, Module.Dir ?? folder).replaceAll(sep, '/');
    const isGenerated = (name: string): boolean => GENERATED.test(readFileSync(contentOf(join(Dir, name)), 'utf8'));
    generatedFiles.push(...GoFiles.filter(isGenerated).map((name) => `${ImportPath}/${name}`));
  }
  return { modules, generatedFiles };
}
