import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { filesLeftOut, importChain, type GoPackage, type Packages } from './packages.js';

/** A package that does not compile, and what Go said of it. */
export interface Failure {
  importPath: string;
  lines: string[];
}

const MOST_LINES = 6;
const MISSING_NAME = /undefined: (?:(\w+)\.)?(\w+)|has no field or method (\w+)/g;
const NO_FILES = 'build constraints exclude all Go files';

/** The failures in what `go build` printed. A package with no file for this target is not compiled at all. */
export function failuresIn(stderr: string, packages: Packages): Failure[] {
  const compiled = stderr.split(/^# /m).slice(1);
  const failures = compiled.map((text) => {
    const [importPath = '', ...lines] = text.trim().split('\n');
    return { importPath, lines };
  });
  for (const [, importPath = ''] of stderr.matchAll(new RegExp(`(\\S+): ${NO_FILES}`, 'g'))) {
    failures.push({ importPath, lines: [NO_FILES] });
  }
  return failures.filter(({ importPath }) => packages.has(importPath));
}

/** The names of the files that the compiler found fault with. */
export function filesOf({ lines }: Failure): string[] {
  const paths = lines.flatMap((line) => /^(.+?\.go):\d+/.exec(line)?.[1] ?? []);
  return [...new Set(paths.map((path) => basename(path)))];
}

/** The first name that the compiler missed and that a file for other systems declares, here or in an imported package. */
function leftOutDeclaration({ importPath, lines }: Failure, packages: Packages): string | undefined {
  const nearby = [importPath, ...(packages.get(importPath)?.Imports ?? [])].flatMap((path) => packages.get(path) ?? []);
  for (const [, qualifier, undefinedName, member] of lines.join('\n').matchAll(MISSING_NAME)) {
    const name = undefinedName ?? member;
    const declaration = new RegExp(`^(func (\\(.*?\\) )?|type |var |const )${name}\\b`, 'm');
    for (const each of nearby.filter(({ Name, Module }) => Module && (!qualifier || Name === qualifier))) {
      const declares = (file: string): boolean => declaration.test(readFileSync(join(each.Dir ?? '', file), 'utf8'));
      const file = filesLeftOut(each).find(declares);
      if (file) return `${name} is in ${each.ImportPath}/${file}, which is left out for this target.`;
    }
  }
  return undefined;
}

export function explain(failures: Failure[], packages: Packages, main: GoPackage): string {
  const paragraphs = failures.map((failure) => {
    const { importPath, lines } = failure;
    const importers = importChain(packages, main.ImportPath, importPath).slice(0, -1);
    const hint = leftOutDeclaration(failure, packages);
    const file = `${importPath}/${filesOf(failure)[0] ?? 'stand_in.go'}`;
    return [
      `${importPath} does not compile for js/wasm:`,
      ...shortened(lines, MOST_LINES).map((line) => `    ${line.replace(/^\S*\/(?=[^/]+\.go:\d)/, '')}`),
      ...(importers.length > 0 ? [`  Imported by: ${importers.join(' → ')}`] : []),
      ...(hint ? [`  ${hint}`] : []),
      `  Write a file that does without what is missing, and pass --replace ${file}=YOUR_FILE.go`,
    ].join('\n');
  });
  const advice =
    'A new name adds a file, and nothing after = leaves one out. If the operator does not need a package to reconcile, ' +
    'replace the file that imports it, or leave it out with --tags. If `go build` fails too, mend that first.';
  return [...paragraphs, advice].join('\n\n');
}

function shortened(items: string[], most: number): string[] {
  return items.length > most ? [...items.slice(0, most), `and ${items.length - most} more`] : items;
}
