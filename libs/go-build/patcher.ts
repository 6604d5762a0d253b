import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { GoCommand } from './go-command.js';
import type { Hook } from './hooks/index.js';
import { GO_SOURCES } from './overlay.js';

export interface Patches {
  /** The files that each applied hook changed. */
  applied: Record<string, string[]>;
  /** Why each other hook does not match. */
  missing: Record<string, string>;
  /** The patched copy of each changed file. */
  patched: Record<string, string>;
}

/** Runs go/tool, for this machine and outside the user's module. */
export function runTool(go: GoCommand, ...args: string[]): Promise<string> {
  const native = go.with({ GOOS: '', GOARCH: '', GOFLAGS: '-buildvcs=false', GOWORK: 'off' }, join(GO_SOURCES, 'tool'));
  return native.run('run', '.', ...args);
}

/** Whether the program has any package that the hook is for. */
export function concerns({ variants }: Hook, hasPackage: (path: string) => boolean): boolean {
  return variants.some((edits) => edits.some((edit) => hasPackage(edit.package)));
}

/** Writes copies of the files that the hooks change into `scratch`. */
export async function applyHooks(
  go: GoCommand,
  hooks: Hook[],
  sourcesOf: (importPath: string) => string[],
  scratch: string,
): Promise<Patches> {
  const importPaths = hooks.flatMap(({ variants }) => variants.flat().map((edit) => edit.package));
  const packages = Object.fromEntries(importPaths.map((path) => [path, sourcesOf(path)]));
  const folder = mkdtempSync(join(scratch, 'patched-'));
  const plan = join(folder, 'plan.json');
  writeFileSync(plan, JSON.stringify({ folder, packages, hooks }));
  return JSON.parse(await runTool(go, 'patch', plan)) as Patches;
}
